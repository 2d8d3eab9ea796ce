// Why records are late. A cause chooses the code, the words and the fix, and never the severity.

import { gravestFirst } from '../../../advice/finding.ts';
import { leastOf, mostOf, sumOf, topOf } from '../../../algorithms/aggregates.ts';
import { groupBy } from '../../../algorithms/group-by.ts';
import { isRetryTopic } from '../../../profiles/frameworks.ts';
import { type Lateness, type Observation, placeOf, type Scope, type StallCause } from '../../catalogue/observation.ts';
import { THRESHOLDS } from '../../thresholds.ts';
import type { Context } from '../context.ts';
import type { Progress } from '../harm/progress.ts';
import { onTimeMs, transactionOn, worksAround } from '../harm/waits.ts';
import { noMembers } from './members.ts';
import { commitsWholeFetches } from './overload.ts';
import { ratesOf, whileBehind } from './pace.ts';

interface Evidence extends Context {
  /** What the rules for departures and rebalances have found. */
  ofMembers: Observation[];
  /** Why lag grows. */
  overload(scope: Scope): Observation;
}

interface Cause {
  /** Harms with the same answer are one finding. An observation explains them as it is. */
  fits(progress: Progress, evidence: Evidence): Observation | boolean | undefined;
  observe?(scope: Scope, worst: Progress, evidence: Evidence): Observation;
}

const isStanding = ({ state }: Progress): boolean => state === 'silent' || state === 'stuck';

/** The first that fits explains a harm. */
const CAUSES: Cause[] = [
  {
    fits: (progress) => isStanding(progress) && progress.harmed[0].partition.isHeldBack,
    observe: (scope, { harmed: [{ partition }] }) => ({
      ...scope,
      code: 'open-transaction',
      place: placeOf(partition, partition.lastStable),
      transaction: transactionOn(partition),
    }),
  },
  {
    fits: (progress, { hasMembers, nowMs }) =>
      hasMembers && isStanding(progress) && worksAround(progress.harmed[0], nowMs),
    observe: (scope, { harmed: [{ partition, deadlineMs }] }, { nowMs }) => ({
      ...scope,
      code: 'stuck-key',
      offsets: partition.metadata?.progress?.unfinished.filter(
        (each) => (partition.ageOf(each, nowMs) ?? Infinity) > deadlineMs,
      ),
    }),
  },
  { fits: (progress, { ofMembers, nowMs }) => ofMembers.find((each) => explains(each, progress, nowMs)) },
  {
    fits: (progress, { timeline, nowMs }) =>
      progress.state === 'silent' && nowMs - (timeline.unsettledSinceMs ?? nowMs) >= THRESHOLDS.slackMs,
    observe: (scope) => ({ ...scope, members: [], code: 'held-up-rebalance', isLoop: false, isOver: false }),
  },
  {
    fits: (progress, { hasMembers }) => isStanding(progress) && !hasMembers,
    observe: (scope, _, evidence) => {
      const seen = noMembers(evidence);
      return { ...scope, ...seen, fromMs: seen.consumers ? seen.fromMs : scope.fromMs };
    },
  },
  {
    fits: (progress, { timeline: { description } }) =>
      isStanding(progress) && !progress.member && description.settled && description.type !== 'share',
    observe: (scope) => ({ ...scope, code: 'unowned-partitions' }),
  },
  {
    fits: isStanding,
    observe: (scope, worst, context) => ({
      ...scope,
      code: 'stalled',
      causes: stallCausesOf(worst, context),
      isLoop: false,
    }),
  },
  { fits: ({ state }) => state === 'growing', observe: (scope, _, { overload }) => overload(scope) },
  {
    fits: () => true,
    observe: (scope, worst, context) => ({
      ...scope,
      ...ratesOf(context, worst),
      code: 'steady-lag',
      isLevel: worst.trend.course !== undefined,
      isRetryTopic: isRetryTopic(worst.harmed[0].partition.topic),
    }),
  },
];

/** Members that held these partitions keep going, or the last has gone and nothing was read since. */
function explains(seen: Observation, progress: Progress, nowMs: number): boolean {
  if (seen.code === 'rebalance-storm') return progress.state !== 'steady';
  if (!progress.harmed.some(({ partition }) => seen.partitions?.includes(partition))) return false;
  if (seen.code === 'never-rejoined') return !progress.member;
  if (seen.code === 'stalled') return isStanding(progress);
  if (!('isLoop' in seen) || seen.isOver) return false;
  const hasStoodLonger = nowMs - progress.harmed[0].stillMs < (seen.fromMs ?? 0) - THRESHOLDS.caughtUpMs;
  return seen.isLoop || (isStanding(progress) && !hasStoodLonger && !seen.departures?.at(-1)?.isRecovered);
}

