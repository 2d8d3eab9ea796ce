import { leastOf, mostOf, sumOf, topOf } from '../../../algorithms/aggregates.ts';
import { THRESHOLDS } from '../../thresholds.ts';
import { type Context, inRateOf } from '../context.ts';
import type { Wait } from './waits.ts';

/** How far behind some partitions were right after a commit. Only then is that the member's own, and not its commit interval's. */
export interface Reading {
  atMs: number;
  lag: number;
  ageMs: number;
}

export interface Trend {
  /** The oldest first. */
  readings: Reading[];
  /** Undefined with fewer than three commits. It `may-grow` if it is higher than at first, and too little is known to say more. */
  course: 'grows' | 'may-grow' | 'shrinks' | 'level' | undefined;
  /** The lag and the age have grown for `growthErrorMs`, all of it beyond the deadline. */
  isLasting: boolean;
  /** A lag that says nothing. */
  noise: number;
}

/** Commits of several partitions that are closer than this are one. */
const ONE_COMMIT_MS = 200;
/** Older commits are taken at distances of this part of their age. */
const SPACING = 0.05;

/** `deadlineMs` is given if records are late. Then a slow growth over the whole window counts too. */
export function trendOf(context: Context, waits: Wait[], deadlineMs?: number): Trend {
  const { timeline, nowMs } = context;
  const partitions = waits.map(({ partition }) => partition);
  // What comes in while a commit is on its way, which takes longer where commits are rare, and until a poll sees it.
  const onItsWayMs = Math.max(
    THRESHOLDS.noiseMs,
    THRESHOLDS.noiseShare * (leastOf(partitions, ({ habit }) => habit?.commonestMs) ?? 0),
  );
  const noiseMs = onItsWayMs + (timeline.historyToMs === nowMs ? 0 : timeline.resolutionMs);
  const recentMs = Math.max(
    nowMs - THRESHOLDS.growthWarningMs,
    leastOf(partitions, ({ finished }) => finished.knownFromMs) ?? -Infinity,
  );
  const noise = THRESHOLDS.noiseRecords + (inRateOf(partitions, recentMs, nowMs) * noiseMs) / 1000;
  const lastMs = mostOf(partitions, ({ finished }) => finished.lastChangeMs(nowMs));
  const last = lastMs === undefined ? undefined : readingAt(waits, lastMs);
  if (last && last.lag <= noise && deadlineMs === undefined)
    return { readings: [last], course: 'level', isLasting: false, noise };

  const readings = commitTimesOf(context, waits).map((atMs) => readingAt(waits, atMs));
  if (readings.length < 3) return { readings, course: undefined, isLasting: false, noise };
  const growsOver = (spanMs: number, ageNoiseMs = noiseMs): boolean =>
    rises(readings, spanMs, 'lag', noise) && rises(readings, spanMs, 'ageMs', ageNoiseMs);
  const growsNow = growsOver(THRESHOLDS.growthWarningMs);
  if (!growsNow && falls(readings, noise)) return { readings, course: 'shrinks', isLasting: false, noise };
  // The times of older records are read off a line between few points, which is some seconds off where the traffic changes.
  const hasGrown =
    growsOver(THRESHOLDS.growthErrorMs) ||
    (deadlineMs !== undefined && growsOver(Infinity, noiseMs + THRESHOLDS.slackMs));
  const onTime = readings.findLastIndex(({ ageMs }) => ageMs <= (deadlineMs ?? Infinity));
  const lateMs = readings[readings.length - 1].atMs - (readings[onTime + 1]?.atMs ?? Infinity);
  const isLasting = hasGrown && lateMs >= THRESHOLDS.growthErrorMs;
  // A lag that only retention keeps level would grow without it.
  const isCut = partitions.some(({ overtaken }) => overtaken && nowMs - overtaken.toMs < THRESHOLDS.growthErrorMs);
  const [first, latest] = [readings[0], readings[readings.length - 1]];
  const mayGrow = latest.atMs - first.atMs < THRESHOLDS.growthWarningMs && latest.lag > first.lag + noise;
  return {
    readings,
    course: growsNow || hasGrown || isCut ? 'grows' : mayGrow ? 'may-grow' : 'level',
    isLasting,
    noise,
  };
}

/** The oldest first, from the time for which the end offsets are known. */
function commitTimesOf({ timeline }: Context, waits: Wait[]): number[] {
  const all = new Set<number>();
  const fromMs = Math.max(timeline.fromMs, (leastOf(waits, ({ partition }) => partition.ends.knownFromMs) ?? 0) - 1);
  for (const { partition } of waits) partition.finished.addTimesSince(fromMs, all);
  const times: number[] = [];
  for (const atMs of [...all].sort((left, right) => right - left))
    if ((times.at(-1) ?? Infinity) - atMs >= Math.max(ONE_COMMIT_MS, SPACING * ((times[0] ?? atMs) - atMs)))
      times.push(atMs);
  return times.reverse();
}

function readingAt(waits: Wait[], atMs: number): Reading {
  const each = waits.map(({ partition, usualMs = 0 }) => {
    const { finished, commits, ends } = partition;
    // A partition that commits at other times than the rest counts as of its own last commit, until its next is due.
    const ownMs = Math.max(finished.lastChangeMs(atMs) ?? -Infinity, atMs - usualMs);
    // Aborted records at the end of a partition are no lag.
    const end = Math.min(ends.at(ownMs), partition.firstWaiting === undefined ? (finished.latest ?? 0) : Infinity);
    const lag = Math.max(0, end - (finished.at(atMs) ?? finished.first ?? end));
    const oldest = Math.floor(commits.at(atMs) ?? commits.first ?? end) + 1;
    return { lag, ageMs: lag > 0 ? partition.ageOf(oldest, ownMs) : 0 };
  });
  return { atMs, lag: sumOf(each, ({ lag }) => lag), ageMs: mostOf(each, ({ ageMs }) => ageMs) ?? 0 };
}

/** The two halves of the last `spanMs`, or of all if that is less. The later half has at least two readings. */
function halvesOf(readings: Reading[], spanMs: number): [Reading[], Reading[]] {
  const last = readings.length - 1;
  const halfMs = Math.min(spanMs, readings[last].atMs - readings[0].atMs) / 2;
  const before = (at: number): number => readings.findLastIndex(({ atMs }) => atMs <= readings[at].atMs - halfMs);
  const middle = Math.max(1, before(last));
  return [readings.slice(Math.max(0, before(middle)), middle), readings.slice(middle)];
}

/** Lag is a sawtooth, so the lowest values of the two halves are compared, and the later of them with the last. */
function rises(readings: Reading[], spanMs: number, key: 'lag' | 'ageMs', noise: number): boolean {
  const [early, late] = halvesOf(readings, spanMs).map((half) => Math.min(...half.map((each) => each[key])));
  return late > early + noise && readings[readings.length - 1][key] > late + noise;
}

/** The last lag is the lowest since a recent peak. */
function falls(readings: Reading[], noise: number): boolean {
  const recent = halvesOf(readings, THRESHOLDS.growthWarningMs).flat();
  const [peak, { lag }] = [topOf(recent, (each) => each.lag), recent[recent.length - 1]];
  return lag < peak.lag - noise && recent.slice(recent.indexOf(peak)).every((each) => lag <= each.lag + noise);
}
