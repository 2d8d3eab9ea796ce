import { utilisationOf } from '../../../advice/utilisation.ts';
import { sumOf, topOf } from '../../../algorithms/aggregates.ts';
import { indexGroup } from '../../../group/index-group.ts';
import type { Snapshot } from '../../../group/snapshot.ts';
import { type Concurrency, concurrencyOf, hasProcessing, ONE_AT_A_TIME } from '../../../profiles/concurrency.ts';
import { demandsOf, overloadOf, type PartitionWork, topicOf } from '../../balance/work.ts';
import type { MemberRates, Observation, Scope } from '../../catalogue/observation.ts';
import { THRESHOLDS } from '../../thresholds.ts';
import type { PartitionTimeline } from '../../timeline/partition-timeline.ts';
import { type Context, inRateOf } from '../context.ts';
import { skipsIn } from '../harm/loss.ts';
import type { Progress } from '../harm/progress.ts';
import type { Reading } from '../harm/trend.ts';

/** A peer shows that a member is slow if it keeps up with this much more than the member handles. */
const QUICKER = 1.2;
/** Traffic that differs by more between partitions needs a strategy that weighs it. */
const SKEWED = 1.5;

/** How far a partition was handled at each time: its commits, less what resets have skipped. */
export function handledOn(context: Context, partition: PartitionTimeline): (atMs: number) => number | undefined {
  const { finished, ends } = partition;
  const skips = skipsIn(context, partition);
  return (atMs) => {
    const offset = finished.at(atMs);
    if (offset === undefined || (finished.latest ?? 0) > (ends.latest ?? Infinity)) return undefined;
    return offset - sumOf(skips, (skip) => (skip.atMs <= atMs ? skip.records : 0));
  };
}

/** The last commits after which records were still waiting. */
export function whileBehind({ trend: { readings, noise } }: Progress): Reading[] {
  return readings.slice(readings.findLastIndex(({ lag }) => lag <= noise) + 1);
}

/** The rates of the last minutes. If the member was behind all that time, `outRate` is all that it can do. */
export function ratesOf(
  context: Context,
  progress: Progress,
  partitions = progress.waits.map(({ partition }) => partition),
): MemberRates {
  const { timeline, nowMs } = context;
  const behind = whileBehind(progress);
  // A rebalance changes who has how much to do.
  const fromMs = Math.max(nowMs - THRESHOLDS.growthErrorMs, timeline.members.rebalances.at(-1)?.atMs ?? -Infinity);
  const recent = behind.filter(({ atMs }) => atMs > fromMs);
  const [first, ...later] = recent.length > 1 ? recent : behind.slice(-3);
  const last = later.at(-1);
  const handledUpTo = (atMs: number): number =>
    sumOf(partitions, (each) => handledOn(context, each)(atMs) ?? each.finished.first);
  return {
    member: progress.member,
    inRate: inRateOf(partitions, first?.atMs ?? Math.min(fromMs, nowMs - THRESHOLDS.caughtUpMs), nowMs),
    outRate:
      last && Math.max(0, (1000 * (handledUpTo(last.atMs) - handledUpTo(first.atMs))) / (last.atMs - first.atMs)),
  };
}

/** How the members work, as far as that is known. */
export interface Pace {
  concurrency: Concurrency;
  /** The records a second of one handler. Where the members' concurrency is not known, each counts as one handler. */
  speed: number | undefined;
  /** The time of one record, measured on members that never ran out of records. */
  recordMs: number | undefined;
}

/** Their commits list finished records, which only `processing` does. */
export const showsProcessing = ({ partitions }: Context): boolean =>
  partitions.some(({ metadata }) => metadata?.progress);

