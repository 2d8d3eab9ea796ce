import type { Topics } from './topics.ts';
import { partitionCount } from './topics.ts';

/** One amount for the whole topic, or one for each partition. */
export type Amount = number | ArrayLike<number>;

export interface TrafficByTopic {
  /** Records a second. */
  produce: ReadonlyMap<string, Amount>;
  /** Records waiting. */
  backlog: ReadonlyMap<string, Amount>;
  /** Relative work per record. The default is 1. */
  cost: ReadonlyMap<string, number>;
}

export interface Traffic {
  rates: Float64Array;
  backlog: Float64Array;
  /** Per topic. */
  costs: Float64Array;
  /** Cost times rate, with the backlog as if it were to be read within `BACKLOG_SECONDS`. */
  work: Float64Array;
}

/** Long, so that the lag which one bad minute leaves behind does not outweigh the rates. */
export const BACKLOG_SECONDS = 600;

export function totalOf(amount: Amount): number {
  return typeof amount === 'number' ? amount : Array.from(amount).reduce((sum, each) => sum + each, 0);
}

/** Undefined where there is no work at all. A partition past the end of its list has none. */
export function indexTraffic(topics: Topics, { produce, backlog, cost }: TrafficByTopic): Traffic | undefined {
  if (produce.size + backlog.size === 0) return undefined;
  const { topicNames, topicStart } = topics;
  const [rates, waiting] = [produce, backlog].map((amounts) => perPartition(topics, amounts));
  const costs = Float64Array.from(topicNames, (name) => cost.get(name) ?? 1);
  const work = new Float64Array(rates.length);
  for (let topic = 0; topic < topicNames.length; topic++) {
    for (let at = topicStart[topic]; at < topicStart[topic + 1]; at++)
      work[at] = costs[topic] * (rates[at] + waiting[at] / BACKLOG_SECONDS);
  }
  return work.some((each) => each > 0) ? { rates, backlog: waiting, costs, work } : undefined;
}

function perPartition(topics: Topics, amounts: ReadonlyMap<string, Amount>): Float64Array {
  const values = new Float64Array(partitionCount(topics));
  topics.topicNames.forEach((name, topic) => {
    const first = topics.topicStart[topic];
    const size = topics.topicStart[topic + 1] - first;
    const amount = amounts.get(name) ?? 0;
    if (typeof amount === 'number') values.fill(amount / size, first, first + size);
    else for (let at = 0; at < Math.min(size, amount.length); at++) values[first + at] = amount[at];
  });
  return values;
}

/** A topic's traffic stays the same as it grows: each new partition gets an even share, and the rest keep their proportions. */
export function ratesAfterGrowth(rates: Amount, size: number): number[] {
  const listed = typeof rates === 'number' ? [] : rates;
  const even = totalOf(rates) / size;
  return Array.from({ length: size }, (_, at) => (at < listed.length ? listed[at] * (listed.length / size) : even));
}

/** How far above its true value a count of randomly arriving records may be, as a fraction: two standard deviations. */
export const chanceIn = (records: number): number => 2 / Math.sqrt(records);

/** Traffic as a leader measured it. */
export interface Estimate {
  produce: ReadonlyMap<string, readonly number[]>;
  backlog: ReadonlyMap<string, readonly number[]>;
  /** The strategy's own, widened by what chance can do to so many records. */
  tolerance: number;
}

/** Fewer records for each member say nothing about balance. */
export const FEWEST_RECORDS = 10;
