import { mostOf, sumOf, topOf } from '../../../algorithms/aggregates.ts';
import type { Commit } from '../../timeline/committed-offsets.ts';
import { MARKERS, type PartitionTimeline } from '../../timeline/partition-timeline.ts';
import { type LiveObservation, placeOf } from '../observation.ts';
import { type Context, inRateOf } from './context.ts';

/** A commit that moves this many times faster than the member was seen to work has skipped records. */
const SKIP_FACTOR = 10;
const REJOIN_MS = 5000;
/** A loss is an error for this long, and after that a warning. */
const FRESH_MS = 3_600_000;
/** Without the topic's settings, a log that is shorter than this may have been cut by hand. */
const LEAST_GUESSED_RETENTION_MS = 3_600_000;

/** Kafka Streams deletes from these topics what it has committed. */
const isPurged = ({ topic }: PartitionTimeline): boolean => topic.endsWith('-repartition');

export interface Loss {
  partition: PartitionTimeline;
  records: number;
  offset: number;
  atMs: number | undefined;
}

interface Step extends Commit {
  previous: NonNullable<Commit['previous']>;
}

const stepsOf = ({ timeline }: Context, { commits }: PartitionTimeline): Step[] =>
  commits.since(timeline.fromMs).filter((each): each is Step => each.offset > Number(each.previous?.offset));
const recordsIn = ({ offset, previous }: Step): number => offset - previous.offset;
const rateIn = (step: Step): number => recordsIn(step) / Math.max(1000, step.atMs - step.previous.atMs);

/** Where a running consumer asked for an offset that was gone, and auto.offset.reset moved it on. */
export function skipsIn(context: Context, partition: PartitionTimeline): Loss[] {
  const { start, ends, retention } = partition;
  if (!(Number(partition.commits.at(context.timeline.fromMs) ?? 0) < start)) return [];
  const steps = stepsOf(context, partition);
  const rates = steps.map(rateIn).sort((left, right) => left - right);
  const usualRate = rates[Math.floor(0.75 * (rates.length - 1))];
  // A member that reads several partitions in turn is at times far quicker on one.
  const peers = partition.owner?.partitions.length ?? 1;
  const jumps = steps.filter(
    (step) => step.previous.offset < start - MARKERS && rateIn(step) > Math.max(SKIP_FACTOR, 2 * peers) * usualRate,
  );
  // A burst that was read and later deleted jumps too. But then the consumer was not behind the records that are left.
  const oldestMs = ends.writtenAt(start) ?? Infinity;
  // What it manages while it is behind is all that it can do.
  const busy = steps.filter(
    (step) =>
      step.previous.atMs > oldestMs &&
      Number(partition.lagAt(step.atMs)) > 2 * recordsIn(step) &&
      !jumps.includes(step),
  );
  const isBeyondSpeed =
    busy.length >= 2 && jumps.some((step) => rateIn(step) > SKIP_FACTOR * Number(mostOf(busy, rateIn)));
  const wasSeen = Number(partition.overtaken?.toMs) >= context.timeline.fromMs;
  const isProven =
    isBeyondSpeed ||
    wasSeen ||
    jumps.some(({ atMs, offset, previous }) => {
      const wasBehind = previous.atMs - oldestMs > 2 * (atMs - previous.atMs);
      const landsAtStart = offset >= start && offset - start < 0.2 * (offset - previous.offset);
      return wasBehind || (landsAtStart && context.nowMs - atMs < (retention?.ms ?? Infinity));
    });
  if (steps.length < 4 || !isProven) return [];
  // Once retention is known to overtake the member, its smaller jumps are skips too.
  const workRate = rates[rates.length >> 1];
  const skips = steps.filter(
    (step) =>
      jumps.includes(step) ||
      (jumps.length > 1 &&
        step.atMs > jumps[0].atMs &&
        step.previous.offset < start - MARKERS &&
        rateIn(step) > 3 * peers * usualRate),
  );
  return skips.map((step) => ({
    partition,
    records: Math.round(recordsIn(step) - workRate * (step.atMs - step.previous.atMs)),
    offset: step.previous.offset,
    atMs: step.atMs,
  }));
}

/** One commit that moved the offset on while a group that has members had none, as kafka-consumer-groups does. */
function resetsIn(context: Context, partition: PartitionTimeline): Loss[] {
  const { members } = context.timeline;
  if (!context.hasHistory || !members.lifetimes.some(({ leftMs }) => leftMs !== undefined)) return [];
  // Under the new protocol an empty group still takes the late commit of a member that it has removed, which then rejoins.
  const isLate = (atMs: number): boolean =>
    context.timeline.description.type !== 'classic' &&
    members.lifetimes.some(({ joinedMs }) => Math.abs(Number(joinedMs) - atMs) < REJOIN_MS);
  const isEmptyAt = (atMs: number): boolean => atMs > Number(members.fromMs) && members.countAt(atMs) === 0;
  const alone = stepsOf(context, partition).filter(
    ({ atMs }) => isEmptyAt(atMs - 1000) && isEmptyAt(atMs) && !isLate(atMs),
  );
  return alone.length === 1 && recordsIn(alone[0]) > MARKERS
    ? [{ partition, records: recordsIn(alone[0]), offset: alone[0].previous.offset, atMs: alone[0].atMs }]
    : [];
}