function stallCausesOf({ member, state, harmed, mayBeInBatch }: Progress, context: Context): StallCause[] {
  const { profile, nowMs } = context;
  const [{ partition, stillMs, deadlineMs, hasHabit, hasRealRecords, usualMs }] = harmed;
  const { workLimit, repeatsCommitsInPoll } = profile ?? {};
  // A client with a poll interval has one poll loop, and leaves the group if a handler holds that up.
  const hasPollLoop = workLimit?.key === 'max.poll.interval.ms' && !profile?.hasHeartbeatCall && !workLimit.isNotSent;
  const heldMs = Math.min(stillMs, nowMs - (partition.assignedMs ?? nowMs));
  const isPolling =
    (hasPollLoop && (state === 'stuck' || heldMs > (member?.rebalanceTimeoutMs ?? Infinity) + THRESHOLDS.slackMs)) ||
    (repeatsCommitsInPoll &&
      partition.commits.repeats > 0 &&
      nowMs - (partition.commits.lastCommitMs ?? 0) < onTimeMs(context, usualMs));
  const isSilent = state === 'silent';
  const isOneRecord = harmed.every((each) => each.partition.lag === 1);
  const fits: Record<StallCause, boolean | undefined> = {
    restarts: false,
    'first-batch': heldMs < Math.min(deadlineMs, stillMs - THRESHOLDS.slackMs) && member?.joinedMs !== undefined,
    'off-by-one': isOneRecord,
    'whole-fetch': isSilent && !isOneRecord && commitsWholeFetches(context),
    batch: isSilent && !isOneRecord && mayBeInBatch && !isPolling && !commitsWholeFetches(context),
    turn: !isSilent && mayBeInBatch,
    hang: !isPolling,
    retries: true,
    pause: true,
    'rare-commits': !hasHabit,
    aborted: !hasRealRecords,
  };
  return (Object.keys(fits) as StallCause[]).filter((cause) => fits[cause]);
}

/** When the harm began. */
function onsetOf(progress: Progress, nowMs: number): number {
  const { partition, ageMs } = progress.harmed[0];
  const { caughtUpMs = nowMs, fromMs = nowMs, unendedMs } = partition.habit ?? {};
  if (isStanding(progress))
    return Math.min(nowMs - ageMs, unendedMs !== undefined && caughtUpMs > fromMs ? caughtUpMs : nowMs);
  const [behind, { readings, noise }] = [whileBehind(progress), progress.trend];
  const lowest = leastOf(behind, ({ lag }) => lag) ?? 0;
  const onset =
    behind.length < readings.length
      ? readings.at(-behind.length - 1)
      : behind.findLast(({ lag }) => lag <= lowest + noise);
  return onset === readings[0] && caughtUpMs > fromMs ? Math.min(caughtUpMs, onset.atMs) : (onset?.atMs ?? nowMs);
}

/** One observation for each cause of harm, together with those about members that explain none. */
export function explainLateness(all: Progress[], evidence: Evidence): Observation[] {
  const { nowMs, ofMembers } = evidence;
  const harms = all.filter(({ state, severity }) => severity !== 'info' || state === 'steady');
  const byCause = groupBy(harms, (progress) => {
    for (const cause of CAUSES) {
      const answer = cause.fits(progress, evidence);
      if (answer) return answer === true ? cause : answer;
    }
    return undefined;
  });
  const explained = [...byCause].flatMap(([cause, some]): Observation | [] => {
    const [worst] = gravestFirst(some.toSorted((left, right) => right.harmed[0].ageMs - left.harmed[0].ageMs));
    const harmed = [worst, ...some.filter((each) => each !== worst)].flatMap((each) => each.harmed);
    const [{ partition, ageMs, stillMs, usualMs, deadlineMs }] = harmed;
    const lag = sumOf(harmed, (each) => each.partition.lag);
    const late: Lateness = { severity: worst.severity, ageMs, lag, stillMs, usualMs, deadlineMs };
    const scope: Scope = {
      members: [...new Set(some.flatMap(({ member }) => member ?? []))],
      fromMs: leastOf(some, (each) => onsetOf(each, nowMs)),
      toMs: nowMs,
      partitions: harmed.map((each) => each.partition),
      place: isStanding(worst) || worst.state === 'steady' ? placeOf(partition, partition.position) : undefined,
    };
    if (cause && 'code' in cause) {
      const fromMs = leastOf([scope, cause], (each) => each.fromMs);
      return { ...cause, fromMs, toMs: nowMs, place: cause.place ?? scope.place, late };
    }
    const seen = cause?.observe?.(scope, worst, evidence);
    return seen ? { ...seen, late } : [];
  });
  return [...explained, ...ofMembers.filter((each) => !byCause.has(each))];
}

/** Why the group cannot be judged yet, for the partitions that would be settled first. */
export function undecidedIn({ nowMs }: Context, all: Progress[]): Observation | undefined {
  const undecided = all.flatMap(({ state, member, harmed, trend }): Observation<'window-too-short'> | [] => {
    if (state !== 'undecided') return [];
    const [{ stillMs, deadlineMs, isOverdue, hasHabit, isDated }] = harmed;
    const dueMs = isDated && isOverdue && (hasHabit || stillMs > THRESHOLDS.caughtUpMs) ? deadlineMs - stillMs : 0;
    const waitMs = Math.max(
      dueMs,
      THRESHOLDS.slackMs,
      isOverdue ? 0 : 2 * (mostOf(harmed, (each) => each.usualMs) ?? 0),
    );
    const why = isOverdue || trend.readings.length === 0 ? 'no-commit' : 'no-trend';
    return {
      members: member ? [member] : [],
      fromMs: nowMs - stillMs,
      toMs: nowMs,
      code: 'window-too-short',
      why,
      waitMs,
    };
  });
  return undecided.length > 0 ? topOf(undecided, ({ waitMs }) => -waitMs) : undefined;
}
