import { bucket } from '../algorithms/buckets.ts';
import { mergeAlikeTopics } from '../group/classes.ts';
import type { IndexedGroup } from '../group/indexed-group.ts';
import type { Owners } from '../group/topics.ts';
import { NOBODY } from '../group/topics.ts';
import type { Assignor } from './assignor.ts';
import { withholdHandovers } from './sticky/cooperative.ts';

/**
 * For topics that bring each member the replies to its own requests. A NestJS gateway asks for them on the lowest
 * partition that it holds, so it must keep that one, and it cannot send at all while it holds none.
 */
export function keepingReplyPartitions(assignor: Assignor): Assignor {
  return {
    ...assignor,
    usesClaims: true,
    solve(group, seed, note) {
      const owners = assignor.solve.call(this, group, seed, note);
      const { classOf, subscribers } = mergeAlikeTopics(group);
      classOf.forEach((topicClass, topic) => {
        if (topicClass >= 0) seatEveryone(group, topic, bucket(subscribers, topicClass), owners);
      });
      return assignor.cooperative ? withholdHandovers(group.claims, owners) : owners;
    },
  };
}

function seatEveryone(group: IndexedGroup, topic: number, subscribers: Int32Array, allOwners: Owners): void {
  const [first, end] = group.topicStart.subarray(topic, topic + 2);
  const owners = allOwners.subarray(first, end);
  const seatOf = new Map<number, number>();
  const seatAtLowest = (held: Owners, isFree: (partition: number) => boolean): void =>
    held.forEach((member, partition) => {
      if (member !== NOBODY && !seatOf.has(member) && isFree(partition)) seatOf.set(member, partition);
    });

  seatAtLowest(group.claims.owners.subarray(first, end), () => true);
  const kept = new Set(seatOf.values());
  seatAtLowest(owners, (partition) => !kept.has(partition));

  const taken = new Set(seatOf.values());
  const spare = [...owners.keys()].filter((partition) => !taken.has(partition));
  for (const member of subscribers) {
    if (!seatOf.has(member) && spare.length > 0) seatOf.set(member, spare.pop() as number);
  }
  for (const [member, partition] of seatOf) owners[partition] = member;
}