export function handledAt(partition: PartitionTimeline, skips: Loss[], atMs: number): number | undefined {
  const offset = partition.commits.at(atMs);
  if (offset === undefined || Number(partition.commits.latest) > Number(partition.ends.latest)) return undefined;
  return offset - sumOf(skips, (skip) => (Number(skip.atMs) <= atMs ? skip.records : 0));
}

export function recordsLost(context: Context): LiveObservation | undefined {
  const { nowMs } = context;
  const kept = context.partitions.filter((each) => !isPurged(each) && each.commits.latest !== undefined);
  const deleted = kept.flatMap((partition): Loss[] => {
    const offset = Number(partition.commits.latest);
    return partition.start - offset > MARKERS
      ? [{ partition, records: partition.start - offset, offset, atMs: undefined }]
      : [];
  });
  const skipped = kept.flatMap((each) => skipsIn(context, each));
  const byDeletion = [...deleted, ...skipped];
  const losses = byDeletion.length > 0 ? byDeletion : kept.flatMap((each) => resetsIn(context, each));
  if (losses.length === 0) return undefined;
  const worst = topOf(losses, ({ records }) => records);
  const times = losses.flatMap(({ atMs }) => atMs ?? []);
  const toMs = deleted.length > 0 ? nowMs : Math.max(...times);
  return {
    members: [],
    fromMs: times.length > 0 ? Math.min(...times) : undefined,
    toMs,
    code: 'records-lost',
    place: placeOf(worst.partition, worst.offset),
    records: sumOf(losses, ({ records }) => records),
    partitions: new Set(losses.map(({ partition }) => partition)).size,
    by: byDeletion.length > 0 ? 'deletion' : 'reset',
    isEstimate: skipped.length > 0,
    isPast: nowMs - toMs > FRESH_MS,
  };
}

/** How long the partition keeps a record: by its setting, or else by the age of the oldest that is left. */
function retentionOf(
  { retention, start, ends }: PartitionTimeline,
  nowMs: number,
): { ms: number; isSetting: boolean } | undefined {
  const oldestMs = start > 0 ? nowMs - (ends.writtenAt(start) ?? nowMs) : 0;
  const isGuessed = retention ? retention.isBySize && oldestMs > 0 : oldestMs >= LEAST_GUESSED_RETENTION_MS;
  if (isGuessed && oldestMs < (retention?.ms ?? Infinity)) return { ms: oldestMs, isSetting: false };
  return retention?.ms === undefined ? undefined : { ms: retention.ms, isSetting: true };
}

export function retentionRisk(context: Context): LiveObservation | undefined {
  const { nowMs, timeline } = context;
  const risks = context.partitions.flatMap((partition) => {
    const [ageMs, retention] = [partition.ageMs(nowMs), retentionOf(partition, nowMs)];
    if (!ageMs || !retention || isPurged(partition) || ageMs < retention.ms / 2) return [];
    // The age falls as fast as the group gets through the time in which the records were written.
    const spanMs = Math.min(nowMs - timeline.fromMs, ageMs);
    const before = partition.commits.at(nowMs - spanMs) ?? partition.commits.first;
    const outRate = (1000 * (Number(partition.commits.latest) - Number(before))) / spanMs || 0;
    const inRate = inRateOf([partition], nowMs - ageMs, nowMs);
    const growth = inRate > 0 ? 1 - outRate / inRate : 1;
    // A member that has only just begun has not shown its speed yet.
    const isStarting =
      partition.owner !== undefined &&
      nowMs - Number(partition.assignedMs) < Math.min(ageMs, LEAST_GUESSED_RETENTION_MS) / 12 &&
      partition.owner.joinedMs !== undefined;
    const isGaining = partition.owner?.partitions.some(
      (each) =>
        each !== partition &&
        outRate === 0 &&
        each.commits.since(nowMs - 60_000).length > 0 &&
        Number(each.ageMs(nowMs)) > 60_000,
    );
    if (growth <= 0 || isStarting || isGaining) return [];
    return { partition, ageMs, retention, inMs: Math.max(0, retention.ms - ageMs) / growth };
  });
  if (risks.length === 0) return undefined;
  const { partition, ageMs, retention, inMs } = topOf(risks, (each) => -each.inMs);
  return {
    members: [],
    fromMs: nowMs - Number(mostOf(risks, (each) => each.ageMs)),
    toMs: nowMs,
    code: 'retention-risk',
    place: placeOf(partition, partition.position),
    ageMs,
    retentionMs: retention.ms,
    isSetting: retention.isSetting,
    inMs: inMs > 0 ? inMs : undefined,
  };
}
