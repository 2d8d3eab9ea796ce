// What only a live group shows of its members.

import { mostOf, sumOf } from '../../../algorithms/aggregates.ts';
import { groupBy } from '../../../algorithms/group-by.ts';
import { type Observation, WHOLE_GROUP } from '../../catalogue/observation.ts';
import { THRESHOLDS } from '../../thresholds.ts';
import { type Context, inRateOf } from '../context.ts';
import { onTimeMs, type Waits } from '../harm/waits.ts';

/** kafka-console-consumer makes up such an id for each run, so nobody comes back to it. */
const CONSOLE_GROUP = /^console-(share-)?consumer-\d+$/;
/** Most of the default history. */
const ABANDONED_MS = 3_000_000;

const lastCommitMs = ({ partitions }: Context): number | undefined =>
  mostOf(partitions, ({ commits }) => commits.lastCommitMs);

export function abandonedGroup(context: Context, waits: Waits, hasLost: boolean): Observation | undefined {
  const { timeline, nowMs, isNamed, hasHistory, hasMembers, partitions } = context;
  if (isNamed || context.runsEveryMs || hasMembers) return undefined;
  const isConsole = CONSOLE_GROUP.test(timeline.id);
  const fromMs = Math.max(
    timeline.fromMs,
    timeline.members.lastLeftMs ?? -Infinity,
    lastCommitMs(context) ?? -Infinity,
  );
  const hasReadAll =
    !hasLost && timeline.deniedTopics.length === 0 && partitions.every((each) => waits.get(each)?.ageMs === 0);
  const isIdle = hasHistory && nowMs - fromMs >= ABANDONED_MS && hasReadAll;
  return isConsole || isIdle ? { members: [], fromMs, toMs: nowMs, code: 'abandoned-group', isConsole } : undefined;
}

/** Commits came after the last member had gone. A single one is as likely to come from the tool that resets offsets. */
function hasConsumerOutside({ timeline, partitions, hasHistory, runsEveryMs }: Context): boolean {
  const fromMs = (timeline.members.lastLeftMs ?? -Infinity) + timeline.resolutionMs;
  return partitions.some(
    ({ commits, habit }) =>
      // The members of a job's last run can have gone before the history begins.
      (fromMs === -Infinity && !runsEveryMs && (habit?.waits ?? 0) > 1) ||
      commits.since(fromMs).length >= (hasHistory ? 2 : 1),
  );
}

/** A group without members is at work if its consumers do not join it, or if it is a job between two runs. */
export function isAtWork(context: Context, waits: Waits): boolean {
  const usualMs = mostOf([...waits.values()], (each) => each.usualMs);
  if (hasConsumerOutside(context)) return true;
  if (context.runsEveryMs) return waits.size > 0 && [...waits.values()].every(({ isLate }) => !isLate);
  const runMs = mostOf(
    context.timeline.members.latest,
    ({ joinedMs = -Infinity, leftMs = Infinity }) => leftMs - joinedMs,
  );
  const pauseMs = context.nowMs - (context.timeline.members.lastLeftMs ?? -Infinity);
  return (
    usualMs !== undefined &&
    usualMs > THRESHOLDS.caughtUpMs &&
    Math.max(runMs ?? Infinity, pauseMs) <= onTimeMs(context, usualMs)
  );
}

export function noMembers(context: Context): Observation<'no-members'> {
  const { nowMs, partitions, timeline } = context;
  const { lastLeftMs } = timeline.members;
  const consumers = hasConsumerOutside(context) ? 'never-join' : lastLeftMs === undefined ? undefined : 'left';
  const workedMs = mostOf(partitions, ({ commits }) => commits.unchangedSinceMs);
  // Without a commit, nothing tells which topics it reads, or that nothing waits there.
  const isBlank = partitions.every(({ position }) => position === undefined);
  return {
    members: [],
    fromMs: consumers === 'left' ? lastLeftMs : workedMs,
    toMs: nowMs,
    code: 'no-members',
    lag: isBlank ? undefined : sumOf(partitions, (each) => (each.firstWaiting === undefined ? 0 : each.lag)),
    inRate: inRateOf(partitions, nowMs - THRESHOLDS.growthErrorMs, nowMs),
    consumers,
  };
}

/** A rebalance that is under way. */
export function rebalanceUnderWay({ timeline, nowMs, partitions }: Context): Observation | undefined {
  const { unsettledSinceMs: fromMs } = timeline;
  if (fromMs === undefined) return undefined;
  const scope = { members: [], fromMs, toMs: nowMs };
  // Most rebalances end within seconds.
  const waitMs = nowMs - fromMs < THRESHOLDS.slackMs ? THRESHOLDS.slackMs : fromMs + THRESHOLDS.heldUpMs - nowMs;
  return nowMs - fromMs >= THRESHOLDS.heldUpMs
    ? { ...scope, partitions, code: 'held-up-rebalance', isLoop: false, isOver: false }
    : { ...scope, code: 'window-too-short', why: 'rebalancing', waitMs };
}

/** Members that have no topic in common. `isChurning` says that some of them keep making the others rebalance. */
export function sharedGroupId({ timeline }: Context, isChurning: boolean): Observation | undefined {
  const { members, description } = timeline;
  const subscribers = (isChurning ? members.lifetimes : members.present).filter(({ topics }) => topics.length > 0);
  const [first, ...others] = [...groupBy(subscribers, ({ topics }) => topics.toSorted().join()).values()].map(
    ([one]) => one,
  );
  const stranger = others.find(({ topics }) => !topics.some((topic) => first.topics.includes(topic)));
  if (!stranger) return undefined;
  // KafkaJS's own assigner deals the leader's topics to every member.
  const isMisassigned = members.present.some(({ topics, partitions }) =>
    partitions.some(({ topic }) => !topics.includes(topic)),
  );
  const harm = isMisassigned
    ? 'foreign-partitions'
    : isChurning && description.type === 'classic'
      ? 'rebalances'
      : undefined;
  const topics: [string[], string[]] = [[...first.topics], [...stranger.topics]];
  return { ...WHOLE_GROUP, members: [first, stranger], code: 'shared-group-id', topics, harm };
}
