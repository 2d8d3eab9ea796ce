// What the committed offsets show by themselves.

import { leastOf, mostOf, sumOf, topOf } from '../../../algorithms/aggregates.ts';
import { type Observation, placeOf, WHOLE_GROUP } from '../../catalogue/observation.ts';
import { THRESHOLDS } from '../../thresholds.ts';
import { MARKERS, type PartitionTimeline } from '../../timeline/partition-timeline.ts';
import type { Context } from '../context.ts';
import { givenDeadlineMs, type Waits } from './waits.ts';

type Rule = (context: Context, waits: Waits) => Observation | undefined;

const offsetPastEnd: Rule = ({ partitions: all, nowMs }) => {
  const excessOf = ({ commits, ends }: PartitionTimeline): number => (commits.latest ?? 0) - (ends.latest ?? Infinity);
  const partitions = all.filter((each) => !each.fault && excessOf(each) > 0);
  if (partitions.length === 0) return undefined;
  const worst = topOf(partitions, excessOf);
  const scope = { members: [], fromMs: worst.commits.lastChangeMs(nowMs), toMs: nowMs, partitions };
  return {
    ...scope,
    code: 'offset-past-end',
    place: placeOf(worst, worst.commits.latest),
    end: worst.ends.latest ?? 0,
  };
};

const offsetRewound: Rule = ({ partitions, nowMs }) => {
  const rewinds = partitions.flatMap((partition) => (partition.rewind ? { ...partition.rewind, partition } : []));
  if (rewinds.length === 0) return undefined;
  const worst = topOf(rewinds, ({ from, to }) => from - to);
  return {
    members: [],
    fromMs: leastOf(rewinds, ({ atMs }) => atMs),
    toMs: nowMs,
    partitions: rewinds.map(({ partition }) => partition),
    code: 'offset-rewound',
    place: placeOf(worst.partition, worst.from),
    records: sumOf(rewinds, ({ from, to }) => from - to),
    isPast: rewinds.every(
      ({ atMs, from, partition }) => nowMs - atMs > THRESHOLDS.recentMs && (partition.position ?? 0) + MARKERS >= from,
    ),
  };
};

const lagTooOld: Rule = ({ nowMs, maxLagMs: limitMs }, waits) => {
  const late = [...waits.values()].filter(({ isLate }) => isLate);
  if (late.length === 0 || limitMs === undefined) return undefined;
  const { partition: worst, ageMs } = topOf(late, (each) => each.ageMs);
  const scope = {
    members: [],
    fromMs: nowMs - ageMs + limitMs,
    toMs: nowMs,
    partitions: late.map(({ partition }) => partition),
  };
  return { ...scope, code: 'lag-too-old', place: placeOf(worst, worst.position), ageMs, limitMs };
};

/** Partitions that have records and an owner, and no commit. Members without any partition show nothing either. */
const withoutCommit: Rule = (context) => {
  const { partitions: all, timeline, nowMs } = context;
  const { description, deniedTopics, members } = timeline;
  const isEmpty = description.members.length === 0;
  // What members left uncommitted is no better once they have gone.
  const untilMs = isEmpty ? members.lastLeftMs : nowMs;
  const partitions = all.filter(
    ({ owner, position, fault }) =>
      (owner || isEmpty || description.type === 'share') && position === undefined && !fault,
  );
  const readsNothing = all.length === 0 && deniedTopics.length === 0 && description.settled;
  if ((partitions.length === 0 && !readsNothing) || untilMs === undefined) return undefined;
  const ownedMs = Math.max(timeline.fromMs, leastOf(members.lifetimes, ({ knownFromMs }) => knownFromMs) ?? nowMs);
  // A member can start at the end of a partition, so only what was written after its start is sure to be its own.
  const written = partitions.filter(({ ends }) => ends.rate((ownedMs + nowMs) / 2, nowMs));
  const ageMs = mostOf(written, (each) => each.ageOf(Math.ceil(each.ends.at(ownedMs)) + 1, untilMs)) ?? 0;
  const unreadMs = ageMs > (givenDeadlineMs(context) ?? THRESHOLDS.deadlineWithoutHabitMs) ? ageMs : undefined;
  if (isEmpty && unreadMs === undefined) return undefined;
  const isEvery = all.every(({ commits }) => commits.latest === undefined);
  const times = unreadMs !== undefined && { fromMs: untilMs - unreadMs, toMs: nowMs };
  return { ...WHOLE_GROUP, ...times, code: 'lag-unknown', partitions, isEvery, unreadMs };
};

const deniedTopics: Rule = ({ timeline }) =>
  timeline.deniedTopics.length > 0
    ? { ...WHOLE_GROUP, code: 'not-seen', deniedTopics: timeline.deniedTopics }
    : undefined;

export const OFFSET_RULES = [offsetPastEnd, offsetRewound, lagTooOld, withoutCommit, deniedTopics];
