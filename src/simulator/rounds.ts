import { mostOf } from '../algorithms/aggregates.ts';
import type { Concurrency } from '../profiles/concurrency.ts';
import { POLL_GRAIN_MS } from '../scenario/limits.ts';
import type { Cursor } from './batch.ts';

/** A partition's records that a member may start. */
export interface Waiting {
  cursor: Cursor;
  records: number;
  recordMs: number;
}

export interface Round {
  parts: Waiting[];
  durationMs: number;
  /** That of its slowest record. */
  recordMs: number;
}

const ROUNDING = 1e-9;

/**
 * Shares a member's handlers among its partitions, for about one poll's time or one record's, so that the cost of a run does not
 * follow its traffic. What rounding leaves of a round's time is carried over, which keeps the rate exact.
 */
export class Rounds {
  readonly #concurrency: Concurrency;
  #spareMs = 0;

  #turn = 0;

  constructor(concurrency: Concurrency) {
    this.#concurrency = concurrency;
  }

  /** `all` is not empty, and is cut down to what the round takes. */
  next(all: Waiting[]): Round {
    const { handlers } = this.#concurrency;
    let recordMs = 0;
    for (const each of all) recordMs = Math.max(recordMs, each.recordMs);
    if (recordMs === 0) return { parts: all, durationMs: 0, recordMs };
    const spanMs = Math.ceil(POLL_GRAIN_MS / recordMs) * recordMs;

    let [workMs, longestMs] = [0, recordMs];
    for (const part of all) {
      const { cursor } = part;
      const width = this.#widthOf(cursor);
      const inOrder = (width * spanMs) / part.recordMs + cursor.begun + ROUNDING;
      longestMs = Math.max(longestMs, (part.records * part.recordMs) / width);
      cursor.begun = inOrder < part.records ? inOrder % 1 : 0;
      part.records = Math.min(part.records, Math.floor(inOrder));
      workMs += part.records * part.recordMs;
    }
    if (workMs > handlers * spanMs + this.#spareMs) return this.#share(all, spanMs);
    this.#spareMs = 0;
    return { parts: all, recordMs, durationMs: Math.min(spanMs, Math.max(longestMs, workMs / handlers)) };
  }

  /** A client that waits for its whole fetch takes the partitions in their order, and any other shares its handlers fairly. */
  #share(all: Waiting[], spanMs: number): Round {
    const { handlers, waitsForFetch } = this.#concurrency;
    const first = this.#turn++ % all.length;
    const wanted = waitsForFetch
      ? all
      : [...all.slice(first), ...all.slice(0, first)].sort(
          (left, right) => left.records * left.recordMs - right.records * right.recordMs,
        );
    let leftMs = handlers * spanMs + this.#spareMs;
    const parts: Waiting[] = [];
    for (const [at, part] of wanted.entries()) {
      const room = leftMs / part.recordMs;
      const share = waitsForFetch ? Infinity : Math.ceil(room / (wanted.length - at) - ROUNDING);
      part.records = Math.min(part.records, share, Math.floor(room + ROUNDING));
      if (part.records <= 0) break;
      leftMs -= part.records * part.recordMs;
      parts.push(part);
    }
    this.#spareMs = Math.min(leftMs, spanMs);
    return { parts, recordMs: mostOf(parts, ({ recordMs }) => recordMs) ?? 0, durationMs: spanMs };
  }

  #widthOf({ partition }: Cursor): number {
    const { order, handlers } = this.#concurrency;
    return Math.min(handlers, order === 'partition' ? 1 : order === 'key' ? partition.keyWidth : Infinity);
  }
}
