import { lastAtMost } from '../../src/algorithms/buckets.ts';

const BUCKET_MS = 100;

/** The time from each record's writing to the end of the batch that handled it. */
export class Waits {
  readonly #times: number[] = [];
  readonly #ends: number[][] = [];
  readonly #handled: number[] = [];
  readonly #records = new Map<number, number>();

  /** Each partition's end offset. Traffic must be even between two calls. */
  mark(atMs: number, ends: number[]): void {
    this.#times.push(atMs);
    for (const [partition, end] of ends.entries()) {
      this.#ends[partition] ??= [];
      this.#ends[partition].push(end);
    }
  }

  /** The partition is handled up to `to`, and ends at `end`. Records that are handled again do not count. */
  add(atMs: number, partition: number, to: number, end: number): void {
    const from = this.#handled[partition] ?? 0;
    if (to <= from) return;
    this.#handled[partition] = to;
    const [times, ends, middle] = [this.#times, this.#ends[partition], (from + to) / 2];
    const at = lastAtMost(ends, middle);
    const part = (middle - ends[at]) / ((ends[at + 1] ?? end) - ends[at]);
    const bucket = Math.round((atMs - times[at] - part * ((times[at + 1] ?? atMs) - times[at])) / BUCKET_MS);
    this.#records.set(bucket, (this.#records.get(bucket) ?? 0) + to - from);
  }

  get figures(): { meanWaitMs: number; p99WaitMs: number } {
    const all = [...this.#records].sort(([left], [right]) => left - right);
    const total = all.reduce((sum, [, records]) => sum + records, 0);
    let [seen, sum, p99] = [0, 0, 0];
    for (const [bucket, records] of all) {
      if (seen < 0.99 * total) p99 = bucket;
      [seen, sum] = [seen + records, sum + bucket * records];
    }
    return { meanWaitMs: (BUCKET_MS * sum) / total, p99WaitMs: BUCKET_MS * p99 };
  }
}
