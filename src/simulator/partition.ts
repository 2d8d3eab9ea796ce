import type { PartitionName } from './events.ts';

/** A partition's log and what the group has done with it. Records are offset ranges, never objects. */
export class Partition {
  readonly topic: string;
  readonly number: number;
  /** What events call it: plain data, and the same object each time. */
  readonly name: PartitionName;
  committed: number | undefined;
  /** The member that the group last gave it to. */
  lastOwner: string | undefined;

  /** How many of its records can be handled at once in key order. */
  keyWidth = Infinity;

  processed = 0;
  #base = 0;
  #sinceMs = 0;
  #perSecond = 0;
  #phase = 0;
  /** The end offset at each change of rate. */
  readonly #marks: { atMs: number; end: number }[] = [];
  /** The offsets that somebody has handled, as rising pairs of from and to. Nearly always one pair. */
  #handled: number[] = [];

  constructor(topic: string, number: number) {
    this.topic = topic;
    this.number = number;
    this.name = { topic, number };
  }

  get perSecond(): number {
    return this.#perSecond;
  }

  endAt(ms: number): number {
    return this.#base + Math.floor((this.#perSecond * (ms - this.#sinceMs)) / 1000 + this.#phase);
  }

  /** As ListOffsets by timestamp finds it. A backlog counts as old. */
  pastEndAt(ms: number): number {
    const next = this.#marks.findIndex(({ atMs }) => atMs > ms);
    if (next < 0) return this.endAt(ms);
    const [from, to] = [this.#marks[next - 1], this.#marks[next]];
    return from ? Math.floor(from.end + ((to.end - from.end) * (ms - from.atMs)) / (to.atMs - from.atMs)) : to.end;
  }

  append(records: number): void {
    this.#base += records;
  }

  /** `phase`, in [0, 1), lets a topic's partitions take their turns instead of all growing at once. */
  produce(nowMs: number, perSecond: number, phase: number): void {
    this.#base = this.endAt(nowMs);
    this.#marks.push({ atMs: nowMs, end: this.#base });
    this.#sinceMs = nowMs;
    this.#perSecond = perSecond;
    this.#phase = phase;
  }

  /** Returns how many of these had been handled before. */
  handle(from: number, to: number): number {
    this.processed += to - from;
    const ranges = this.#handled;
    if (ranges[ranges.length - 1] === from) {
      ranges[ranges.length - 1] = to;
      return 0;
    }
    const again = this.handledIn(from, to);
    let first = 0;
    while (first < ranges.length && ranges[first + 1] < from) first += 2;
    let last = first;
    while (last < ranges.length && ranges[last] <= to) last += 2;
    const merged = last > first ? [Math.min(from, ranges[first]), Math.max(to, ranges[last - 1])] : [from, to];
    ranges.splice(first, last - first, ...merged);
    return again;
  }

  handledIn(from: number, to: number): number {
    let total = 0;
    for (let at = 0; at < this.#handled.length; at += 2) {
      total += Math.max(0, Math.min(to, this.#handled[at + 1]) - Math.max(from, this.#handled[at]));
    }
    return total;
  }
}
