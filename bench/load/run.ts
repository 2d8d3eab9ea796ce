import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Broker } from '../../harness/broker.ts';
import { ROOT } from '../../harness/toolchain.ts';
import { atLeast, markdownTable, type Section } from '../section.ts';
import { CONTENDERS } from './contenders.ts';
import { drawPicture } from './picture.ts';
import type { Outcome, Trial } from './trial.ts';

const SEEDS = [1, 2, 3];
const NAMES = Object.keys(CONTENDERS);
/** A first round at these levels, and a second in small steps up from the highest that held. */
const COARSE = [0.45, 0.6, 0.75, 0.9];
const FINE = [0.03, 0.06, 0.09, 0.12];
const LOWEST = 0.3;

/** A process for each seed. */
async function playRound(
  bootstrap: string,
  levelsFor: (contender: string, seed: number) => number[],
): Promise<Outcome[]> {
  const rounds = SEEDS.map(async (seed): Promise<Outcome[]> => {
    const trials = NAMES.flatMap((contender) =>
      levelsFor(contender, seed).map((level): Trial => ({ contender, seed, level })),
    );
    const args = [...process.execArgv, join(ROOT, 'bench', 'load', 'play.ts'), bootstrap, JSON.stringify(trials)];
    return JSON.parse((await promisify(execFile)(process.execPath, args)).stdout);
  });
  return (await Promise.all(rounds)).flat();
}

/** The highest level that held, with none below it that did not. */
function sustainedIn(outcomes: Outcome[], contender: string, seed: number): number {
  const own = outcomes.filter((each) => each.contender === contender && each.seed === seed);
  const failed = Math.min(...own.filter(({ keptUp }) => !keptUp).map(({ level }) => level));
  return Math.max(LOWEST, ...own.map(({ level }) => level).filter((level) => level < failed));
}

export async function benchLoad(): Promise<Section> {
  const broker = await new Broker().start();
  try {
    const coarse = await playRound(broker.bootstrap, () => COARSE);
    const stepsUp = (contender: string, seed: number): number[] =>
      FINE.map((step) => sustainedIn(coarse, contender, seed) + step);
    const outcomes = [...coarse, ...(await playRound(broker.bootstrap, stepsUp))];
    const levels = new Map(NAMES.map((name) => [name, SEEDS.map((seed) => sustainedIn(outcomes, name, seed))]));
    const means = new Map(
      [...levels].map(([name, each]) => [name, each.reduce((sum, level) => sum + level) / each.length]),
    );
    const shown = coarse.filter(({ level }) => level === COARSE.at(-1));
    writeFileSync(join(ROOT, 'docs', 'load-aware.svg'), drawPicture(shown, means));
    const percent = (level: number): string => `${Math.round(100 * level)}%`;
    const rows = [...levels].map(([name, each]) => [
      name,
      ...[...each, Number(means.get(name))].map(percent),
      shown.flatMap(({ contender, moves }) => (contender === name ? moves : [])).join(', '),
    ]);
    const ours = Number(means.get('load-aware'));
    return {
      tables: [markdownTable(['Assignor', ...SEEDS.map((seed) => `Seed ${seed}`), 'Mean', 'Moves at 90%'], rows)],
      targets: [
        atLeast('Load-aware sustains 90% of the ideal', 100 * ours, 90, '%'),
        atLeast("And 1.3 times sticky's", ours / Number(means.get('sticky')), 1.3, '×'),
      ],
      data: outcomes,
    };
  } finally {
    await broker.stop();
  }
}
