import { type Buckets, bucket, bucketBy, lastAtMost } from '../algorithms/buckets.ts';
import { type IndexedGroup, indexOfNames } from './indexed-group.ts';
import type { Owners, Topics } from './topics.ts';
import { partitionsIn } from './topics.ts';

/** Member id, then topic, then partitions in rising order. */
export type AssignmentJson = Record<string, Record<string, number[]>>;

/** Rising partition indexes as partition numbers per topic. */
export function byTopic(topics: Topics, partitions: Iterable<number>): Map<string, number[]> {
  const { topicStart, topicNames } = topics;
  const result = new Map<string, number[]>();
  let topic = -1;
  let numbers: number[] = [];
  for (const partition of partitions) {
    if (partition >= topicStart[topic + 1]) {
      topic = lastAtMost(topicStart, partition);
      numbers = [];
      result.set(topicNames[topic], numbers);
    }
    numbers.push(partition - topicStart[topic]);
  }
  return result;
}

/** Who owns what. It holds one integer per partition, and builds names and lists only when asked. */
export class Assignment {
  readonly #group: IndexedGroup;
  readonly #owners: Owners;
  #byMember: Buckets | undefined;
  #memberIndex: Map<string, number> | undefined;
  #topicIndex: Map<string, number> | undefined;

  constructor(group: IndexedGroup, owners: Owners) {
    this.#group = group;
    this.#owners = owners;
  }

  get members(): string[] {
    return this.#group.members.map((member) => member.id);
  }

  /** Undefined for a partition that is withheld, unknown or without subscribers. */
  ownerOf(topic: string, partition: number): string | undefined {
    this.#topicIndex ??= indexOfNames(this.#group.topicNames);
    const index = this.#topicIndex.get(topic);
    if (index === undefined || partition < 0 || partition >= partitionsIn(this.#group, index)) return undefined;
    return this.#group.members[this.#owners[this.#group.topicStart[index] + partition]]?.id;
  }

  partitionsOf(member: string): Map<string, number[]> {
    return byTopic(this.#group, this.#indexesOf(member));
  }

  loadOf(member: string): number {
    return this.#indexesOf(member).length;
  }

  toJSON(): AssignmentJson {
    return Object.fromEntries(this.members.map((id) => [id, Object.fromEntries(this.partitionsOf(id))]));
  }

  #indexesOf(member: string): Int32Array {
    this.#memberIndex ??= indexOfNames(this.members);
    this.#byMember ??= bucketBy(this.#owners, this.#group.members.length);
    const index = this.#memberIndex.get(member);
    return index === undefined ? new Int32Array(0) : bucket(this.#byMember, index);
  }
}
