// How long each partition's oldest record has waited, against that partition's deadline.

import { mostOf, topOf } from '../../../algorithms/aggregates.ts';
import { groupBy } from '../../../algorithms/group-by.ts';
import { isRetryTopic } from '../../../profiles/frameworks.ts';
import { THRESHOLDS } from '../../thresholds.ts';
import type { OpenTransaction } from '../../timeline/events.ts';
import type { GroupTimeline } from '../../timeline/group-timeline.ts';
import type { Habit } from '../../timeline/habit.ts';
import type { PartitionTimeline } from '../../timeline/partition-timeline.ts';
import { type Context, contextOf } from '../context.ts';

export interface Wait {
  partition: PartitionTimeline;
  /** Of the oldest waiting record. Zero if none waits. */
  ageMs: number;
  /** How long that record could have been committed, as far as was seen, and was not. */
  stillMs: number;
  /** Otherwise those two are only the least that they can be, until the polls have seen some traffic. */
  isDated: boolean;

  usualMs: number | undefined;
  hasHabit: boolean;
  deadlineMs: number;
  isLate: boolean;
  /** Enough is known to call its lateness an error. */
  isSure: boolean;
  /** A commit takes longer than usual. */
  isOverdue: boolean;
  /** What waits at the end of a quiet partition may be aborted records, which no consumer commits. */
  hasRealRecords: boolean;
}

/** Those of the partitions whose lag is known. */
export type Waits = ReadonlyMap<PartitionTimeline, Wait>;

const isHabit = (habit: Habit | undefined): boolean => habit !== undefined && habit.waits >= THRESHOLDS.habitWaits;
const plusUsual = (ms: number, usualMs = 0): number => ms + THRESHOLDS.usualWaits * usualMs;

export const transactionOn = ({
  isHeldBack,
  transaction,
  lastStable,
}: PartitionTimeline): OpenTransaction | undefined =>
  isHeldBack && transaction?.firstOffset === lastStable ? transaction : undefined;

/** The longest wait that is on time. */
export const onTimeMs = ({ timeline }: Context, usualMs: number | undefined): number =>
  plusUsual(THRESHOLDS.slackMs + timeline.resolutionMs, usualMs);

/** The deadline that the user has set, as a limit or by a schedule. */
export const givenDeadlineMs = ({ maxLagMs, runsEveryMs }: Context): number | undefined =>
  maxLagMs ?? (runsEveryMs && THRESHOLDS.graceMs + (1 + THRESHOLDS.runShare) * runsEveryMs);

export function waitsIn(context: Context): Waits {
  const waits = new Map<PartitionTimeline, Wait>();
  const rateOf = ({ ends }: PartitionTimeline): number => ends.rate(context.timeline.fromMs, context.nowMs) ?? 0;
  for (const partitions of groupBy(context.partitions, ({ topic }) => topic).values()) {
    const known = partitions.filter(({ habit }) => isHabit(habit));
    const quietest =
      known.length > 0 && known.length < partitions.length ? topOf(known, (each) => -rateOf(each)) : undefined;
    for (const partition of partitions) {
      // Some sinks commit after a number of records, so a far busier partition tells nothing of this one.
      const borrows = quietest && !isHabit(partition.habit) && rateOf(quietest) <= 2 * rateOf(partition);
      if (partition.lag !== undefined)
        waits.set(partition, waitOn(context, partition, (borrows ? quietest : partition).habit));
    }
  }
  return waits;
}

function waitOn(context: Context, partition: PartitionTimeline, habit: Habit | undefined): Wait {
  const { nowMs, runsEveryMs, hasMembers, timeline } = context;
  const givenMs = givenDeadlineMs(context);
  const { commits, ends, isHeldBack, heldBackMs = -Infinity } = partition;
  const knownMs = partition.ageMs(nowMs);
  const ageMs = knownMs ?? nowMs - (partition.waitingSinceMs ?? nowMs);
  const stillMs = Math.min(
    ageMs,
    nowMs - Math.max(commits.unchangedSinceMs ?? nowMs, isHeldBack ? -Infinity : heldBackMs),
  );

  const intervalMs =
    runsEveryMs ?? commitIntervalIn(context) ?? (isHabit(habit) ? undefined : brokenPaceOf(partition, ageMs, nowMs));
  const isPause = isInPause(context, stillMs);
  const usualMs = mostOf([isPause ? habit?.pauseMs : habit?.usualMs, intervalMs], (ms) => ms);
  // A group that the user names is meant to run. One in which no member was seen can have consumers that never join.
  const isMissed = Boolean(context.isNamed) && !hasMembers && timeline.members.lifetimes.length > 0;
  const isDead = Boolean(context.isNamed) && !hasMembers && context.hasHistory && !partition.commits.last;
  const hasHabit =
    isMissed ||
    intervalMs !== undefined ||
    (isHabit(habit) && (!isPause || (habit?.coveredMs ?? 0) >= THRESHOLDS.leastRunMs));

  const deadlineMs =
    givenMs ??
    Math.max(dueMsOf(partition, hasHabit), plusUsual(isMissed ? THRESHOLDS.slackMs : THRESHOLDS.graceMs, usualMs));

  const unendedMs = partition.habit?.unendedMs;
  const sureMs = Math.min(THRESHOLDS.errorWithoutHabitMs, plusUsual(THRESHOLDS.graceMs, unendedMs ?? Infinity));
  // Some sinks commit after a number of records, so their wait grows without limit as the traffic falls.
  const mayAwaitMore =
    hasMembers &&
    (usualMs ?? 0) > THRESHOLDS.caughtUpMs &&
    (partition.lag ?? 0) < THRESHOLDS.countedWaits * (habit?.recordsPerWait ?? 0);
  const { isFirst = false, timeoutMs = 0 } = transactionOn(partition) ?? {};
  const hasRealRecords = partition.isRecordSeen || (ends.rate(nowMs - ageMs / 2, nowMs) ?? 0) > 0;
  return {
    partition,
    ageMs,
    stillMs,
    usualMs,
    hasHabit,
    deadlineMs,
    isLate: ageMs > deadlineMs,
    isSure:
      givenMs !== undefined ||
      ((hasHabit || isDead || ageMs >= sureMs) && !mayAwaitMore && !(isFirst && ageMs < timeoutMs)),
    isOverdue:
      (knownMs === undefined ? nowMs - (commits.unchangedSinceMs ?? nowMs) : stillMs) > onTimeMs(context, usualMs),
    isDated: knownMs !== undefined,
    hasRealRecords,
  };
}

