import { type Keys, keyWidthsOf, spreadByKeys } from '../group/keys.ts';
import { type Amount, totalOf } from '../group/traffic.ts';
import type { Plan } from '../scenario/plan.ts';
import type { Emit } from './events.ts';
import type { LagMeter } from './lag-meter.ts';
import { Partition } from './partition.ts';

/** Rounds them so that their sum stays. */
function inWholeRecords(amounts: number[]): number[] {
  let sum = 0;
  return amounts.map((amount) => {
    const before = Math.round(sum);
    sum += amount;
    return Math.round(sum) - before;
  });
}

/** The cluster's topics and the traffic into them. */
export class SimulatedTopics {
  readonly all: Partition[] = [];
  readonly #partitions = new Map<string, Partition[]>();
  readonly #produce: Map<string, Amount>;
  readonly #keys: ReadonlyMap<string, Keys>;
  readonly #emit: Emit;
  readonly #lag: LagMeter;
  readonly #history: { atMs: number; sizes: Map<string, number> }[];

  constructor(scenario: Plan, emit: Emit, lag: LagMeter) {
    this.#lag = lag;
    this.#produce = new Map(scenario.produce);
    this.#keys = scenario.keys;
    this.#emit = emit;
    this.#history = [{ atMs: 0, sizes: scenario.topics }];
    for (const [topic, size] of scenario.topics) {
      const given = scenario.backlog.get(topic) ?? 0;
      const keys = this.#keys.get(topic);
      const backlog = keys ? inWholeRecords(spreadByKeys(given, size, keys)) : given;
      for (const partition of this.#add(topic, size, 0)) {
        const { number } = partition;
        const records =
          typeof backlog === 'number' ? Math.floor((backlog + size - 1 - number) / size) : backlog[number];
        partition.append(records);
        lag.append(records);
        // The group starts from the earliest record. auto.offset.reset decides only for partitions added later.
        partition.committed = 0;
      }
      if (typeof backlog !== 'number' && totalOf(this.#produce.get(topic) ?? 0) === 0)
        this.#noteKeys(topic, Array.from(backlog));
    }
  }

  of(topic: string): Partition[] {
    return this.#partitions.get(topic) ?? [];
  }

  /** Partition counts as metadata fetched at that time shows them. The same object until they change. */
  sizesAt(ms: number): ReadonlyMap<string, number> {
    return (this.#history.findLast(({ atMs }) => atMs <= ms) ?? this.#history[0]).sizes;
  }

  grow(topic: string, size: number, nowMs: number): void {
    this.#history.push({ atMs: nowMs, sizes: new Map(this.sizesAt(nowMs)).set(topic, size) });
    this.#add(topic, size, nowMs);
  }

  produce(topic: string, rates: Amount, nowMs: number): void {
    const partitions = this.of(topic);
    const { length } = partitions;
    this.#produce.set(topic, rates);
    const spread = spreadByKeys(rates, length, this.#keys.get(topic));
    if (totalOf(rates) > 0) this.#noteKeys(topic, spread);
    for (const [number, rate] of spread.entries()) {
      this.#lag.beforeTrafficChange(partitions[number], rate);
      partitions[number].produce(nowMs, rate, (length - 0.5 - number) / length);
    }
  }

  #noteKeys(topic: string, amounts: number[]): void {
    const widths = keyWidthsOf(amounts, this.#keys.get(topic));
    for (const partition of this.of(topic)) partition.keyWidth = widths[partition.number];
  }

  #add(topic: string, size: number, nowMs: number): Partition[] {
    const before = this.of(topic);
    const added = Array.from({ length: size - before.length }, (_, at) => new Partition(topic, before.length + at));
    this.#partitions.set(topic, [...before, ...added]);
    for (const partition of added) this.all.push(partition);
    this.produce(topic, this.#produce.get(topic) ?? 0, nowMs);
    this.#emit({ type: 'partitions-created', partitions: added.map(({ name }) => name) });
    return added;
  }
}
