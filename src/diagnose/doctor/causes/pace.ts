// How fast a live group's members work.

import { utilisationOf } from '../../../advice/utilisation.ts';
import { sumOf } from '../../../algorithms/aggregates.ts';
import { type Concurrency, concurrencyOf, hasProcessing, ONE_AT_A_TIME } from '../../../profiles/concurrency.ts';
import type { MemberRates } from '../../catalogue/observation.ts';
import { THRESHOLDS } from '../../thresholds.ts';
import type { PartitionTimeline } from '../../timeline/partition-timeline.ts';
import { type Context, inRateOf } from '../context.ts';
import { skipsIn } from '../harm/loss.ts';
import type { Progress } from '../harm/progress.ts';
import type { Reading } from '../harm/trend.ts';

/** Measured rates that differ by this factor really differ. */
export const QUICKER = 1.2;
/** For each handler, so many records can wait behind their keys without any key being too hot. */
const PASSED_OVER_BY_CHANCE = 5;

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
  /** The partitions that lose ground because of their keys, each with the records a second that are finished. */
  keyBound: Map<PartitionTimeline, number>;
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
  const growing = isRead && concurrency.order === 'key' ? all.filter(({ state }) => state === 'growing') : [];
  const keyBound = new Map(growing.flatMap((each) => keyBoundOf(context, each, concurrency.handlers, given)));
  return {
    concurrency,
    speed,
    keyBound,
    recordMs: isHidden || keyBound.size > 0 ? undefined : measured && 1000 / measured,
  };
}

/** Keys are never read. They show in handlers that stay idle, or in many more records passed over than there are handlers. */
function keyBoundOf(
  context: Context,
  progress: Progress,
  handlers: number,
  speed: number | undefined,
): [PartitionTimeline, number][] {
  const busyHandlers = speed && (ratesOf(context, progress).outRate ?? Infinity) / speed;
  const hasIdleHandlers = busyHandlers !== undefined && QUICKER * QUICKER * busyHandlers < handlers;
  return progress.waits.flatMap(({ partition }): [PartitionTimeline, number][] => {
    const { inRate, outRate } = ratesOf(context, progress, [partition]);
    const passedOver = partition.metadata?.progress?.unfinished.length ?? 0;
    const isBound = hasIdleHandlers || passedOver > PASSED_OVER_BY_CHANCE * handlers;
    return isBound && outRate && inRate > outRate && (partition.lag ?? 0) > PASSED_OVER_BY_CHANCE * handlers
      ? [[partition, outRate]]
      : [];
  });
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
