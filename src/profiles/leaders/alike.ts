import { bucket, bucketBy } from '../../algorithms/buckets.ts';
import type { Assignor } from '../../assignors/assignor.ts';
import { withholdHandovers } from '../../assignors/sticky/cooperative.ts';
import { assignSticky } from '../../assignors/sticky/sticky.ts';
import { type Classes, mergeAlikeTopics } from '../../group/classes.ts';
import type { IndexedGroup } from '../../group/indexed-group.ts';
import { type Owners, unowned } from '../../group/topics.ts';

export const BEST_CASE = 'best case';

/** A group whose members all read the same topics. */
export interface AlikeGroup {
  /** Indexes, in order of topic and number. */
  partitions: number[];
  /** Per member in order of id: what it validly claims, in that order too. */
  held: number[][];
  /** A partition's number within its topic. */
  numberOf: Int32Array;
}

/** Returns each member's partitions. */
export type Deal = (group: AlikeGroup) => number[][];

/**
 * Another leader's sticky strategy. `deal` is held to the real one where members subscribe alike and racks play no
 * part. Anywhere else this package's sticky stands in for it, and notes BEST_CASE.
 */
export function modelledLeader(like: Omit<Assignor, 'solve'>, deal: Deal, usesRacks: boolean): Assignor {
  return {
    ...like,
    solve(whole, _seed, note) {
      const group = usesRacks ? whole : { ...whole, racks: undefined };
      const modelled = dealAlike(group, deal);
      if (!modelled) note?.(BEST_CASE);
      const owners = modelled ?? assignSticky(group);
      return like.cooperative ? withholdHandovers(group.claims, owners) : owners;
    },
  };
}

/** Whether what other leaders do with this group is known. */
export function isPredictable({ members, racks }: IndexedGroup, classes: Classes): boolean {
  const alike = classes.count === 1 && classes.subscribers.items.length === members.length;
  return classes.count === 0 || members.length === 1 || (alike && !racks);
}

function dealAlike(group: IndexedGroup, deal: Deal): Owners | undefined {
  const owners = unowned(group);
  const classes = mergeAlikeTopics(group);
  const { members, topicStart } = group;
  if (classes.count === 0) return owners;
  if (!isPredictable(group, classes)) return undefined;

  const partitions: number[] = [];
  const numberOf = new Int32Array(owners.length);
  for (const topic of bucket(classes.topics, 0)) {
    for (let partition = topicStart[topic]; partition < topicStart[topic + 1]; partition++) {
      partitions.push(partition);
      numberOf[partition] = partition - topicStart[topic];
    }
  }
  const claims = bucketBy(group.claims.owners, members.length);
  // A static member's id starts with its instance id.
  const idOf = (member: number): string => members[member].instanceId || members[member].id;
  const order = [...members.keys()].sort((left, right) => (idOf(left) < idOf(right) ? -1 : 1));
  const held = order.map((member) => [...bucket(claims, member)]);
  deal({ partitions, held, numberOf }).forEach((list, seat) => {
    for (const partition of list) owners[partition] = order[seat];
  });
  return owners;
}

export function notIn(lists: number[][], { partitions, numberOf }: AlikeGroup): number[] {
  const listed = new Uint8Array(numberOf.length);
  for (const list of lists) for (const partition of list) listed[partition] = 1;
  return partitions.filter((partition) => !listed[partition]);
}
