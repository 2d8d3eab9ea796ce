import { mostOf, sumOf } from '../algorithms/aggregates.ts';
import { Heap } from '../algorithms/heap.ts';
import type { Concurrency } from '../profiles/concurrency.ts';

/** What one partition's traffic asks of its owner. */
export interface Demand {
  topic: string;
  partition: number;
  /** The handlers that it keeps busy: its records a second, times the seconds that one takes. */
  handlers: number;
  /** How many of its records can be handled at once in key order. Infinity where its keys are not known. */
  keyWidth: number;
  /** Its records have no key. They stay in order as one key does, but more partitions spread them. */
  isKeyless?: boolean | undefined;
}

/** The part of its time that a member needs for these partitions. From 1 on, it falls behind. */
export function utilisationOf(demands: readonly Demand[], concurrency: Concurrency): number {
  const { handlers, order, waitsForFetch } = concurrency;
  if (waitsForFetch && handlers > 1) return longestTurnOf(demands, handlers);
  const widthOf = ({ keyWidth }: Demand): number => (order === 'partition' ? 1 : order === 'key' ? keyWidth : Infinity);
  return Math.max(
    sumOf(demands, (each) => each.handlers) / handlers,
    mostOf(demands, (each) => each.handlers / widthOf(each)) ?? 0,
  );
}

/** Each partition goes whole to the handler that is free first, and all wait for the last. So 6 partitions take 4 handlers as long as 3. */
function longestTurnOf(demands: readonly Demand[], handlers: number): number {
  const busyUntil = new Heap<number>();
  let longest = 0;
  for (const demand of demands) {
    const until = demand.handlers + (busyUntil.size < handlers ? 0 : busyUntil.pop());
    busyUntil.push(until, until);
    longest = Math.max(longest, until);
  }
  return longest;
}
