import type { Command } from 'commander';
import type { Assignor } from '../assignors/assignor.ts';
import { BUILT_IN } from '../assignors/strategies.ts';
import { invalidAt } from '../group/error.ts';
import type { Mapping } from '../group/shape.ts';
import type { ScenarioContent } from '../report/html/content.ts';
import { recordRun } from '../report/lanes.ts';
import { showSideBySide, showSimulation } from '../report/terminal/simulation.ts';
import { type Simulation, type SimulationEvent, simulate } from '../simulator/index.ts';
import { parseScenario } from '../simulator/parse-scenario.ts';
import { rewriteScenario } from '../simulator/rewrite.ts';
import { plansOf } from '../simulator/scenario.ts';
import { displayName, readText } from '../sources/read-text.ts';
import { readYaml } from '../sources/yaml.ts';
import { addExamples, keyAndValue, refuseOverwritingInput, repeatable, wholeNumber } from './arguments.ts';
import { htmlOption, savePage } from './html.ts';
import { loadStrategy } from './load-strategy.ts';
import { note, print, printJson } from './output.ts';
import { Progress } from './progress.ts';

interface Options {
  strategy?: string[];
  set?: [string, string][];
  seed: number;
  json?: boolean;
  html?: string;
}

type Run = [strategy: string, result: Simulation];

export function addSimulate(program: Command): void {
  const command = program
    .command('simulate')
    .description('play a group over time, with no broker')
    .argument('<scenario>', 'a scenario file, or - for standard input')
    .option('--strategy <name>', 'a name or ./module.js; repeat it, or give all, to compare', repeatable(String))
    .option(
      '--set <key=value>',
      'override a setting, processing, client or duration',
      repeatable((text) => keyAndValue(text, 'max.poll.records=100')),
    )
    .option('--seed <n>', 'the seed for processing times and random', wholeNumber, 1)
    .option('--json', 'print JSON')
    .addOption(htmlOption())
    .action(run);
  addExamples(command, [
    'kafka-rebalance simulate scenario.yaml --set max.poll.records=100',
    'kafka-rebalance simulate scenario.yaml --strategy all',
  ]);
}

/** `all` is every built-in strategy that the scenario's clients have. */
function everyStrategy(file: unknown, set: Record<string, string>): Assignor[] {
  const plans = plansOf(parseScenario(file, { set, strategy: 'range' }));
  if (plans.every(({ settings }) => settings.client !== 'librdkafka')) return [...BUILT_IN];
  note('librdkafka has no sticky strategy, so that one is left out.');
  return BUILT_IN.filter(({ name }) => name !== 'sticky');
}

/** The page repeats the first run by itself, which it can only do for a built-in strategy. */
function pageOf(
  file: Mapping,
  set: Mapping,
  seed: number,
  strategy: Assignor | undefined,
  runs: Run[],
): ScenarioContent {
  const isCustom = strategy !== undefined && !BUILT_IN.includes(strategy);
  return {
    kind: 'scenario',
    seed,
    file: rewriteScenario(
      file,
      strategy && !isCustom ? { ...set, 'partition.assignment.strategy': strategy.name } : set,
    ),
    recorded: isCustom ? recordRun(file, { set, seed, strategy }) : undefined,
    sideBySide:
      runs.length > 1 ? runs.map(([name, { rebalances, totals }]) => [name, { rebalances, totals }]) : undefined,
  };
}

async function run(path: string, options: Options): Promise<void> {
  const { seed, strategy: names = [] } = options;
  refuseOverwritingInput([options.html], [path, ...names]);
  const named = await Promise.all(names.map((name) => (/^all$/i.test(name) ? ('all' as const) : loadStrategy(name))));
  const set = Object.fromEntries(options.set ?? []);
  const text = await readText(path);
  if (text.trim() === '')
    throw invalidAt(displayName(path), undefined, 'this is empty. Start from one of examples/scenarios.');

  const progress = new Progress();
  const { runs, page } = readYaml(text, displayName(path), (file) => {
    const strategies = [...new Set(named.flatMap((each) => (each === 'all' ? everyStrategy(file, set) : [each])))];
    const runs = (strategies.length > 0 ? strategies : [undefined]).map((strategy, index, all): Run => {
      const onEvent = ({ atMs }: SimulationEvent, durationMs: number): void =>
        progress.show(() => `Simulating: ${Math.floor((100 * (index + atMs / durationMs)) / all.length)}%`);
      const result = simulate(file, { strategy, set, seed, onEvent });
      return [strategy?.name ?? result.strategy ?? '', result];
    });
    return { runs, page: options.html ? pageOf(file as Mapping, set, seed, strategies[0], runs) : undefined };
  });
  progress.clear();

  if (options.html && page) await savePage(options.html, page);
  const [[, first], second] = runs;
  if (options.json) printJson(second ? { runs: runs.map(([strategy, result]) => ({ ...result, strategy })) } : first);
  else print(second ? showSideBySide(runs) : showSimulation(first));
}
