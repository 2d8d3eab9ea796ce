import { groupBy } from '../../algorithms/group-by.ts';
import { nameOfPartition } from '../../diagnose/timeline/events.ts';
import type { GroupTimeline } from '../../diagnose/timeline/group-timeline.ts';
import type { PartitionTimeline } from '../../diagnose/timeline/partition-timeline.ts';

/** One group's view of one partition. */
export type GroupPartition = [timeline: GroupTimeline, partition: PartitionTimeline];

/** Groups that read the same partition share the requests for it. */
export const byPartition = (readings: GroupPartition[]): GroupPartition[][] => [
  ...groupBy(readings, ([, partition]) => nameOfPartition(partition)).values(),
];

export const ownedFirst = (readings: GroupPartition[]): GroupPartition[] =>
  readings.toSorted(([, left], [, right]) => Number(Boolean(right.owner)) - Number(Boolean(left.owner)));
