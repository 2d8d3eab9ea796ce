import type { Path } from '../text/error.ts';
import { checkLimit, invalid } from '../text/error.ts';
import type { Mapping } from '../text/shape.ts';
import { asWholeNumber } from '../text/shape.ts';
import { didYouMean } from '../text/suggest.ts';
import { quoteName } from '../text/words.ts';
import { MAX_PARTITIONS } from './limits.ts';

/** The member index that owns each partition index, or NOBODY. */
export type Owners = Int32Array;
export const NOBODY = -1;

export interface Topics {
  /** Sorted by code unit. */
  topicNames: string[];
  /** Partition p of topic t has the index `topicStart[t] + p`. The last entry is the number of partitions. */
  topicStart: Int32Array;
}

export function indexTopics(names: string[], partitionsOf: (topic: string) => unknown): Topics {
  const topicNames = names.sort();
  const topicStart = new Int32Array(names.length + 1);
  let total = 0;
  topicNames.forEach((name, topic) => {
    total += asWholeNumber(partitionsOf(name), ['topics', name]);
    if (total > MAX_PARTITIONS) checkLimit(total, MAX_PARTITIONS, 'partitions', ['topics', name]);
    topicStart[topic + 1] = total;
  });
  return { topicNames, topicStart };
}

export function partitionCount(topics: Topics): number {
  return topics.topicStart[topics.topicNames.length];
}

export function partitionsIn(topics: Topics, topic: number): number {
  return topics.topicStart[topic + 1] - topics.topicStart[topic];
}

export function unowned(topics: Topics): Owners {
  return new Int32Array(partitionCount(topics)).fill(NOBODY);
}

export function knownTopic(name: string, topics: Mapping, usedBy: string, path?: Path): string {
  if (Object.hasOwn(topics, name)) return name;
  const hint = didYouMean(name, Object.keys(topics), 'Add it there, or correct the name.');
  throw invalid(`${usedBy} ${quoteName(name)}, which is not under topics. ${hint}`, path);
}
