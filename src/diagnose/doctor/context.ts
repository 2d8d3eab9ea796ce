import { sumOf } from '../../algorithms/aggregates.ts';
import { PROFILES } from '../../profiles/clients.ts';
import type { Profile } from '../../profiles/profile.ts';
import type { Settings } from '../../profiles/settings.ts';
import type { GroupTimeline } from '../timeline/group-timeline.ts';
import type { MemberLifetime, PartitionTimeline } from '../timeline/partition-timeline.ts';

/** What the user has said, or given in files. */
export interface UserInput {
  settings?: Settings | undefined;
  recordMs?: number | undefined;
  /** The user asked about this group by its id, so it is meant to be running. */
  isNamed?: boolean | undefined;
  /** For this long after its last good poll, a group is still judged by it. By default it is not. */
  staleAfterMs?: number | undefined;
  maxLagMs?: number | undefined;
  /** The group is a job with this time from one start to the next. */
  runsEveryMs?: number | undefined;
}

/** What every rule starts from. */
export interface Context extends UserInput {
  timeline: GroupTimeline;
  nowMs: number;
  hasHistory: boolean;
  hasMembers: boolean;
  /** Those that the group reads. */
  partitions: PartitionTimeline[];
  profile: Profile | undefined;
}

export function contextOf(timeline: GroupTimeline, known: UserInput): Context {
  return {
    ...known,
    timeline,
    nowMs: timeline.nowMs,
    hasHistory: timeline.historyFromMs !== undefined,
    hasMembers: timeline.description.members.length > 0 || timeline.members.present.length > 0,
    partitions: partitionsRead(timeline),
    profile: known.settings?.profile ?? profileUnderStrategy(timeline.members),
  };
}

/** The topics that the latest members read. If no member is known, those that were seen to get commits, or else all. */
function partitionsRead({ partitions, subscribedTopics }: GroupTimeline): PartitionTimeline[] {
  const topics =
    subscribedTopics.size > 0
      ? subscribedTopics
      : new Set(
          partitions.flatMap(({ topic, habit, workedMs }) => (habit?.waits || workedMs !== undefined ? topic : [])),
        );
  return partitions.filter(({ topic }) => topics.size === 0 || topics.has(topic));
}

/** The client, as it behaves under that strategy. */
export function profileUnderStrategy({
  client,
  strategy,
}: Pick<MemberLifetime, 'client' | 'strategy'>): Profile | undefined {
  const profile = PROFILES.find(({ name }) => name === client);
  return profile?.strategies.some(({ assignor, from }) => from && assignor.name === strategy)
    ? (profile.withPlugin ?? profile)
    : profile;
}

/** Records a second that came in since then. */
export const inRateOf = (partitions: readonly PartitionTimeline[], fromMs: number, toMs: number): number =>
  sumOf(partitions, ({ ends }) => ends.rate(fromMs, toMs));
