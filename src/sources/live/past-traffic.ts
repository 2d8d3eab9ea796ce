// When the records were written, from ListOffsets by timestamp. That needs only the Describe permission.
// On a tiered topic, a lookup of an old time opens a remote segment. So only an old record that matters leads to one.

import type { Point } from '../../diagnose/timeline/end-offsets.ts';
import type { TopicPartition } from '../../diagnose/timeline/events.ts';
import type { PartitionTimeline } from '../../diagnose/timeline/partition-timeline.ts';

/** A partition as two polls saw it. */
export interface Polled extends TopicPartition {
  start: number;
  first: Point;
  second: Point;
  /** The offsets whose age is wanted. */
  waiting: number[];
  /** The commits after which a group stood still for long, the longest first. Either nothing came, or it waited. */
  pausedAt?: number[];
}

/** For each partition, the first record at or after its time. Its offset is -1 if there is none. */
export type LookUp = <Asked extends Polled>(
  asked: Asked[],
  timeOf: (partition: Asked) => number,
) => Promise<({ offset: number; timestamp: number } | { why: string })[]>;

interface Search extends Polled {
  points: Point[];
  isTrusted: boolean;
  /** No record has a timestamp between the last lookup and this. */
  quietUntilMs: number;
  /** The earliest time that was looked up. */
  reachedMs: number;
}

/** The second poll checks the records' timestamps against what was written meanwhile. */
export const SECOND_POLL_MS = 400;
/** A producer's clock may be off by this much. Beyond that its timestamps are not the time of writing. */
export const SKEW_MS = 60_000;
/** A lookup makes the broker search a segment, so many partitions get fewer each. */
const LOOKUPS = { inAll: 40_000, most: 48, least: 3 };
const NEWEST_STEP_MS = 1000;
const MOST_HALVINGS = 10;
/** An age is wanted to within this part. */
export const PRECISION = 0.05;
/** The lookup this long after a waiting record shows whether it began a burst. */
const BURST_MS = 3000;

/** The oldest waiting record, and the log's first if retention has passed one of the group's commits and can have overtaken it. */
export const offsetsToDate = ({ firstWaiting, commits, start }: PartitionTimeline): number[] => [
  ...(firstWaiting === undefined ? [] : [firstWaiting]),
  ...(commits.first !== undefined && commits.first < start ? [start] : []),
];

function searchOf(polled: Polled, known: Point[]): Search {
  const points = [...known, polled.first];
  return { ...polled, points, isTrusted: true, quietUntilMs: -Infinity, reachedMs: points[0][0] };
}

const lookupsFor = ({ length }: Search[]): number =>
  Math.max(LOOKUPS.least, Math.min(LOOKUPS.most, Math.floor(LOOKUPS.inAll / length)));

/** The end offsets of earlier times. A partition whose timestamps disagree with the polls gets none. */
export async function pastTraffic(polled: Polled[], sinceMs: number, lookUp: LookUp): Promise<Point[][]> {
  const searches = polled.map((each) => searchOf(each, []));
  const ask = askerOf(lookUp);
  const filled = searches.filter(({ start, first }) => first[1] > start);
  await ask(filled, ({ first }) => Math.max(0, first[0] - sinceMs));
  const active = filled.filter(({ quietUntilMs }) => quietUntilMs < Infinity);
  const steps = lookupsFor(active);
  // The steps shrink towards the present, where a commit's lag must be exact.
  const ages = Array.from({ length: steps }, (_, step) => sinceMs * (NEWEST_STEP_MS / sinceMs) ** ((step + 1) / steps));
  for (const ageMs of [...ages, SKEW_MS].sort((left, right) => right - left))
    await ask(active, ({ first, quietUntilMs }) => (quietUntilMs < first[0] - ageMs ? first[0] - ageMs : undefined));
  await ask(active, ({ second }) => second[0] + SKEW_MS);
  const paused = active.filter(({ pausedAt = [] }) => pausedAt.length > 0);
  for (let at = 0; at < lookupsFor(paused); at++) await ask(paused, ({ pausedAt }) => pausedAt?.[at]);
  await dateWaiting(filled, ask);
  // A partition that was empty at the first poll had been so for a while, as far as anything tells.
  return searches.map(({ isTrusted, points, first, start }) =>
    isTrusted ? (first[1] > start ? points : [[first[0] - sinceMs, start]]) : [],
  );
}

