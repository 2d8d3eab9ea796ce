// The broker does not record why a member left. How long it had been silent tells.

import { leastOf, mostOf, topOf } from '../../../algorithms/aggregates.ts';
import { lastAtMost } from '../../../algorithms/buckets.ts';
import type { Profile } from '../../../profiles/profile.ts';
import { pollIntervalOf, timeoutsOf } from '../../../profiles/settings.ts';
import { placeOf } from '../../catalogue/observation.ts';
import { type Departure, isRemoval, MOST_LIMITS_OUT, processOf } from '../../members/departure.ts';
import type { Membership } from '../../members/rules.ts';
import { THRESHOLDS } from '../../thresholds.ts';
import type { MemberLifetime, PartitionTimeline } from '../../timeline/partition-timeline.ts';
import { type Context, profileUnderStrategy } from '../context.ts';
import { isPassedOver, type Wait, type Waits } from '../harm/waits.ts';

/** group.consumer.session.timeout.ms by default. The broker sets it under the new protocol, and does not record it. */
const BROKERS_SESSION_MS = 45_000;

/** A member that closes commits less than this before it is gone. */
const CLOSING_MS = 3000;

const SESSION = 'session.timeout.ms';

type Why = Pick<Departure, 'cause' | 'orCause' | 'limit'>;

/** What a member's partitions show of its last moments. */
interface Silence {
  /** How long it held waiting records without a commit. */
  silentMs: number;
  /** How long it made no commit. On a quiet topic it can have stopped well before the next record came. */
  quietMs: number;
  /** Its partitions got a new commit during its stay. */
  hasCommitted: boolean;
  /** None of them had a commit, so nothing tells whether records waited. */
  isUncommitted: boolean;
  usualMs: number | undefined;
}

export function membershipOf(context: Context, waits: Waits): Membership {
  const { lifetimes, rebalances } = context.timeline.members;
  const all = lifetimes
    .flatMap((member) =>
      member.leftMs === undefined || member.leftMs < context.timeline.fromMs
        ? []
        : departureOf(context, waits, member, member.leftMs),
    )
    .sort((left, right) => left.atMs - right.atMs);
  // Among members that were surely too slow, one whose silence also fits a crash is no evidence of one.
  const slow = all.findLast(({ cause }) => cause === 'slow-work');
  // Slow work gets nothing committed, so members that keep being removed after they have committed most likely crash.
  const crashed = all.filter(({ cause, orCause, hasCommitted }) => cause === 'removed' && !orCause && hasCommitted);
  const departures = all.map((each): Departure => {
    if (slow && (each.cause === 'removed' || each.orCause === 'slow-work'))
      return { ...each, cause: slow.cause, orCause: slow.orCause, limit: slow.limit };
    return crashed.length > 1 && crashed.includes(each)
      ? { ...each, cause: 'session-timeout', orCause: 'slow-work' }
      : each;
  });
  const changesMs = rebalances.flatMap(({ changes, atMs }) => (changes > 0 ? atMs : []));
  return {
    departures,
    joinsMs: lifetimes.flatMap(({ joinedMs }) => joinedMs ?? []),
    // A rebalance just after a join or a leave can be its follow-up.
    rebalances: rebalances
      .filter(
        ({ cause, atMs }) =>
          cause !== 'cooperative-follow-up' &&
          atMs - (changesMs[lastAtMost(changesMs, atMs)] ?? -Infinity) > THRESHOLDS.quietMs,
      )
      .map(({ atMs, cause }) => ({ atMs, cause, member: undefined, isOrdinary: false, departures: [] })),
    nowMs: context.nowMs,
  };
}

