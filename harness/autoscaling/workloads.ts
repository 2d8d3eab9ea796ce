import { seededRandom } from '../../src/algorithms/seeded-random.ts';
import type { Config, Scenario } from '../../src/scenario/scenario.ts';

export const KINDS = ['wave', 'steps', 'bursts', 'hot', 'stuck'] as const;
export type Kind = (typeof KINDS)[number];

export interface Workload {
  /** Of one topic `t`. */
  scenario: Scenario;
  partitions: number;
  /** Records a second of one member. */
  speed: number;
  /** In this time partition 0 is hot, or its commit stands still. */
  trouble?: { kind: 'hot' | 'stuck'; fromMs: number; toMs: number } | undefined;
}

const [MINUTE_MS, HOUR_MS, STEP_MS] = [60_000, 3_600_000, 30_000];
const CONFIGS: Config[] = [
  { 'partition.assignment.strategy': 'range' },
  { 'partition.assignment.strategy': 'cooperative-sticky' },
  { 'group.protocol': 'consumer' },
];

type Between = (least: number, most: number) => number;
/** The traffic over time, as a part of the peak. */
type Shape = (atMs: number) => number;

/** A day, squeezed into the run. */
function wave(between: Between, durationMs: number): Shape {
  const [low, phase] = [between(0.15, 0.4), between(0, 2 * Math.PI)];
  return (atMs) => low + ((1 - low) * (1 + Math.sin(phase + (2 * Math.PI * atMs) / durationMs))) / 2;
}

function levels(durationMs: number, next: (index: number) => [forMs: number, level: number]): Shape {
  const all: { fromMs: number; level: number }[] = [];
  for (let fromMs = 0; fromMs < durationMs; ) {
    const [forMs, level] = next(all.length);
    all.push({ fromMs, level });
    fromMs += forMs;
  }
  return (atMs) => all.findLast(({ fromMs }) => fromMs <= atMs)?.level ?? 0;
}

const SHAPES: Record<Kind, (between: Between, durationMs: number) => Shape> = {
  wave,
  steps: (between, durationMs) => levels(durationMs, () => [between(15, 50) * MINUTE_MS, between(0.2, 1)]),
  bursts: (between, durationMs) =>
    levels(durationMs, (index) =>
      index % 2 ? [between(1, 6) * MINUTE_MS, between(0.6, 1)] : [between(10, 40) * MINUTE_MS, 0.3],
    ),
  hot: wave,
  stuck: wave,
};

export function workloadOf(kind: Kind, seed: number, hours: number): Workload {
  const random = seededRandom(seed * KINDS.length + KINDS.indexOf(kind));
  const between: Between = (least, most) => least + (most - least) * random();
  const oneOf = <Item>(items: Item[]): Item => items[Math.floor(random() * items.length)];
  const [partitions, recordMs, config] = [oneOf([6, 12, 16, 24]), oneOf([5, 10, 20, 50]), oneOf(CONFIGS)];
  const [speed, durationMs] = [1000 / recordMs, hours * HOUR_MS];
  const peak = between(0.25, 0.6) * speed;
  const shape = SHAPES[kind](between, durationMs);
  const weights = Array.from({ length: partitions }, () => between(0.85, 1.15));
  const [fromMs, hotRate] = [between(0.3, 0.6) * durationMs, between(1.1, 1.5) * speed];
  const trouble = kind === 'hot' || kind === 'stuck' ? { kind, fromMs, toMs: fromMs + durationMs / 6 } : undefined;
  const produceAt = (atMs: number): { t: number[] } => {
    const rates = weights.map((weight) => weight * peak * shape(atMs) * between(0.9, 1.1));
    const isHot = trouble?.kind === 'hot' && trouble.fromMs <= atMs && atMs < trouble.toMs;
    return { t: isHot ? rates.with(0, hotRate) : rates };
  };
  const times = Array.from({ length: durationMs / STEP_MS - 1 }, (_, at) => (at + 1) * STEP_MS);
  const scenario: Scenario = {
    topics: { t: partitions },
    // It begins about half loaded.
    members: Math.min(partitions, Math.ceil((2 * partitions * peak * shape(0)) / speed)),
    client: 'java',
    config,
    processing: { min: `${recordMs / 2}ms`, max: `${recordMs * 1.5}ms` },
    produce: produceAt(0),
    events: times.map((atMs) => ({ at: `${atMs}ms`, produce: produceAt(atMs) })),
    duration: `${durationMs}ms`,
    seed,
  };
  return { scenario, partitions, speed, trouble };
}
