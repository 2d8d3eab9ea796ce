// How many records a second one member handles. doctor's rates need minutes of lag, and an autoscaler cannot wait that long.

import { mostOf, sumOf } from '../../algorithms/aggregates.ts';
import { handledOn, QUICKER } from '../doctor/causes/pace.ts';
import type { Context } from '../doctor/context.ts';
import type { PartitionTimeline } from '../timeline/partition-timeline.ts';

/** The commits that count, and the least time between the two that give a speed. */
const [RECENT_MS, LEAST_SPAN_MS] = [60_000, 15_000];
/** A commit that leaves older records waiting is behind. */
const BEHIND_MS = 2000;

export interface Speeds {
  /** The most that any member has just done. They can do at least that. */
  shown: number;
  /** All that a member can do. Undefined unless one has just had records waiting throughout. */
  full: number | undefined;
}

type Span = [fromMs: number, toMs: number];

export function speedsIn(context: Context): Speeds {
  const { timeline, partitions } = context;
  const { present, rebalances } = timeline.members;
  // The members of a share group all work on the same partitions.
  const owners =
    timeline.description.type === 'share'
      ? [{ partitions, assignedMs: rebalances.at(-1)?.atMs ?? -Infinity }]
      : present;
  const membersEach = present.length / owners.length;
  const rates = owners.map(({ partitions: own, assignedMs }) => {
    const busy = own.map((each) => busySpanOf(context, each, assignedMs)).find(Boolean);
    const span = busy ?? recentSpanOf(context, own, assignedMs);
    return {
      isFull: busy !== undefined,
      rate: span && present.length > 0 ? rateOver(context, own, span) / membersEach : 0,
    };
  });
  const shown = mostOf(rates, ({ rate }) => rate) ?? 0;
  // One that does less than another is held up by its host or by a record, which says nothing of the rest.
  const full = rates.filter(({ isFull, rate }) => isFull && rate > 0 && QUICKER * rate >= shown);
  return { shown, full: full.length > 0 ? sumOf(full, ({ rate }) => rate) / full.length : undefined };
}

/**
 * The last commits that all left records waiting. A stuck partition has no commits. The wait must also have changed, since
 * a member that delays records on purpose is always behind by the same time.
 */
function busySpanOf({ nowMs, timeline }: Context, partition: PartitionTimeline, assignedMs: number): Span | undefined {
  const behindMs = BEHIND_MS + timeline.resolutionMs;
  const waitAt = ({ offset, atMs }: { offset: number; atMs: number }): number => partition.ageOf(offset + 1, atMs) ?? 0;
  const { last } = partition.finished;
  if (!last || last.atMs <= nowMs - RECENT_MS || waitAt(last) <= behindMs) return undefined;
  const recent = partition.finished.since(nowMs - RECENT_MS);
  const commits = [recent[0].previous ?? recent[0], ...recent];
  const first = commits[commits.findLastIndex((each) => each.atMs <= assignedMs || waitAt(each) <= behindMs) + 1];
  return first && last.atMs - first.atMs >= LEAST_SPAN_MS && Math.abs(waitAt(last) - waitAt(first)) > behindMs
    ? [first.atMs, last.atMs]
    : undefined;
}

/** From commit to commit, since commits come in steps. */
function recentSpanOf({ nowMs }: Context, own: PartitionTimeline[], assignedMs: number): Span | undefined {
  const commitUpTo = (atMs: number): number => mostOf(own, ({ finished }) => finished.lastChangeMs(atMs)) ?? -Infinity;
  const toMs = commitUpTo(nowMs);
  const fromMs = commitUpTo(toMs - RECENT_MS);
  return fromMs > assignedMs && toMs > nowMs - RECENT_MS ? [fromMs, toMs] : undefined;
}

function rateOver(context: Context, own: PartitionTimeline[], [fromMs, toMs]: Span): number {
  const records = sumOf(own, (partition) => {
    const handledAt = handledOn(context, partition);
    // A commit after a pause can hold the work of the whole pause, or skip records.
    const resumed = partition.finished
      .since(fromMs)
      .findLast(({ atMs, previous }) => atMs <= toMs && atMs - (previous?.atMs ?? atMs) > RECENT_MS);
    const [from, to] = [handledAt(resumed?.atMs ?? fromMs), handledAt(toMs)];
    return from === undefined || to === undefined ? 0 : Math.max(0, to - from);
  });
  return (1000 * records) / (toMs - fromMs);
}