/** Whether the members are away, or were for most of the time in which the commit has stood still. */
function isInPause({ timeline: { members, fromMs }, nowMs, hasMembers }: Context, stillMs: number): boolean {
  const sinceMs = nowMs - stillMs;
  // No job's pause begins with members that leave records waiting.
  if (stillMs > THRESHOLDS.graceMs && sinceMs >= fromMs && members.countAt(sinceMs + THRESHOLDS.graceMs) > 0)
    return false;
  return !hasMembers || (stillMs > THRESHOLDS.slackMs && members.countAt(nowMs - stillMs / 2) === 0);
}

/** Records are not late before they are due, nor before their transaction has ended. */
function dueMsOf(partition: PartitionTimeline, hasHabit: boolean): number {
  const { isFirst, isAlone, timeoutMs = 0 } = transactionOn(partition) ?? {};
  // Flink makes a new producer for each transaction, so a first one is not always the first that the group waits for.
  if (hasHabit) return isFirst && isAlone && !partition.hasAwaitedTransaction ? timeoutMs : 0;
  return Math.max(
    timeoutMs,
    isRetryTopic(partition.topic) ? THRESHOLDS.errorWithoutHabitMs : THRESHOLDS.deadlineWithoutHabitMs,
  );
}

/**
 * The time between the last commits of a member that has not caught up yet, once it has fallen silent for far longer. One that
 * delays its records on purpose falls silent too, but its records get no older than those before.
 */
function brokenPaceOf(partition: PartitionTimeline, ageMs: number, nowMs: number): number | undefined {
  const silentMs = nowMs - (mostOf(partition.owner?.partitions ?? [partition], ({ workedMs }) => workedMs) ?? nowMs);
  if (silentMs <= THRESHOLDS.graceMs) return undefined;
  const last = partition.commits.since(-Infinity).slice(-THRESHOLDS.habitWaits);
  if (last.length < THRESHOLDS.habitWaits) return undefined;
  const [paceMs, { atMs, offset }] = [Math.max(...last.map(({ gapMs }) => gapMs)), last[last.length - 1]];
  const olderByMs = ageMs - (partition.ageOf(offset - 1, atMs) ?? Infinity);
  return Math.min(silentMs, olderByMs) > plusUsual(THRESHOLDS.graceMs, paceMs) ? paceMs : undefined;
}

/** Records are late, or wait long by a habit that has not recurred yet. */
export function looksLate(timeline: GroupTimeline): boolean {
  // Each poll asks this of every group, and without the user's input no deadline is shorter than the grace.
  if (timeline.partitions.every((each) => (each.ageMs(timeline.nowMs) ?? Infinity) <= THRESHOLDS.graceMs)) return false;
  return [...waitsIn(contextOf(timeline, {})).values()].some(
    ({ partition: { habit }, ageMs, isLate }) => isLate || (ageMs > THRESHOLDS.graceMs && !habit?.isConfirmed),
  );
}

function commitIntervalIn({ settings }: Context): number | undefined {
  if (!settings?.values['enable.auto.commit']) return undefined;
  const isKnown = !settings.unknown.has('enable.auto.commit') && !settings.unknown.has('auto.commit.interval.ms');
  return isKnown ? settings.values['auto.commit.interval.ms'] : undefined;
}

/**
 * A member that is behind takes its partitions in turn, in the order in which it fetched them. So one was passed over only
 * if the others have moved on to far newer records.
 */
export function isPassedOver({ stillMs }: Wait, others: Wait[], nowMs: number): boolean {
  const moving = others.filter(
    ({ partition: { commits } }) => (commits.lastChangeMs(nowMs) ?? -Infinity) > nowMs - stillMs,
  );
  return (
    moving.length > 0 && moving.every(({ ageMs, isOverdue }) => isOverdue || THRESHOLDS.passedOver * ageMs < stillMs)
  );
}

/** Later records of the partition are being finished: by its own list, or else by metadata that keeps changing. */
export function worksAround({ partition, deadlineMs }: Wait, nowMs: number): boolean {
  const progress = partition.metadata?.progress;
  if (!progress) return nowMs - (partition.metadataChangedMs ?? -Infinity) < deadlineMs;
  const hasFinishedLater = progress.end - progress.offset > progress.unfinished.length;
  return (
    hasFinishedLater &&
    (nowMs - (partition.workedMs ?? -Infinity) < deadlineMs ||
      (partition.ageOf(progress.end + 1, nowMs) ?? 0) < deadlineMs)
  );
}
