// Records that are lost, or soon will be.

import { leastOf, mostOf, sumOf, topOf } from '../../../algorithms/aggregates.ts';
import { isPurgedTopic } from '../../../profiles/frameworks.ts';
import { type Observation, placeOf } from '../../catalogue/observation.ts';
import { THRESHOLDS } from '../../thresholds.ts';
import type { Commit } from '../../timeline/committed-offsets.ts';
import { MARKERS, type PartitionTimeline } from '../../timeline/partition-timeline.ts';
import { type Context, inRateOf } from '../context.ts';
import type { Progress } from './progress.ts';

interface Loss {
  partition: PartitionTimeline;
  records: number;
  offset: number;
  atMs: number;
}

interface Step extends Commit {
  previous: NonNullable<Commit['previous']>;
}

const stepsOf = ({ timeline }: Context, { finished }: PartitionTimeline): Step[] =>
  finished.since(timeline.fromMs).filter((each): each is Step => each.offset > (each.previous?.offset ?? Infinity));
const recordsIn = ({ offset, previous }: Step): number => offset - previous.offset;
const rateIn = (step: Step): number => recordsIn(step) / Math.max(1000, step.atMs - step.previous.atMs);

/** Where a running consumer asked for an offset that was gone, and auto.offset.reset moved it on. */
export function skipsIn(context: Context, partition: PartitionTimeline): Loss[] {
  const { start, ends, finished, topic } = partition;
  if ((finished.first ?? start) >= start || isPurgedTopic(topic, context.timeline.id)) return [];
  const steps = stepsOf(context, partition);
  // While a member is behind, its commits show all that it can do. One that takes several partitions in turn has spurts.
  const busy = steps.filter(
    ({ atMs, offset, previous }) =>
      previous.atMs > (ends.writtenAt(start) ?? Infinity) && ends.at(atMs) - offset > 2 * (offset - previous.offset),
  );
  const rates = busy.map(rateIn).sort((left, right) => left - right);
  if (rates.length < 2) return [];
  const [workRate, spurt] = [rates[(rates.length - 1) >> 1], 3 * (partition.owner?.partitions.length ?? 1)];
  const jumps = steps.filter((step) => step.previous.offset < start - MARKERS && rateIn(step) > spurt * workRate);
  if (!partition.overtaken && !jumps.some((step) => rateIn(step) > THRESHOLDS.skipFactor * workRate)) return [];
  return jumps.map((step) => ({
    partition,
    records: Math.round(recordsIn(step) - workRate * (step.atMs - step.previous.atMs)),
    offset: step.previous.offset,
    atMs: step.atMs,
  }));
}

/** A commit that moved the offset on while a group that has members had none, as kafka-consumer-groups does. */
function resetsIn(context: Context, partition: PartitionTimeline): Loss[] {
  const { members } = context.timeline;
  if (!context.hasHistory || members.lastLeftMs === undefined) return [];
  const isEmptyAt = (atMs: number): boolean => atMs > (members.fromMs ?? Infinity) && members.countAt(atMs) === 0;
  // An empty group also takes the late commit of a member that it has removed, which then rejoins. One that closes commits first.
  const isLate = ({ atMs, previous }: Step): boolean => {
    const gone = members.lifetimes.findLast(({ leftMs = Infinity }) => leftMs <= atMs);
    if (!gone || (gone.leftMs ?? 0) - previous.atMs < THRESHOLDS.noiseMs) return false;
    const back = members.returnOf(gone, atMs);
    return (back?.knownFromMs ?? context.nowMs) - atMs < THRESHOLDS.rejoinMs;
  };
  const alone = stepsOf(context, partition).filter(
    (step) => isEmptyAt(step.atMs - 1000) && isEmptyAt(step.atMs) && !isLate(step),
  );
  // More such commits are the habit of a consumer that does not join.
  if (alone.length >= THRESHOLDS.habitWaits) return [];
  return alone.flatMap((step) =>
    recordsIn(step) > MARKERS
      ? { partition, records: recordsIn(step), offset: step.previous.offset, atMs: step.atMs }
      : [],
  );
}

