import { sumOf } from '../../algorithms/aggregates.ts';
import { groupBy } from '../../algorithms/group-by.ts';
import type { Snapshot } from '../../group/snapshot.ts';
import type { GroupTimeline } from '../timeline/group-timeline.ts';
import type { PartitionTimeline } from '../timeline/partition-timeline.ts';

/** The group as it stands, with its traffic since `fromMs`, for the rules that judge an assignment. */
export function snapshotOf(timeline: GroupTimeline, read: PartitionTimeline[], fromMs: number): Snapshot {
  const { id, nowMs, description, members } = timeline;
  const byTopic = [...groupBy(read, ({ topic }) => topic)];
  const perTopic = <Value>(of: (partitions: PartitionTimeline[]) => Value): Record<string, Value> =>
    Object.fromEntries(byTopic.map(([topic, partitions]) => [topic, of(partitions)]));
  const topics = perTopic(({ length }) => length);
  const isRead = new Set(read);
  const knownFromMs = Math.max(fromMs, ...byTopic.map(([, [first]]) => first.ends.knownFromMs ?? nowMs));
  const unread = groupBy(
    timeline.partitions.filter((each) => !isRead.has(each)),
    ({ topic }) => topic,
  );
  return {
    name: id,
    group: {
      topics,
      members: members.present.map((member) => ({
        id: member.id,
        topics: member.topics.filter((topic) => Object.hasOwn(topics, topic)),
        owned: Object.fromEntries(
          [
            ...groupBy(
              member.partitions.filter((each) => isRead.has(each)),
              ({ topic }) => topic,
            ),
          ].map(([topic, own]) => [topic, own.map(({ partition }) => partition)]),
        ),
        capacity: member.capacity,
      })),
      produce: perTopic((partitions) => partitions.map(({ ends }) => ends.rate(fromMs, nowMs) ?? 0)),
    },
    lag: new Map(
      byTopic.map(([topic, partitions]) => [
        topic,
        new Map(partitions.flatMap(({ partition, lag }) => (lag === undefined ? [] : [[partition, lag]]))),
      ]),
    ),
    unmeasured: read.flatMap(({ topic, partition, fault }) => (fault ? { topic, partition, ...fault } : [])),
    abandoned: [...unread].map(([topic, partitions]) => [topic, sumOf(partitions, ({ lag }) => lag)]),
    // The members of a share group hold the same partitions, and Streams balances tasks, so their balance is not judged.
    rebalancing:
      !description.settled ||
      members.present.length === 0 ||
      description.type === 'share' ||
      description.type === 'streams',
    strategy: members.strategy || undefined,
    newProtocol: description.type === 'consumer',
    client: members.client,
    sampleMs: Math.max(1, nowMs - knownFromMs),
    notes: [],
  };
}
