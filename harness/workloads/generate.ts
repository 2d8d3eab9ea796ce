// Seeded groups that last a week, with daily traffic, quiet nights, weekends and deploys.

import { seededRandom } from '../../src/algorithms/seeded-random.ts';
import type { Controls, Workload } from './play.ts';

export const [MINUTE, HOUR, DAY, WEEK] = [60, 3600, 86_400, 604_800];

export interface Generated {
  kind: string;
  workload: Workload;
  /** Its habit has been seen once this much of it is known: four of its longest regular waits. */
  habitSeconds: number;
}

export interface Dice {
  random(): number;
  between(least: number, most: number): number;
  pick<Item>(items: Item[]): Item;
}

export function diceOf(seed: number): Dice {
  const random = seededRandom(seed);
  const between = (least: number, most: number): number => least + Math.floor(random() * (most - least + 1));
  return { random, between, pick: (items) => items[between(0, items.length - 1)] };
}

/** The part of the peak traffic at each second. */
function dailyShape({ between, pick }: Dice): (second: number) => number {
  const [peakAt, lowest, weekend] = [between(0, DAY), pick([0.1, 0.3, 0.5]), pick([1, 1, 0.6])];
  const nightSeconds = pick([0, 0, between(4, 9) * HOUR]);
  return (second) => {
    const fromPeak = Math.abs(((second + DAY - peakAt + DAY / 2) % DAY) - DAY / 2);
    if (fromPeak > (DAY - nightSeconds) / 2) return 0;
    return (
      (second >= 5 * DAY ? weekend : 1) * (lowest + ((1 - lowest) * (1 + Math.cos((2 * Math.PI * fromPeak) / DAY))) / 2)
    );
  };
}

/** Up to four rolling deploys a day, in which each member is away for up to 40 s. */
function deploys({ between }: Dice, members: number): NonNullable<Workload['script']> {
  const changes = new Map<number, (controls: Controls) => void>();
  for (let left = 7 * between(0, 4); left > 0; left--) {
    const [at, away] = [200 * between(1, WEEK / 200), between(5, 40)];
    for (let member = 0; member < members; member++) {
      changes.set(at + 50 * member, ({ setRunning }) => setRunning(member, false));
      changes.set(at + 50 * member + away, ({ setRunning }) => setRunning(member, true));
    }
  }
  return (second, controls) => changes.get(second)?.(controls);
}

type Kind = (dice: Dice, base: Workload, peak: number) => [Partial<Workload>, habitSeconds: number];

const SERVICE_HABIT = 10 * MINUTE;

const KINDS: Record<string, Kind> = {
  'auto-commit': ({ pick }) => [{ commits: { everySeconds: pick([1, 5, 5, 30, 60]) } }, SERVICE_HABIT],
  batches: () => [{ client: 'java', commits: { batch: 500 } }, SERVICE_HABIT],
  'whole fetches': () => [{ client: 'kafkajs', commits: { batch: 10_000 } }, SERVICE_HABIT],
  'a daily import'({ between, pick }, { traffic, speed, members, partitions }) {
    const [at, seconds] = [between(0, DAY), between(1, 4) * MINUTE];
    const imported = (second: number): number =>
      (second + at) % DAY < seconds ? (1.8 * speed * members) / partitions : 0;
    const commits = pick([{ everySeconds: 5 }, { batch: 500 }, { batch: 10_000 }]);
    return [{ commits, traffic: (second, partition) => traffic(second, partition) + imported(second) }, SERVICE_HABIT];
  },
  checkpoints({ between, pick }) {
    const checkpointSeconds = pick([30, MINUTE, 5 * MINUTE, 15 * MINUTE]);
    return [
      { commits: { checkpointSeconds, laterBy: () => between(1, 10) }, script: undefined },
      SERVICE_HABIT + 4 * checkpointSeconds,
    ];
  },
  'a sink by time'({ pick }) {
    const everySeconds = pick([10 * MINUTE, HOUR, HOUR, 3 * HOUR]);
    return [{ commits: { everySeconds } }, 4 * everySeconds];
  },
  // Its longest wait is the night's.
  'a sink by count': ({ between }, _, peak) => [
    { commits: { eachRecords: Math.ceil(peak * between(1, 20) * MINUTE) } },
    4 * DAY,
  ],
  'a job'({ pick, between }, { members, partitions }, peak) {
    const every = pick([5 * MINUTE, 15 * MINUTE, HOUR, HOUR, 6 * HOUR, DAY]);
    const [run, at] = [Math.ceil(every * pick([0.05, 0.17, 0.5])), between(0, every)];
    const script: Workload['script'] = (second, { setRunning }) => {
      for (let member = 0; member < members; member++) setRunning(member, (second + at) % every < run);
    };
    return [{ script, speed: (1.5 * peak * Math.ceil(partitions / members) * every) / run + 1 }, 4 * every];
  },
  'a retry topic': ({ pick }) => [
    { topic: pick(['t', 't-retry']), delaySeconds: pick([1, 10, 30]) * MINUTE },
    4 * HOUR,
  ],
  'a retry topic with rare failures'({ pick, between, random }) {
    let next = between(1, HOUR);
    const traffic = (second: number): number => {
      if (second >= next + MINUTE) next += between(15, 90) * MINUTE;
      return Number(second >= next && random() < 0.5);
    };
    return [{ topic: pick(['t', 't-retry']), delaySeconds: pick([1, 10, 30]) * MINUTE, traffic }, 6 * HOUR];
  },
};

