// Records of one key go to one partition, and are handled one at a time. So keys shape the traffic, and limit any concurrency.

import { sumOf } from '../algorithms/aggregates.ts';
import type { IndexedGroup } from './indexed-group.ts';
import { type Amount, ratesAfterGrowth, totalOf } from './traffic.ts';

/** The keys of one topic's records. Those besides the busiest are equally busy. */
export interface Keys {
  /** Infinity where it is not known, and 0 for records without a key. */
  count: number;
  /** The busiest key's share of the topic's records. */
  busiest: number;
}

/** With `keyWidthsOf` for each partition, where its keys are known. */
export type KeyedGroup = IndexedGroup & { keyWidths?: readonly number[]; keys?: ReadonlyMap<string, Keys> };

const busiestIn = (rates: number[]): number => rates.reduce((most, rate, at) => (rate > rates[most] ? at : most), 0);
const otherShareOf = ({ count, busiest }: Keys): number => (count > 1 ? (1 - busiest) / (count - 1) : 0);

/** An amount for each partition. Keys are dealt to the partitions in turn, with the busiest on the first. */
export function spreadByKeys(amount: Amount, size: number, keys: Keys | undefined): number[] {
  if (!keys || keys.count === 0) return ratesAfterGrowth(amount, size);
  const total = totalOf(amount);
  if (typeof amount === 'number') {
    const othersOn = (at: number): number =>
      keys.count === Infinity
        ? (1 - keys.busiest) / size
        : otherShareOf(keys) * (Math.floor((keys.count + size - 1 - at) / size) - Number(at === 0));
    return Array.from({ length: size }, (_, at) => total * (othersOn(at) + (at === 0 ? keys.busiest : 0)));
  }
  // More partitions do not split the busiest key.
  const listed = Array.from(amount);
  const hot = busiestIn(listed);
  const own = Math.min(listed[hot], keys.busiest * total);
  const others = ratesAfterGrowth(listed.with(hot, listed[hot] - own), size);
  return others.with(hot, others[hot] + own);
}

/** For each partition, how many handlers its records can keep busy in key order: its amount over that of its busiest key. */
export function keyWidthsOf(amounts: number[], keys: Keys | undefined): number[] {
  if (!keys || keys.count === 0) return amounts.map(() => (keys ? 1 : Infinity));
  const [total, hot] = [sumOf(amounts, Number), busiestIn(amounts)];
  return amounts.map((amount, at) =>
    amount > 0 ? Math.max(1, amount / (total * (at === hot ? keys.busiest : otherShareOf(keys)))) : Infinity,
  );
}