/** As `pastTraffic`, for records that have begun to matter since. `known` is in order, and `first` is the latest poll. */
export async function olderTraffic(polled: (Polled & { known: Point[] })[], lookUp: LookUp): Promise<Point[][]> {
  const searches = polled.map(({ known, ...each }) => searchOf(each, known));
  await dateWaiting(searches, askerOf(lookUp));
  return searches.map(({ isTrusted, points }) => (isTrusted ? points : []));
}

/** One round of lookups, for the searches that have a time. It returns how many those were. */
type Ask = (some: Search[], timeOf: (search: Search) => number | undefined) => Promise<number>;

const askerOf =
  (lookUp: LookUp): Ask =>
  async (some, timeOf) => {
    const times = new Map(some.map((each) => [each, each.isTrusted ? timeOf(each) : undefined]));
    const asked = some.filter((each) => times.get(each) !== undefined);
    const answers = asked.length > 0 ? await lookUp(asked, (each) => Number(times.get(each))) : [];
    for (const [at, answer] of answers.entries()) note(asked[at], Number(times.get(asked[at])), answer);
    return asked.length;
  };

async function dateWaiting(searches: Search[], ask: Ask): Promise<void> {
  while ((await ask(searches, furtherBackOf)) > 0);
  for (let round = 0; round < MOST_HALVINGS; round++) if ((await ask(searches, halfwayOf)) === 0) break;
  await ask(searches, retentionProbeOf);
  await ask(searches, ({ waiting, points, first }) => {
    const atMs = Number(points.find(([, offset]) => offset > waiting[0])?.[0]) + BURST_MS;
    return atMs < first[0] - BURST_MS ? atMs : undefined;
  });
}

function note(search: Search, atMs: number, answer: Awaited<ReturnType<LookUp>>[number]): void {
  const { first, second, points } = search;
  if ('why' in answer) {
    search.isTrusted = false;
    return;
  }
  const { offset, timestamp } = answer;
  const isNone = offset < 0;
  const wasWrittenBetween = second[1] > first[1];
  const isTooOld = wasWrittenBetween && atMs <= first[0] - SKEW_MS && (isNone || offset > first[1]);
  const isTooNew = !isNone && offset < second[1] && timestamp > second[0] + SKEW_MS;
  if (isTooOld || isTooNew) search.isTrusted = false;
  search.quietUntilMs = Math.max(search.quietUntilMs, isNone ? Infinity : timestamp);
  // Nothing is known of the time before the log's first record, which in a compacted log lies anywhere after its start.
  const canBeFirst = offset === search.start || (atMs < search.reachedMs && search.reachedMs < first[0]);
  if (!canBeFirst) points.push([atMs, isNone ? first[1] : Math.min(offset, first[1])]);
  search.reachedMs = Math.min(search.reachedMs, atMs);
  if (!isNone && offset < first[1]) {
    const writtenMs = Math.min(timestamp, first[0] - 1);
    points.push([writtenMs - 1, offset], [writtenMs, offset + 1]);
  }
  points.sort((left, right) => left[0] - right[0] || left[1] - right[1]);
}

/** Twice as far back as before, until the lookups have got behind every waiting record. */
function furtherBackOf({ waiting, points, first, start, reachedMs }: Search): number | undefined {
  const isBeyond = waiting.some((offset) => Math.max(start, offset) < points[0][1]);
  return isBeyond && reachedMs > 0
    ? Math.max(0, reachedMs - Math.max(NEWEST_STEP_MS, first[0] - reachedMs))
    : undefined;
}

/** The age of a log's first record shows its retention, which matters once a waiting record has used half of it. */
function retentionProbeOf({ waiting, points, first, start, reachedMs }: Search): number | undefined {
  const oldest = Math.min(...waiting);
  const [writtenMs] = points.findLast(([, offset]) => offset <= oldest) ?? first;
  const atMs = Math.max(0, first[0] - 2 * (first[0] - writtenMs));
  return start > 0 && points[0][1] > start && atMs < reachedMs ? atMs : undefined;
}

/** The middle of the time in which a waiting record was written, for the first whose age is not yet exact enough. */
function halfwayOf({ waiting, points, first }: Search): number | undefined {
  for (const wanted of waiting) {
    const after = points.findIndex(([, offset]) => offset > wanted);
    if (after < 1) continue;
    const [oldMs, youngMs] = [points[after - 1], points[after]].map(([atMs]) => first[0] - atMs + NEWEST_STEP_MS);
    // Halving the ratio of the ages gets from days to seconds in a few steps.
    if (oldMs - youngMs > NEWEST_STEP_MS + PRECISION * youngMs)
      return first[0] + NEWEST_STEP_MS - Math.sqrt(oldMs * youngMs);
  }
  return undefined;
}