/** The polls see records gone only until the member skips them, and the commits show only what it has skipped. */
function deletionsIn(context: Context, partition: PartitionTimeline): Loss[] {
  const { overtaken, start } = partition;
  const skips = skipsIn(context, partition);
  if (!overtaken) return skips;
  const ahead = partition.unfinishedIn(0, start);
  const records = Math.max(ahead, overtaken.records - sumOf(skips, (each) => each.records));
  return [...skips, { partition, records, offset: overtaken.offset, atMs: overtaken.toMs }];
}

export function recordsLost(context: Context): Observation[] {
  const kept = context.partitions.filter(({ topic }) => !isPurgedTopic(topic, context.timeline.id));
  const deleted = kept.flatMap((each) => deletionsIn(context, each));
  const cut = new Set(deleted.map(({ partition }) => partition));
  const reset = kept.flatMap((each) => (cut.has(each) ? [] : resetsIn(context, each)));
  return [lostBy('deletion', deleted, context), lostBy('reset', reset, context)].flatMap((each) => each ?? []);
}

function lostBy(by: 'deletion' | 'reset', losses: Loss[], context: Context): Observation | undefined {
  const toMs = mostOf(losses, ({ atMs }) => atMs);
  if (toMs === undefined) return undefined;
  const worst = topOf(losses, ({ records }) => records);
  const partitions = [...new Set(losses.map(({ partition }) => partition))];
  return {
    members: [],
    fromMs: leastOf(losses, ({ atMs, partition }) => Math.min(atMs, partition.overtaken?.fromMs ?? atMs)),
    toMs,
    partitions,
    code: 'records-lost',
    place: placeOf(worst.partition, worst.offset),
    records: sumOf(losses, ({ records }) => records),
    by,
    isEstimate: by === 'deletion' && losses.length > partitions.filter(({ overtaken }) => overtaken).length,
    isPast: context.nowMs - toMs > THRESHOLDS.freshLossMs,
  };
}

/** How long the partition keeps a record: by its setting, or else by the age of the oldest that is left. */
function retentionOf(
  { retention, start, ends }: PartitionTimeline,
  nowMs: number,
): { ms: number; isSetting: boolean } | undefined {
  const oldestMs = start > 0 ? nowMs - (ends.writtenAt(start) ?? nowMs) : 0;
  const isGuessed = retention ? retention.isBySize && oldestMs > 0 : oldestMs >= THRESHOLDS.leastGuessedRetentionMs;
  if (isGuessed && oldestMs < (retention?.ms ?? Infinity)) return { ms: oldestMs, isSetting: false };
  return retention?.ms === undefined ? undefined : { ms: retention.ms, isSetting: true };
}

export function retentionRisk({ nowMs, timeline }: Context, progress: Progress[]): Observation | undefined {
  const risks = progress.flatMap(({ member, waits, state, trend: { readings } }) => {
    // A member that has only just begun has not shown its speed yet.
    if (state === 'catching-up' || (state === 'undecided' && member)) return [];
    return waits.flatMap(({ partition, ageMs }) => {
      const retention = ageMs > 0 && !isPurgedTopic(partition.topic, timeline.id) && retentionOf(partition, nowMs);
      if (!retention || ageMs < THRESHOLDS.retentionShare * retention.ms) return [];
      // The age grows by the part of the traffic that the group does not get through.
      const fromMs = Math.max(nowMs - ageMs, readings[0]?.atMs ?? nowMs);
      const handled = (partition.commits.latest ?? 0) - (partition.commits.at(fromMs) ?? partition.commits.first ?? 0);
      const written = (inRateOf([partition], nowMs - ageMs, nowMs) * (nowMs - fromMs)) / 1000;
      const growth = written > 0 ? 1 - handled / written : 1;
      return growth > 0 ? { partition, ageMs, retention, inMs: Math.max(0, retention.ms - ageMs) / growth } : [];
    });
  });
  if (risks.length === 0) return undefined;
  const { partition, ageMs, retention, inMs } = topOf(risks, (each) => -each.inMs);
  return {
    members: [],
    fromMs: nowMs - ageMs,
    toMs: nowMs,
    partitions: risks.map((each) => each.partition),
    code: 'retention-risk',
    place: placeOf(partition, partition.position),
    ageMs,
    retentionMs: retention.ms,
    isSetting: retention.isSetting,
    inMs: inMs > 0 ? inMs : undefined,
  };
}