function departureOf(
  context: Context,
  waits: Waits,
  member: MemberLifetime,
  atMs: number,
): Departure & { hasCommitted: boolean } {
  const { timeline, nowMs } = context;
  const { lifetimes } = timeline.members;
  const own = member.partitions.flatMap((each) => waits.get(each) ?? []);
  const silence = silenceOf(
    context,
    member,
    atMs,
    mostOf(own, ({ partition, usualMs }) => partition.habit?.commonestMs ?? usualMs),
  );
  const profile = profileOf(context, member);
  const why = whyOf(context, member, profile, silence);
  const back = timeline.members.returnOf(member, atMs);
  const outMs = (back?.knownFromMs ?? atMs) - atMs;
  const limitMs = why.limit?.ms ?? 0;
  // A session also runs out when the process dies. Only slow work gets nothing done, and is back after it was removed.
  const isBlocked = why.cause === 'session-timeout' && profile?.workLimit?.key === SESSION;
  const isSlow =
    isBlocked &&
    member.joinedMs !== undefined &&
    !silence.hasCommitted &&
    (!back || outMs > 0 || timeline.members.countAt(atMs) > 1) &&
    member.partitions.some(({ commits }) => (commits.lastChangeMs(atMs + silence.silentMs) ?? -Infinity) <= atMs);
  const witnesses = lifetimes.filter(({ knownFromMs, leftMs = Infinity }) => knownFromMs <= atMs && leftMs > atMs);
  const departure: ReturnType<typeof departureOf> = {
    hasCommitted: silence.hasCommitted,
    member,
    atMs,
    ...why,
    ...(isBlocked &&
      (isSlow ? { cause: 'slow-work', orCause: 'session-timeout' } : { orCause: why.orCause ?? 'slow-work' })),
    joinedMs: member.joinedMs,
    silentMs: silence.silentMs,
    workMs: outMs > 0 && outMs < MOST_LIMITS_OUT * limitMs ? limitMs + outMs : undefined,
    isCured: isBlocked && context.profile?.workLimit?.key !== SESSION,
    isRecovered: member.partitions.every(
      (each) => (each.workedMs ?? -Infinity) >= atMs || waits.get(each)?.ageMs === 0,
    ),
    witnessSinceMs: leastOf(witnesses, ({ knownFromMs }) => knownFromMs) ?? Infinity,
    stuckAt: stuckAtOf(own, atMs, nowMs),
    partitions: member.partitions,
  };
  // A static member that is stopped on purpose is removed in the same way.
  const isLost = isRemoval(departure) && member.instanceId === undefined;
  return isLost && !isReplaced(context, member, atMs - silence.silentMs, back)
    ? { ...departure, awayMs: nowMs - atMs }
    : departure;
}

/** One from before a change of strategy can have lacked the plug-in. */
const profileOf = ({ timeline, profile }: Context, member: MemberLifetime): Profile | undefined =>
  (member.strategy === timeline.members.strategy ? undefined : profileUnderStrategy(member)) ?? profile;

/** Its own process is back, or the group has been as large as it was before. */
function isReplaced(
  { timeline: { members, description } }: Context,
  member: MemberLifetime,
  stoppedMs: number,
  back: MemberLifetime | undefined,
): boolean {
  const [size, leftMs = Infinity] = [members.countAt(Math.max(member.knownFromMs, stoppedMs)), member.leftMs];
  const timesMs = [
    leftMs,
    ...members.lifetimes.flatMap(({ knownFromMs }) => (knownFromMs > leftMs ? knownFromMs : [])),
  ];
  const isOneOfMany = members.lifetimes.some(
    (each) =>
      each !== member &&
      processOf(each) === processOf(member) &&
      each.knownFromMs <= stoppedMs &&
      (each.leftMs ?? Infinity) >= stoppedMs,
  );
  // The history has a classic member's join only once the rebalance has ended.
  return (
    description.members.length >= size ||
    (back !== undefined && !isOneOfMany) ||
    timesMs.some((atMs) => members.countAt(atMs) >= size)
  );
}

/** The oldest of its commits that stood still when it left, and still does. */
function stuckAtOf(own: Wait[], atMs: number, nowMs: number): Departure['stuckAt'] {
  const stuck = own.filter(
    (each) =>
      each.isOverdue &&
      each.hasRealRecords &&
      nowMs - each.stillMs < atMs &&
      (own.every(({ partition }) => (partition.workedMs ?? -Infinity) <= nowMs - each.stillMs + THRESHOLDS.blurMs) ||
        isPassedOver(each, own, nowMs)),
  );
  const { partition } = stuck.length > 0 ? topOf(stuck, ({ ageMs }) => ageMs) : {};
  return partition && placeOf(partition, partition.position);
}

/** Since when records waited on this partition at that time. Undefined if none did, or it has no commit. */
function owedSinceMs(partition: PartitionTimeline, atMs: number): number | undefined {
  const { commits, ends } = partition;
  const commit = commits.at(atMs);
  if (commit === undefined) return undefined;
  const first = commit === commits.latest ? partition.firstWaiting : Math.floor(commit) + 1;
  return first !== undefined && first < ends.at(atMs) ? (ends.writtenAt(first) ?? -Infinity) : undefined;
}

