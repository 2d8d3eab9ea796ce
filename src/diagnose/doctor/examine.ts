import { hasTrait } from '../../advice/codes.ts';
import type { Problem } from '../../advice/finding.ts';
import { leastOf } from '../../algorithms/aggregates.ts';
import type { Snapshot } from '../../group/snapshot.ts';
import { statusOf } from '../catalogue/catalogue.ts';
import { type Observation, STATUSES, type Status, WHOLE_GROUP } from '../catalogue/observation.ts';
import type { Departure } from '../members/departure.ts';
import { judgeMembers } from '../members/rules.ts';
import { problemsOfGroup } from '../snapshot/inspect.ts';
import { THRESHOLDS } from '../thresholds.ts';
import type { GroupTimeline } from '../timeline/group-timeline.ts';
import { membershipOf } from './causes/departures.ts';
import { explainLateness, undecidedIn } from './causes/lateness.ts';
import { abandonedGroup, isAtWork, noMembers, rebalanceUnderWay, sharedGroupId } from './causes/members.ts';
import { overloadIn } from './causes/overload.ts';
import { paceIn, whileBehind } from './causes/pace.ts';
import { type Context, contextOf, type UserInput } from './context.ts';
import { recordsLost, retentionRisk } from './harm/loss.ts';
import { OFFSET_RULES } from './harm/offsets.ts';
import { type Progress, progressIn } from './harm/progress.ts';
import { type Waits, waitsIn } from './harm/waits.ts';
import { snapshotOf } from './snapshot-of.ts';

/** What a timeline shows. */
export interface Examination {
  status: Status;
  observations: Observation[];
  /** On the assignment. */
  remarks: Problem[];
  /** Absent if the group was never seen. */
  seen?: { context: Context; waits: Waits; snapshot: Snapshot; departures: Departure[]; ratesFromMs: number };
  /** Of a member that never ran out of records. */
  recordMs?: number | undefined;
  /** A member loses ground because of its keys. */
  isKeyBound?: boolean;
}

const LEAST_RATE_SPAN_MS = 15_000;

export function examine(timeline: GroupTimeline, known: UserInput): Examination {
  const { fault, polls } = timeline;
  // A watch whose last polls failed is judged by those before, unless most of it is missing.
  if (polls === 0 || (fault && (polls === 1 || fault.atMs - timeline.nowMs > (known.staleAfterMs ?? -Infinity)))) {
    const failure = fault?.message ?? 'the cluster did not answer.';
    return { status: 'unknown', observations: [{ ...WHOLE_GROUP, code: 'not-seen', failure }], remarks: [] };
  }
  const context = contextOf(timeline, known);
  const waits = waitsIn(context);
  const progress = progressIn(context, waits);
  const membership = membershipOf(context, waits);

  const pace = paceIn(context, progress);
  const ratesFromMs = ratesFrom(context, progress);
  const snapshot = snapshotOf(timeline, context.partitions, ratesFromMs);
  const lost = recordsLost(context);
  const abandoned = abandonedGroup(context, waits, lost.length > 0);
  const ofMembers = abandoned ? [] : judgeMembers(membership);
  const explained = abandoned
    ? [abandoned]
    : explainLateness(progress, {
        ...context,
        ofMembers,
        overload: (scope) => overloadIn(context, scope, progress, snapshot, pace),
      });

  const observations = [
    ...explained,
    explained.every((each) => ['ok', 'unknown'].includes(statusOf(each)))
      ? withoutHarm(context, waits, progress)
      : undefined,
    sharedGroupId(
      context,
      ofMembers.some((each) => statusOf(each) === 'rebalancing'),
    ),
    ...lost,
    lost.some((each) => statusOf(each) !== 'ok') ? undefined : retentionRisk(context, progress),
    ...OFFSET_RULES.map((rule) => rule(context, waits)),
  ].flatMap((each) => each ?? []);
  const remarks = remarksOn(snapshot, observations);

  const statuses = new Set([
    ...observations.map(statusOf),
    remarks.some((each) => hasTrait(each, 'unread')) && 'unknown',
    progress.some(({ state }) => state === 'catching-up') && 'catching-up',
  ]);
  // Records that are lost do not make a group that nobody runs fall behind.
  if (statuses.has('empty')) statuses.delete('falling-behind');
  return {
    status: STATUSES.find((each) => statuses.has(each)) ?? 'ok',
    observations,
    remarks,
    seen: { context, waits, snapshot, departures: membership.departures, ratesFromMs },
    recordMs: pace.recordMs,
    isKeyBound: pace.keyBound.size > 0,
  };
}

/** What stands in the way of an all-clear where no record is late. */
function withoutHarm(context: Context, waits: Waits, progress: Progress[]): Observation | undefined {
  const undecided = undecidedIn(context, progress);
  if (context.hasMembers) return rebalanceUnderWay(context) ?? undecided;
  return !undecided && isAtWork(context, waits) ? undefined : noMembers(context);
}

/** In a group that is in trouble or has only just begun, the rates of the time before would mislead. */
function ratesFrom({ timeline, nowMs, partitions }: Context, progress: Progress[]): number {
  const firstCommitMs = leastOf(partitions, ({ commits }) => commits.knownFromMs) ?? -Infinity;
  const growingMs = leastOf(progress, (each) => (each.state === 'growing' ? whileBehind(each)[0]?.atMs : undefined));
  const stoppedMs = leastOf(progress, ({ state, harmed }) =>
    state === 'silent' ? nowMs - harmed[0].stillMs : undefined,
  );
  return Math.max(
    timeline.fromMs,
    nowMs - THRESHOLDS.growthErrorMs,
    growingMs ?? Math.min(Math.max(stoppedMs ?? -Infinity, firstCommitMs), nowMs - LEAST_RATE_SPAN_MS),
  );
}

/** What a snapshot of the assignment shows. By itself that is no harm. */
function remarksOn(snapshot: Snapshot, observations: Observation[]): Problem[] {
  const isTroubled = observations.some((each) => each.late && each.late.severity !== 'info');
  const isShown = (problem: Problem): boolean =>
    !hasTrait(problem, 'needs-timeline') && !(isTroubled && hasTrait(problem, 'balance', 'side-effect'));
  return problemsOfGroup(snapshot)
    .filter(isShown)
    .map((problem) => (hasTrait(problem, 'unread') ? problem : { ...problem, severity: 'info' }));
}

/** How much longer a watch could take to settle the verdict. Undefined if it is settled. */
export function waitOf({ observations }: Examination): number | undefined {
  return leastOf(observations, (each) => {
    if (each.code === 'stalled') return each.causes[0] === 'first-batch' ? THRESHOLDS.slackMs : undefined;
    return each.code === 'window-too-short' ? each.waitMs : undefined;
  });
}
