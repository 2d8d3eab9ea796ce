import { looksLate } from '../../diagnose/doctor/harm/waits.ts';
import { nameOfPartition } from '../../diagnose/timeline/events.ts';
import type { GroupTimeline } from '../../diagnose/timeline/group-timeline.ts';
import type { Habit } from '../../diagnose/timeline/habit.ts';

const HOUR_MS = 3_600_000;
/** The first shows an hourly habit, and the second a daily one. By default the broker keeps an idle group for a week. */
const DEPTHS_MS = [12 * HOUR_MS, 7 * 24 * HOUR_MS];
/** A history that begins within this part of the time asked for was not cut short by compaction or by the byte budget. */
const WHOLE = 0.95;
/** Fewer say little about the longest tenth of them. */
const FEW_WAITS = 30;

/** New timelines of these groups, that reach that far back. */
export type ReadBack = (groupIds: string[], sinceMs: number) => Promise<Iterable<GroupTimeline>>;

const isWhole = ({ historyFromMs, fromMs, nowMs }: GroupTimeline, sinceMs: number): boolean =>
  historyFromMs !== undefined && nowMs - Math.max(historyFromMs, fromMs) >= WHOLE * sinceMs;

/** Whether a window of `sinceMs` can be too short to show that the group's records always wait this long. */
export const needsLongerHistory = (timeline: GroupTimeline, sinceMs: number): boolean =>
  timeline.polls > 1 && isWhole(timeline, sinceMs) && looksLate(timeline);

/** The times of old records are rough. So a longer history only replaces a habit of few waits, or shows one that the shorter could not hold. */
const isBetter = (longer: Habit, known: Habit | undefined, nowMs: number): boolean =>
  !known ||
  (longer.fromMs < known.fromMs &&
    (!known.isConfirmed || known.waits < FEW_WAITS || (longer.usualMs ?? 0) > (nowMs - known.fromMs) / 4));

/** Gives these timelines the habits of a longer history, for as long as they look late and more can be read. */
export async function readFurtherBack(timelines: GroupTimeline[], sinceMs: number, read: ReadBack): Promise<void> {
  let open = timelines;
  for (const depthMs of DEPTHS_MS.filter((each) => each > sinceMs)) {
    if (open.length === 0) return;
    const ids = open.map(({ id }) => id);
    const longer = new Map([...(await read(ids, depthMs))].map((each) => [each.id, each]));
    open = open.filter((timeline) => {
      const own = longer.get(timeline.id);
      if (own?.historyFromMs === undefined) return false;
      const byName = new Map(own.partitions.map((each) => [nameOfPartition(each), each]));
      for (const { topic, partition, habit: known } of timeline.partitions) {
        const { habit, commits } = byName.get(nameOfPartition({ topic, partition })) ?? {};
        if (habit && isBetter(habit, known, timeline.nowMs))
          timeline.add({ type: 'habit', topic, partition, habit, committedMs: commits?.unchangedSinceMs });
      }
      return isWhole(own, depthMs) && looksLate(timeline);
    });
  }
}
