import { lastAtMost } from '../../algorithms/buckets.ts';
import { thin } from './thinning.ts';

/** Commits closer together than this share a point. */
const RESOLUTION_MS = 1000;

/** A change of the committed offset. After thinning it stands for several commits. */
export interface Commit {
  atMs: number;
  offset: number;
  /** The point before, where it is known. */
  previous: { atMs: number; offset: number } | undefined;
  /** The longest time without a change since that point. */
  gapMs: number;
}

/** A group's committed offset on one partition, over time. */
export class CommittedOffsets {
  /** How often the latest offset was committed again. Java does that for as long as it polls. */
  repeats = 0;
  lastCommitMs: number | undefined;
  readonly #times: number[] = [];
  readonly #offsets: number[] = [];
  /** Zero for a first point that says only since when its offset is known. */
  readonly #gaps: number[] = [];
  readonly #mostPoints: number;

  constructor(mostPoints: number) {
    this.#mostPoints = mostPoints;
  }

  get knownFromMs(): number | undefined {
    return this.#times[0];
  }

  get first(): number | undefined {
    return this.#offsets[0];
  }

  get latest(): number | undefined {
    return this.#offsets.at(-1);
  }

  /** The latest offset has stood since then, or longer. */
  get unchangedSinceMs(): number | undefined {
    return this.#times.at(-1);
  }

  /** Begins anew with an offset that was committed at some unknown time up to `atMs`, or with none. */
  start(atMs: number, offset: number | undefined): void {
    for (const list of [this.#times, this.#offsets, this.#gaps]) list.length = 0;
    if (offset !== undefined) this.#push(atMs, offset, 0);
  }

  add(atMs: number, offset: number): void {
    const [times, gaps, last] = [this.#times, this.#gaps, this.#times.length - 1];
    if (last >= 0 && atMs < times[last]) return;
    this.lastCommitMs = atMs;
    this.repeats = offset === this.#offsets[last] ? this.repeats + 1 : 0;
    if (this.repeats > 0) return;
    const gapMs = last < 0 ? Infinity : Math.max(1, atMs - times[last]);
    if (last > 0 && atMs - times[last - 1] < RESOLUTION_MS) {
      [times[last], this.#offsets[last], gaps[last]] = [atMs, offset, Math.max(gapMs, gaps[last])];
      return;
    }
    this.#push(atMs, offset, gapMs);
    thin(
      [times, this.#offsets, gaps],
      this.#mostPoints,
      // Both ends of a long gap stay, since they tell when a member stopped and when work went on.
      (at) => (times[at + 1] - times[at - 1]) * Math.max(gaps[at], gaps[at + 1]) ** 2,
      (at) => {
        gaps[at + 1] = Math.max(gaps[at], gaps[at + 1]);
      },
    );
  }

  /** Keeps the offset that stood at `fromMs`, and what came later. */
  forgetBefore(fromMs: number): void {
    if (fromMs <= (this.knownFromMs ?? Infinity)) return;
    const at = lastAtMost(this.#times, fromMs);
    for (const list of [this.#times, this.#offsets, this.#gaps]) list.splice(0, at);
    this.#gaps[0] = 0;
  }

  /** Between two points that stand for many commits, it is a straight line. Undefined before the first point. */
  at(atMs: number): number | undefined {
    const [times, offsets] = [this.#times, this.#offsets];
    const at = lastAtMost(times, atMs);
    if (at < 0 || at === times.length - 1) return offsets[at];
    const spanMs = times[at + 1] - times[at];
    if (this.#gaps[at + 1] >= spanMs / 2) return offsets[at];
    return offsets[at] + ((offsets[at + 1] - offsets[at]) * (atMs - times[at])) / spanMs;
  }

  /** The time of the last change up to `atMs`. Where points were dropped, it is the earliest that it can be. */
  lastChangeMs(atMs: number): number | undefined {
    const at = lastAtMost(this.#times, atMs);
    if (at < 0) return undefined;
    const withinGapMs = atMs - (this.#gaps[at + 1] ?? Infinity);
    return this.#gaps[at] > 0 || withinGapMs > this.#times[at] ? Math.max(this.#times[at], withinGapMs) : undefined;
  }

  /** The latest change. Undefined if none was seen. */
  get last(): Commit | undefined {
    return this.#gaps.at(-1) ? this.#changeAt(this.#times.length - 1) : undefined;
  }

  /** The changes after `fromMs`, the oldest first. */
  since(fromMs: number): Commit[] {
    const commits: Commit[] = [];
    for (let at = this.#times.length - 1; at >= 0 && this.#times[at] > fromMs && this.#gaps[at] > 0; at--)
      commits.push(this.#changeAt(at));
    return commits.reverse();
  }

  /** Adds the times of those changes to a set, which is far cheaper for a member with many partitions. */
  addTimesSince(fromMs: number, into: Set<number>): void {
    for (let at = this.#times.length - 1; at >= 0 && this.#times[at] > fromMs && this.#gaps[at] > 0; at--)
      into.add(this.#times[at]);
  }

  #changeAt(at: number): Commit {
    const [times, offsets] = [this.#times, this.#offsets];
    const previous = at > 0 ? { atMs: times[at - 1], offset: offsets[at - 1] } : undefined;
    return { atMs: times[at], offset: offsets[at], previous, gapMs: this.#gaps[at] };
  }

  #push(atMs: number, offset: number, gapMs: number): void {
    this.#times.push(atMs);
    this.#offsets.push(offset);
    this.#gaps.push(gapMs);
  }
}
