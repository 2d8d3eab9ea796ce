import { mostOf, sumOf } from '../algorithms/aggregates.ts';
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
  /** The part of a record that each partition's busiest key had begun. */
  readonly #begun = new WeakMap<Cursor, number>();
  #turn = 0;

  constructor(concurrency: Concurrency) {
    this.#concurrency = concurrency;
  }

  /** `all` is not empty. A client that waits for its whole fetch takes them in their order, and any other shares its handlers fairly. */
  next(all: Waiting[]): Round {
    const { handlers, waitsForFetch } = this.#concurrency;
    const slowestMs = mostOf(all, ({ recordMs }) => recordMs) ?? 0;
    if (slowestMs === 0) return { parts: all, durationMs: 0, recordMs: 0 };
    const spanMs = Math.ceil(POLL_GRAIN_MS / slowestMs) * slowestMs;
    const first = waitsForFetch ? 0 : this.#turn++ % all.length;
    const wanted = [...all.slice(first), ...all.slice(0, first)].map((each) => this.#inOrderWithin(each, spanMs));
    if (!waitsForFetch) wanted.sort((left, right) => left.records * left.recordMs - right.records * right.recordMs);

    let leftMs = handlers * spanMs + this.#spareMs;
    const parts: Waiting[] = [];
    for (const [at, part] of wanted.entries()) {
      const room = leftMs / part.recordMs;
      const share = waitsForFetch ? Infinity : Math.ceil(room / (wanted.length - at) - ROUNDING);
      part.records = Math.min(part.records, share, Math.floor(room + ROUNDING));
      if (part.records === 0) break;
      leftMs -= part.records * part.recordMs;
      parts.push(part);
    }
    const isAll = sumOf(parts, ({ records }) => records) === sumOf(all, ({ records }) => records);
    this.#spareMs = isAll ? 0 : Math.min(leftMs, slowestMs);
    const recordMs = mostOf(parts, (each) => each.recordMs) ?? 0;
    return { parts, recordMs, durationMs: isAll ? Math.max(recordMs, this.#leastMsFor(parts)) : spanMs };
  }

  #widthOf({ partition }: Cursor): number {
    const { order, handlers } = this.#concurrency;
    return Math.min(handlers, order === 'partition' ? 1 : order === 'key' ? partition.keyWidth : Infinity);
  }

  /** As many of these records as their order lets through in that time. */
  #inOrderWithin({ cursor, records, recordMs }: Waiting, spanMs: number): Waiting {
    const most = (this.#widthOf(cursor) * spanMs) / recordMs + (this.#begun.get(cursor) ?? 0) + ROUNDING;
    this.#begun.set(cursor, most < records ? most % 1 : 0);
    return { cursor, records: Math.min(records, Math.floor(most)), recordMs };
  }

  #leastMsFor(parts: Waiting[]): number {
    return Math.max(
      sumOf(parts, ({ records, recordMs }) => records * recordMs) / this.#concurrency.handlers,
      mostOf(parts, ({ cursor, records, recordMs }) => (records * recordMs) / this.#widthOf(cursor)) ?? 0,
    );
  }
}
