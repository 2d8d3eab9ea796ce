// The size that an autoscaler should give each group. docs/autoscaling.md states every rule and number.

import { type Context, contextOf } from '../doctor/context.ts';
import { THRESHOLDS } from '../thresholds.ts';
import type { GroupTimeline } from '../timeline/group-timeline.ts';
import { type GroupLoad, loadIn } from './group-load.ts';
import { speedsIn } from './member-speed.ts';

/** A size is chosen to load its busiest member up to the first part of its speed, and kept up to the second. */
const [CHOSEN_LOAD, MOST_LOAD] = [0.7, 0.9];
/** Fewer members must have been enough for this long, since each change costs a rebalance and the next burst a wait. */
const FALL_MS = 1_800_000;
/** What is wanted at the start of that time still has the old traffic and its backlog in it. */
const SETTLE_MS = 300_000;
/** A speed that was measured during a slow spell must not hold a group large for ever. */
const SPEED_LASTS_MS = 86_400_000;

/** One group's number, from poll to poll. */
class GroupSize {
  needed: number;
  /** Records a second of one member. Until it is measured, it is a guess that makes the most they have done a fair load. */
  #speed = 0;
  #measuredMs: number | undefined;
  #changedMs: number;
  /** Since when fewer have been enough, and the most that were wanted in that time. */
  #fewer: { sinceMs: number; size: number } | undefined;

  constructor({ description, nowMs }: GroupTimeline) {
    this.needed = description.members.length;
    this.#changedMs = nowMs;
  }

  see(context: Context): void {
    const { timeline, partitions, nowMs } = context;
    const { members, settled } = timeline.description;
    // Traffic that cannot be seen is no reason to stop members.
    if (partitions.length === 0 || timeline.deniedTopics.length > 0) {
      if (settled) this.#set(members.length, nowMs);
      return;
    }
    if (settled) this.#learnSpeed(context);
    const load = loadIn(context, this.#measuredMs === undefined ? Infinity : MOST_LOAD * this.#speed);
    this.needed = Math.min(this.needed, load.sizes[load.sizes.length - 1]);
    if (!settled || partitions.some(({ fault }) => fault)) return;

    const wanted = this.#wantedFor(context, load);
    if (wanted > this.needed) this.#rise(wanted, context, load);
    // With fewer members, the owner of a hot partition would get more to do.
    if (wanted >= this.needed || load.hasHotPartition) this.#fewer = undefined;
    else this.#fall(wanted, nowMs);
    if (this.#measuredMs === undefined) this.#tryFewer(context, load);
  }

  #learnSpeed(context: Context): void {
    const { shown, full } = speedsIn(context);
    if (full !== undefined) [this.#speed, this.#measuredMs] = [full, context.nowMs];
    else if (this.#measuredMs === undefined) this.#speed = Math.max(this.#speed, shown / CHOSEN_LOAD);
    else if (context.nowMs - this.#measuredMs > SPEED_LASTS_MS) this.#measuredMs = undefined;
    else this.#speed = Math.max(this.#speed, shown);
  }

  #wantedFor({ partitions }: Context, { sizes, busiestAt }: GroupLoad): number {
    const most = sizes[sizes.length - 1];
    const least = busiestAt(most);
    if (least === 0)
      return partitions.every(({ lag, firstWaiting }) => lag !== undefined && firstWaiting === undefined) ? 0 : 1;
    return sizes.find((size) => busiestAt(size) <= Math.max(least, CHOSEN_LOAD * this.#speed)) ?? most;
  }

  #rise(wanted: number, { timeline, nowMs }: Context, { busiestAt }: GroupLoad): void {
    if (this.needed > 0 && busiestAt(this.needed) <= MOST_LOAD * this.#speed) return;
    // A guess never asks for more members than there are.
    const most =
      this.#measuredMs === undefined ? Math.max(1, this.needed, timeline.description.members.length) : wanted;
    this.#set(Math.min(wanted, most), nowMs);
  }

  #fall(wanted: number, nowMs: number): void {
    const { sinceMs = nowMs, size = 0 } = this.#fewer ?? {};
    this.#fewer = { sinceMs, size: nowMs - sinceMs < SETTLE_MS ? wanted : Math.max(size, wanted) };
    if (nowMs - sinceMs >= FALL_MS) this.#set(this.#fewer.size, nowMs);
  }

  /** Members that never fall behind never show their speed. If the smaller group does, it is measured. */
  #tryFewer({ timeline, partitions, nowMs }: Context, { sizes, busiestAt }: GroupLoad): void {
    const smaller = sizes.findLast((size) => size < this.needed);
    const isDue = nowMs - this.#changedMs >= FALL_MS && timeline.description.members.length === this.needed;
    if (!isDue || smaller === undefined || partitions.some((each) => (each.ageMs(nowMs) ?? 0) > THRESHOLDS.graceMs))
      return;
    this.#speed = Math.max(this.#speed, busiestAt(smaller) / CHOSEN_LOAD);
    this.#set(smaller, nowMs);
  }

  #set(needed: number, nowMs: number): void {
    if (needed !== this.needed) [this.needed, this.#changedMs, this.#fewer] = [needed, nowMs, undefined];
  }
}

/** How many members would keep up with each group's traffic. */
export class MembersNeeded {
  #sizes = new Map<string, GroupSize>();
  #byGroup = new Map<string, number>();

  /** Every group that a poll has seen, and that has not been deleted. */
  get byGroup(): ReadonlyMap<string, number> {
    return this.#byGroup;
  }

  /** Takes all groups of a poll, and yields after each. One that could not be read keeps its number. */
  *update(timelines: readonly GroupTimeline[]): Generator<void, void> {
    const sizes = new Map<string, GroupSize>();
    for (const timeline of timelines.filter(({ polls }) => polls > 0)) {
      const size = this.#sizes.get(timeline.id) ?? new GroupSize(timeline);
      if (!timeline.fault) size.see(contextOf(timeline, {}));
      yield void sizes.set(timeline.id, size);
    }
    this.#sizes = sizes;
    this.#byGroup = new Map([...sizes].map(([group, { needed }]) => [group, needed]));
  }
}
