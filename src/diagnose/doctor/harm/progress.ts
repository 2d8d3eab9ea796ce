// Whether records are late, and how grave that is. Nothing here asks why.

import type { Severity } from '../../../advice/finding.ts';
import { mostOf } from '../../../algorithms/aggregates.ts';
import { groupBy } from '../../../algorithms/group-by.ts';
import { THRESHOLDS } from '../../thresholds.ts';
import type { MemberLifetime } from '../../timeline/partition-timeline.ts';
import type { Context } from '../context.ts';
import { batchMsOf } from './batch.ts';
import { type Trend, trendOf } from './trend.ts';
import { isPassedOver, onTimeMs, type Wait, type Waits, worksAround } from './waits.ts';

/** Some partitions of one owner, which are judged together since a member that is behind takes them in turn. */
export interface Progress {
  /** Undefined for partitions without an owner, and in a share group. */
  member: MemberLifetime | undefined;
  waits: Wait[];
  /** Those that the state is about, the oldest first. */
  harmed: Wait[];
  /** `silent`: the owner commits nothing. `stuck`: it commits on its other partitions. The last three are no harm. */
  state: 'silent' | 'stuck' | 'growing' | 'steady' | 'undecided' | 'catching-up' | 'ok';
  severity: Severity;
  trend: Trend;
  /** The owner can still be working through the records that it had when it fell silent. */
  mayBeInBatch?: boolean;
}

export function progressIn(context: Context, all: Waits): Progress[] {
  const isShared = context.timeline.description.type === 'share';
  const committed = [...all.values()].filter(({ partition }) => partition.commits.latest !== undefined);
  return [...groupBy(committed, ({ partition }) => (isShared ? undefined : partition.owner))].flatMap(
    ([member, waits]) => {
      const stuck = waits.filter((each) => (each.isOverdue || isStill(each)) && isLeftBehind(context, each, waits));
      const rest = waits.filter((each) => !stuck.includes(each));
      return [
        ...(stuck.length > 0 ? [{ member, waits: stuck, ...judgeStuck(context, stuck) }] : []),
        ...(rest.length > 0 ? [{ member, waits: rest, ...judge(context, member, rest) }] : []),
      ];
    },
  );
}

type Verdict = Omit<Progress, 'member' | 'waits'>;

const isStill = ({ isLate, stillMs, deadlineMs }: Wait): boolean => isLate && stillMs >= deadlineMs;
const canBeError = ({ isSure, hasRealRecords }: Wait): boolean => isSure && hasRealRecords;
const oldestFirst = (waits: Wait[]): Wait[] => waits.toSorted((left, right) => right.ageMs - left.ageMs);

/** How long none of these partitions has had a commit that shows work. */
const silenceOn = ({ nowMs }: Context, waits: Wait[]): number =>
  nowMs - (mostOf(waits, ({ partition }) => partition.workedMs) ?? -Infinity);

/** Its owner works on later records: in other partitions, or by its commits' metadata in this one. */
function isLeftBehind(context: Context, wait: Wait, waits: Wait[]): boolean {
  const worksOn = (some: Wait[]): boolean => silenceOn(context, some) < Math.min(wait.deadlineMs, wait.stillMs / 2);
  return (
    worksAround(wait, context.nowMs) || worksOn([wait]) || (worksOn(waits) && isPassedOver(wait, waits, context.nowMs))
  );
}

/** In a turn only one partition moves. In a group that has kept up before, a turn of a whole deadline is harm too. */
function isPastItsTurn({ nowMs }: Context, { partition, stillMs }: Wait, waits: Wait[]): boolean {
  const movesThroughout = ({ partition: { commits } }: Wait): boolean =>
    [1, 0.5].every(
      (part) => (commits.lastChangeMs(nowMs - (part - 0.5) * stillMs) ?? -Infinity) > nowMs - part * stillMs,
    );
  return (partition.habit?.coveredMs ?? 0) >= THRESHOLDS.leastRunMs || waits.filter(movesThroughout).length > 1;
}