export function paceIn(context: Context, all: Progress[]): Pace {
  const { settings, recordMs } = context;
  const isRead = settings !== undefined && hasProcessing(settings) && !settings.unknown.has('processing.concurrency');
  const isHidden = !isRead && (showsProcessing(context) || (settings !== undefined && hasProcessing(settings)));
  const concurrency = isHidden
    ? { ...ONE_AT_A_TIME, order: 'key' as const }
    : settings
      ? concurrencyOf(settings)
      : ONE_AT_A_TIME;
  const busy = all.filter(({ state }) => state === 'growing' || state === 'catching-up');
  const speeds = busy.flatMap((each) => handlerSpeedOf(context, each, concurrency) || []);
  const measured = speeds.sort((left, right) => left - right).at(speeds.length >> 1);
  const given = recordMs && !isHidden ? 1000 / recordMs : undefined;
  // Members that do more than the given time allows have handlers that the settings do not show.
  const speed = given === undefined || (measured ?? 0) > QUICKER * given ? measured : given;
  return { concurrency, speed, recordMs: isHidden ? undefined : measured && 1000 / measured };
}

/** The speed at which this member's handlers would just have done what it has committed. */
function handlerSpeedOf(context: Context, progress: Progress, concurrency: Concurrency): number | undefined {
  if (concurrency.handlers === 1) return ratesOf(context, progress).outRate;
  const demands = progress.waits.map(({ partition }) => ({
    topic: partition.topic,
    partition: partition.partition,
    handlers: ratesOf(context, progress, [partition]).outRate ?? 0,
    keyWidth: Infinity,
  }));
  return utilisationOf(demands, concurrency);
}

/** Why members lose ground. */
export function overloadIn(
  context: Context,
  scope: Scope,
  all: Progress[],
  snapshot: Snapshot,
  { concurrency, speed }: Pace,
): Observation {
  const ratesIn = (state: Progress['state']): MemberRates[] =>
    all.filter((each) => each.state === state).map((each) => ratesOf(context, each));
  const behind = ratesIn('growing');
  const worst = topOf(behind, ({ inRate }) => inRate);
  const group = indexGroup(snapshot.group);
  const load =
    speed !== undefined && worst.member
      ? { demands: demandsOf(group, group.claims.owners, speed), concurrency }
      : undefined;
  const seen = {
    ...scope,
    ...worst,
    others: behind.length - 1,
    commitsWholeFetches: commitsWholeFetches(context),
    load,
  };
  const least = Math.max(QUICKER * (worst.outRate ?? Infinity), worst.inRate / QUICKER);
  const quicker = ratesIn('ok').find(({ inRate }) => inRate > least);
  if (quicker) return { ...seen, code: 'lag-on-one-member', quicker };

  const size = group.members.length;
  if (!group.traffic || size === 0 || !worst.member)
    return { ...seen, code: 'falling-behind', speed: undefined, recordMs: undefined, size, rates: [] };
  const overload = overloadOf(group, speed, concurrency);
  const hotPartition = ({ partition, work, share }: PartitionWork, bestRate?: number): Observation => {
    const topic = topicOf(group, partition);
    const place = { topic, partition: partition - group.topicStart[group.topicNames.indexOf(topic)] };
    return { ...seen, code: 'hot-partition', place, rate: work, share, bestRate };
  };
  if (overload.kind === 'hot-partition') return hotPartition(overload.flow);
  const { kind, best, hot, flows } = overload;
  const rates = flows.map(({ work }) => work);
  if (kind === 'falling-behind')
    return {
      ...seen,
      code: kind,
      speed: speed && speed * concurrency.handlers,
      recordMs: showsProcessing(context) ? undefined : speed && 1000 / speed,
      size,
      rates,
    };
  return hot
    ? hotPartition(hot, best)
    : { ...seen, code: kind, bestRate: best, isSkewed: rates[0] > SKEWED * rates[rates.length - 1] };
}

/** Such a client's commit interval is off by default. */
export const commitsWholeFetches = (context: Context): boolean =>
  context.profile?.play?.loop === 'fetches' &&
  !context.settings?.values['auto.commit.interval.ms'] &&
  !showsProcessing(context) &&
  !(context.settings && hasProcessing(context.settings));
