import { lastAtMost } from '../../algorithms/buckets.ts';
import { thin } from './thinning.ts';

export type Point = [atMs: number, offset: number];

/** A partition's end offset over time: a straight line between the points that are known. */
export class EndOffsets {
  #times: number[] = [];
  #offsets: number[] = [];
  readonly #mostPoints: number;
  #firstPollMs = Infinity;

  constructor(mostPoints: number) {
    this.#mostPoints = mostPoints;
  }

  get latest(): number | undefined {
    return this.#offsets.at(-1);
  }

  get knownFromMs(): number | undefined {
    return this.#times[0];
  }

  add(atMs: number, offset: number): void {
    // An end that falls means that the topic was made anew, or truncated.
    if (offset < (this.latest ?? 0)) [this.#times, this.#offsets] = [[], []];
    this.#firstPollMs = Math.min(this.#firstPollMs, atMs);
    const isFlat = this.#offsets.at(-2) === offset;
    this.#times[this.#times.length - Number(isFlat)] = atMs;
    if (!isFlat) this.#offsets.push(offset);
    this.#thin();
  }

  /** Takes points from the records' timestamps, for the time before the first point. One that is out of order is left out. */
  addEarlier(points: readonly Point[]): void {
    for (const [atMs, offset] of points.toSorted((left, right) => right[0] - left[0])) {
      if (atMs >= this.#times[0] || offset > this.#offsets[0]) continue;
      this.#times.unshift(atMs);
      this.#offsets.unshift(offset);
    }
    this.#thin();
  }

  /** Keeps only what the polls have shown. */
  dropEarlier(): void {
    const earlier = this.#times.filter((atMs) => atMs < this.#firstPollMs).length;
    for (const list of [this.#times, this.#offsets]) list.splice(0, earlier);
  }

  at(atMs: number): number {
    const [times, offsets] = [this.#times, this.#offsets];
    if (times.length === 0 || atMs <= times[0]) return offsets[0] ?? 0;
    const at = lastAtMost(times, atMs);
    if (at === times.length - 1) return offsets[at];
    return offsets[at] + ((offsets[at + 1] - offsets[at]) * (atMs - times[at])) / (times[at + 1] - times[at]);
  }

  /** Records a second, over the part of that time that is known. */
  rate(fromMs: number, toMs: number): number | undefined {
    const spanMs = toMs - Math.max(fromMs, this.#times[0] ?? toMs);
    return spanMs > 0 ? (1000 * (this.at(toMs) - this.at(fromMs))) / spanMs : undefined;
  }

  /** When the record at this offset was written. Undefined if that was before the first point, or has not happened. */
  writtenAt(offset: number): number | undefined {
    const [times, offsets] = [this.#times, this.#offsets];
    if (offset >= (this.latest ?? 0) || offset < offsets[0]) return undefined;
    const at = lastAtMost(offsets, offset);
    return times[at] + ((times[at + 1] - times[at]) * (offset + 1 - offsets[at])) / (offsets[at + 1] - offsets[at]);
  }

  /**
   * The latest that this record can have been written. Before the first poll the points lie far apart, and a line between
   * them is a guess. Undefined if it has not been written.
   */
  writtenBy(offset: number): number | undefined {
    const nextMs = this.#times[lastAtMost(this.#offsets, offset) + 1];
    return nextMs > this.#firstPollMs ? (this.writtenAt(offset) ?? nextMs) : nextMs;
  }

  #thin(): void {
    const [times, offsets] = [this.#times, this.#offsets];
    // By how much a record's time would be off without the point, so that the corners of bursts stay.
    const errorAt = (at: number): number => {
      const part = (offsets[at] - offsets[at - 1]) / Math.max(1, offsets[at + 1] - offsets[at - 1]);
      return Math.abs(times[at] - times[at - 1] - part * (times[at + 1] - times[at - 1]));
    };
    thin([times, offsets], this.#mostPoints, errorAt);
  }
}
