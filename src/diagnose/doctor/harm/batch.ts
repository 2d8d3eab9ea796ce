import { leastOf, mostOf, sumOf } from '../../../algorithms/aggregates.ts';
import { THRESHOLDS } from '../../thresholds.ts';
import type { PartitionTimeline } from '../../timeline/partition-timeline.ts';
import type { Context } from '../context.ts';

/** Timestamps are too rough for a speed over less. */
const SHORTEST_WORK_MS = 1000;

/** The longest that a sound member could need for the records that it had at `sinceMs`. */
export function batchMsOf(context: Context, partitions: PartitionTimeline[], sinceMs: number): number {
  const records = sumOf(partitions, ({ finished, ends }) => {
    // One that has twice committed a small step while twice as many records surely waited goes on so.
    const steps = finished
      .since(-Infinity)
      .slice(-2)
      .flatMap(({ offset, previous }) =>
        previous && (ends.writtenBy(2 * offset - previous.offset) ?? Infinity) <= previous.atMs
          ? offset - previous.offset
          : [],
      );
    return Math.max(
      0,
      ...(steps.length === 2 ? steps : [ends.at(sinceMs + THRESHOLDS.slackMs) - (finished.latest ?? 0)]),
    );
  });
  const speed = context.recordMs ? 1 / context.recordMs : speedBefore(context, partitions, sinceMs);
  return Math.min(THRESHOLDS.longestBatchMs, speed > 0 ? (THRESHOLDS.usualWaits * records) / speed : Infinity);
}

/** The most records that it was seen to get through in a millisecond: in one commit, or on all partitions together. */
function speedBefore({ timeline }: Context, partitions: PartitionTimeline[], sinceMs: number): number {
  const steps = partitions.flatMap(({ finished, ends }) =>
    finished.since(timeline.fromMs).flatMap(({ atMs, offset, previous }) => {
      if (!previous) return [];
      const startMs = Math.max(previous.atMs, ends.writtenAt(previous.offset) ?? -Infinity);
      const wasBusy = offset - previous.offset > THRESHOLDS.noiseRecords && offset <= ends.at(previous.atMs);
      return { speed: (offset - previous.offset) / Math.max(SHORTEST_WORK_MS, atMs - startMs), wasBusy };
    }),
  );
  // A commit whose records all waited from its start shows the real speed, whatever their timestamps say.
  const busy = steps.filter(({ wasBusy }) => wasBusy);
  const fromMs = Math.max(
    sinceMs - THRESHOLDS.growthErrorMs,
    leastOf(partitions, ({ finished }) => finished.knownFromMs) ?? sinceMs,
  );
  const handled = sumOf(
    partitions,
    ({ finished }) => (finished.latest ?? 0) - (finished.at(fromMs) ?? finished.first ?? 0),
  );
  return Math.max(
    handled / Math.max(SHORTEST_WORK_MS, sinceMs - fromMs),
    mostOf(busy.length > 0 ? busy : steps, ({ speed }) => speed) ?? 0,
  );
}
