import type { Cause } from '../group/rebalance.ts';
import type { Rebalanced } from '../membership/messages.ts';

export type PartitionLists = Record<string, number[]>;

/** What a rebalance came to for one member. */
export interface RebalanceReport {
  generation: number;
  /** `unknown` where another member caused it. */
  cause: Cause;
  gained: PartitionLists;
  lost: PartitionLists;
  held: PartitionLists;
  durationMs: number;
}

export type OnRebalance = (report: RebalanceReport) => void;

/** A partition as one comparable value. A topic's name has no space. */
export type PartitionKey = string;

export const keyOf = (topic: string, partition: number): PartitionKey => `${topic} ${partition}`;

export function placeOf(key: PartitionKey): [topic: string, partition: number] {
  const [topic, number] = key.split(' ');
  return [topic, Number(number)];
}

export const keysOf = (lists: Iterable<[string, Iterable<number>]>): PartitionKey[] =>
  [...lists].flatMap(([topic, numbers]) => [...numbers].map((number) => keyOf(topic, number)));

export function listsOf(keys: Iterable<PartitionKey>): Map<string, number[]> {
  const lists = new Map<string, number[]>();
  for (const key of keys) {
    const [topic, number] = placeOf(key);
    if (!lists.has(topic)) lists.set(topic, []);
    lists.get(topic)?.push(number);
  }
  return lists;
}

export const toLists = (keys: Iterable<PartitionKey>): PartitionLists => Object.fromEntries(listsOf(keys));

export function toReport(rebalanced: Omit<Rebalanced<PartitionKey>, 'type'>): RebalanceReport {
  const { generation, cause, durationMs } = rebalanced;
  const [gained, lost, held] = [rebalanced.gained, rebalanced.lost, rebalanced.held].map(toLists);
  return { generation, cause, gained, lost, held, durationMs: Math.round(durationMs) };
}

/** A listener's fault must not cost the member its place in the group. */
export function notify<News>(
  listeners: Iterable<(news: News) => unknown>,
  news: News,
  onFault: (error: unknown) => void,
): void {
  for (const listener of listeners) Promise.resolve(news).then(listener).catch(onFault);
}