function judgeStuck(context: Context, waits: Wait[]): Verdict {
  const { nowMs } = context;
  const trend = trendOf(context, waits, waits[0].deadlineMs);
  // One whose last commit was not seen can have stood still for as long as its records have waited.
  const stuck = waits.filter((each) => isStill(each) || (each.isLate && !each.partition.commits.last));
  if (stuck.length === 0) return { state: 'undecided', severity: 'info', harmed: oldestFirst(waits), trend };
  const hasGrown = (wait: Wait): boolean => {
    const { partition, stillMs, deadlineMs } = wait;
    // Behind another client's metadata, the offset does not tell how many records wait.
    const isHidden = !partition.metadata?.progress && worksAround(wait, nowMs);
    const lateMs = stillMs - deadlineMs;
    const written = partition.ends.at(nowMs) - partition.ends.at(nowMs - lateMs);
    return (
      !isHidden &&
      // A new owner takes a backlog's partitions in turn.
      nowMs - (partition.assignedMs ?? -Infinity) >= deadlineMs &&
      lateMs >= THRESHOLDS.growthErrorMs &&
      (partition.metadata?.progress ? trend.isLasting : written > THRESHOLDS.noiseRecords)
    );
  };
  const severity = stuck.some((each) => canBeError(each) && hasGrown(each)) ? 'error' : 'warning';
  return { state: 'stuck', severity, harmed: oldestFirst(stuck), trend };
}

function judge(context: Context, member: MemberLifetime | undefined, waits: Wait[]): Verdict {
  const late = oldestFirst(waits.filter(({ isLate }) => isLate));
  // The lag of a partition that was passed over says nothing of its owner's pace.
  const read = waits.filter((each) => !(each.isOverdue && isPassedOver(each, waits, context.nowMs)));
  const trend = trendOf(context, read, late[0]?.deadlineMs);
  const { course, readings, isLasting } = trend;
  const verdict = (state: Progress['state'], severity: Severity, harmed: Wait[]): Verdict => ({
    state,
    severity,
    harmed,
    trend,
  });
  const silentMs = silenceOn(context, waits);
  const silent = late.filter((each) => isStill(each) && silentMs >= each.deadlineMs);
  const sinceMs = context.nowMs - Math.min(silentMs, silent[0]?.stillMs ?? 0);
  const mayBeInBatch =
    silent.length > 0 &&
    member !== undefined &&
    context.nowMs - sinceMs <
      batchMsOf(
        context,
        waits.map(({ partition }) => partition),
        sinceMs,
      );

  if (course === 'grows' && (silent.length === 0 || mayBeInBatch)) {
    const behind = oldestFirst(waits.filter(({ ageMs }) => ageMs > 0));
    if (behind.length > 0) return verdict('growing', isLasting && late.some(canBeError) ? 'error' : 'warning', behind);
  }
  if (silent.length > 0)
    return { ...verdict('silent', !mayBeInBatch && silent.some(canBeError) ? 'error' : 'warning', late), mayBeInBatch };
  // No commit was seen, though for less than a deadline.
  if (late.length > 0 && silentMs === Infinity) return verdict('silent', 'warning', late);
  const waitingTurn = late.filter((each) => isStill(each) && isPastItsTurn(context, each, waits));
  if (waitingTurn.length > 0) return { ...verdict('stuck', 'warning', waitingTurn), mayBeInBatch: true };

  // A backlog is waited out only while its course will soon be known.
  if (course === undefined && late.some(({ usualMs = 0 }) => usualMs > THRESHOLDS.growthErrorMs))
    return verdict('steady', 'warning', late);

  const last = readings.at(-1);
  const overdue = waits.filter((each) => each.isOverdue && silentMs > onTimeMs(context, each.usualMs));
  const waiting = oldestFirst(waits.filter(({ ageMs }) => ageMs > 0));
  if (overdue.length > 0) return verdict('undecided', 'info', oldestFirst(overdue));
  if (course === 'may-grow' && waiting.length > 0) return verdict('undecided', 'info', waiting);
  if (course === 'shrinks' && waiting.length > 0) return verdict('catching-up', 'info', late);
  // A setting, or another member's habit, is no evidence that this member commits.
  const hasCommitted = silentMs < Infinity || waits.some(({ partition }) => partition.habit?.waits);
  const isOnTime = waiting.every(
    ({ ageMs, usualMs }) => hasCommitted && usualMs !== undefined && ageMs <= onTimeMs(context, usualMs),
  );
  const isCaughtUp = late.length === 0 && last !== undefined && last.ageMs <= THRESHOLDS.caughtUpMs;
  const behind = readings.slice(readings.findLastIndex(({ ageMs }) => ageMs <= THRESHOLDS.caughtUpMs) + 1);
  const isLevel =
    course === 'level' &&
    last !== undefined &&
    behind.length > 2 &&
    last.atMs - behind[0].atMs >= THRESHOLDS.growthErrorMs;
  if (isLevel && waiting.length > 0 && last.ageMs > THRESHOLDS.graceMs)
    return verdict('steady', late.length > 0 ? 'warning' : 'info', late.length > 0 ? late : waiting);
  return verdict(isOnTime || isCaughtUp || isLevel ? 'ok' : 'undecided', 'info', waiting);
}