export function healthyWorkload(seed: number): Generated {
  const dice = diceOf(seed);
  const { between, pick, random } = dice;
  const members = between(1, 3);
  const [partitions, peak, shape] = [members * between(1, 2), pick([0.01, 0.2, 2, 20]), dailyShape(dice)];
  const base: Workload = {
    members,
    partitions,
    traffic: (second) => Math.floor(peak * shape(second) + random()),
    speed: Math.max(5, (pick([2, 5, 20]) * peak * partitions) / members),
    commits: { everySeconds: 5 },
    script: deploys(dice, members),
  };
  const [kind, make] = Object.entries(KINDS)[seed % Object.keys(KINDS).length];
  const [own, habitSeconds] = make(dice, base, peak);
  // On a quiet topic, four waits take as long as four records do.
  return { kind, workload: { ...base, ...own }, habitSeconds: Math.max(habitSeconds, 40 / peak) };
}

type Trouble = (workload: Workload, onset: number) => Partial<Workload>;

/** No deploy or run of a job ends it. */
const fromThenOn =
  (act: (controls: Controls, workload: Workload, seconds: number) => void): Trouble =>
  (workload, onset) => ({
    script: (second, controls) =>
      second < onset ? workload.script?.(second, controls) : act(controls, workload, second - onset),
  });

const TROUBLES: Record<string, Trouble> = {
  'a hang': fromThenOn(({ hung }) => hung.add(0)),
  'a hang that each deploy meets again': (workload, onset) => ({
    script(second, controls) {
      workload.script?.(second, controls);
      if (second >= onset) for (let member = 0; member < workload.members; member++) controls.hung.add(member);
    },
  }),
  'a dead service': fromThenOn(({ setRunning }, { members }) => {
    for (let member = 0; member < members; member++) setRunning(member, false);
  }),
  'a stuck partition': (workload, onset) => ({
    script(second, controls) {
      workload.script?.(second, controls);
      if (second === onset) controls.stuckPartitions.add(0);
    },
  }),
  'an overload': ({ traffic, speed, members, partitions }, onset) => ({
    traffic: (second, partition) =>
      second < onset ? traffic(second, partition) : (1.5 * speed * members) / partitions,
  }),
};

/** The trouble begins once the habit has been seen, and lasts to the end of the week. */
export function troubledWorkload(seed: number): Generated & { onset: number } {
  const { kind, workload, habitSeconds } = healthyWorkload(seed);
  const { between, pick } = diceOf(-seed);
  const [trouble, cause] = pick(Object.entries(TROUBLES));
  const onset = Math.ceil(Math.min(4 * DAY, Math.max(DAY, habitSeconds))) + between(0, DAY / 2);
  return {
    kind: `${kind}, with ${trouble}`,
    workload: { ...workload, ...cause(workload, onset) },
    habitSeconds,
    onset,
  };
}