function silenceOf({ timeline }: Context, member: MemberLifetime, atMs: number, usualMs: number | undefined): Silence {
  const { partitions, assignedMs } = member;
  // A commit that the same poll saw can be the next owner's.
  const ownMs = timeline.resolutionMs > 0 ? atMs - 1 : atMs;
  const owedMs = leastOf(partitions, (each) => owedSinceMs(each, ownMs));
  const lastCommitMs = mostOf(partitions, ({ finished }) => finished.lastChangeMs(ownMs)) ?? -Infinity;
  const isUncommitted =
    owedMs === undefined &&
    lastCommitMs === -Infinity &&
    partitions.some(
      // One that has a commit now can have had one before the window, so only records of the window surely waited.
      ({ commits, ends, start }) =>
        commits.at(atMs) === undefined &&
        ends.at(atMs) > (commits.latest === undefined ? start : ends.at(timeline.fromMs)),
    );
  // A commit that has left the window has still stood since its own time.
  const standsMs = mostOf(partitions, ({ finished: { knownFromMs = Infinity } }) =>
    knownFromMs <= ownMs ? knownFromMs : undefined,
  );
  const quietMs = atMs - Math.max(assignedMs, lastCommitMs, standsMs ?? -Infinity);
  const silentMs = isUncommitted ? quietMs : Math.max(0, Math.min(quietMs, atMs - (owedMs ?? atMs)));
  return { silentMs, quietMs, hasCommitted: lastCommitMs > member.knownFromMs, isUncommitted, usualMs };
}

/** Undefined where neither the history nor the settings have them. */
function limitsOf(
  { settings, timeline }: Context,
  member: MemberLifetime,
  profile: Profile | undefined,
): { pollMs: number; sessionMs: number } | undefined {
  const knows = (key: 'max.poll.interval.ms' | typeof SESSION): boolean =>
    settings !== undefined && !settings.unknown.has(key);
  const ownPollMs = settings && knows('max.poll.interval.ms') ? pollIntervalOf(settings) : undefined;
  const pollMs = profile?.workLimit?.isNotSent
    ? (ownPollMs ?? profile.settings['max.poll.interval.ms']?.default)
    : (member.rebalanceTimeoutMs ?? ownPollMs);
  const sessionMs =
    member.sessionTimeoutMs ??
    (settings && knows(SESSION) ? timeoutsOf(settings).sessionMs : undefined) ??
    (timeline.description.type === 'classic' ? undefined : BROKERS_SESSION_MS);
  return pollMs === undefined || sessionMs === undefined ? undefined : { pollMs, sessionMs };
}

function whyOf(context: Context, member: MemberLifetime, profile: Profile | undefined, silence: Silence): Why {
  const { resolutionMs } = context.timeline;
  const { silentMs, quietMs, hasCommitted, isUncommitted, usualMs } = silence;
  const { pollMs = Infinity, sessionMs = Infinity } = limitsOf(context, member, profile) ?? {};
  if (silentMs < Math.min(CLOSING_MS, sessionMs / 2, pollMs / 2))
    return { cause: hasCommitted && quietMs < CLOSING_MS + resolutionMs ? 'member-left' : 'unknown' };
  if (sessionMs === Infinity) {
    const isSilent =
      !isUncommitted && silentMs > CLOSING_MS + resolutionMs + 2 * (resolutionMs + (usualMs ?? Infinity));
    // Without its timeouts, a member that was stopped while it hung looks the same.
    return isSilent ? { cause: 'removed', orCause: 'member-left' } : { cause: 'unknown' };
  }
  // The history shows a classic member's leave only once the others have rejoined, which can take them as long again.
  const reaches = (limitMs: number): boolean =>
    silentMs >= limitMs / 2 &&
    quietMs >= limitMs - Math.min(THRESHOLDS.blurMs, limitMs / 3) - resolutionMs &&
    silentMs <= (isUncommitted ? 1.1 * limitMs : 2 * limitMs + (usualMs ?? 0)) + THRESHOLDS.blurMs + resolutionMs;
  // Where commits are usually further apart than the poll interval, the members poll in between, so silence shows no slow work.
  const isPoll = profile?.workLimit?.key !== SESSION && (usualMs ?? 0) <= pollMs && reaches(pollMs);
  const isSession = reaches(sessionMs);
  // A member that was committing worked on for up to its usual wait after the last commit.
  const fitsCrash = hasCommitted && silentMs <= sessionMs + (usualMs ?? 0) + THRESHOLDS.blurMs;
  if (isPoll && isSession && (fitsCrash || (!profile && pollMs === sessionMs))) return { cause: 'removed' };
  if (isPoll && (!isSession || Math.abs(silentMs - pollMs) <= Math.abs(silentMs - sessionMs)))
    return profile && !profile.workLimit
      ? { cause: 'rebalance-timeout' }
      : { cause: 'slow-work', limit: { name: 'max.poll.interval.ms', ms: pollMs } };
  if (!isSession) return { cause: 'unknown' };
  // A member that does not commit when it closes would have been silent for as long.
  const orCause = silentMs <= 1.2 * (usualMs ?? 0) ? 'member-left' : isPoll ? 'slow-work' : undefined;
  return { cause: 'session-timeout', orCause, limit: { name: 'the session timeout', ms: sessionMs } };
}
