// The user data of strategies that go by traffic. A later version may only add fields at the end.
import type { Estimate } from '../group/traffic.ts';
import { malformed, Reader } from './reader.ts';
import { Writer } from './writer.ts';

const VERSION = 0;

/** In a member's subscription. */
export interface LoadUserData {
  capacity: number;
  /** Sticky's user data, for a member that has let go of everything. */
  remembered: Uint8Array | null;
  /** The user data of its last assignment: an encoded estimate, for whoever leads next. */
  handed: Uint8Array | null;
}

export function encodeLoadUserData({ capacity, remembered, handed }: LoadUserData): Uint8Array {
  return new Writer().int16(VERSION).float64(capacity).bytes(remembered).bytes(handed).finish();
}

export function decodeLoadUserData(bytes: Uint8Array | null): LoadUserData {
  if (!bytes?.length) return { capacity: 1, remembered: null, handed: null };
  const reader = new Reader(bytes);
  reader.version();
  const capacity = reader.float64();
  if (!(capacity > 1e-9 && capacity < 1e9)) throw malformed('a capacity', 2);
  return { capacity, remembered: reader.nullableBytes(), handed: reader.nullableBytes() };
}

/** The broker stores all members' user data in one record, of a megabyte at most. */
const MOST_HANDED_BYTES = 32_000;
/** An amount is two bytes, on a scale of logarithms that is exact to a thousandth. */
const GRADES_PER_DOUBLING = 512;
const ZERO = -(2 ** 15);

/** Null for a group too large to hand its rates on. */
export function encodeEstimate({ produce, backlog, tolerance }: Estimate): Uint8Array | null {
  const size = [...produce].reduce((sum, [topic, rates]) => sum + 6 + topic.length + 4 * rates.length, 0);
  if (size > MOST_HANDED_BYTES) return null;
  const writer = new Writer().int16(VERSION).float64(tolerance).int32(produce.size);
  const write = (amount = 0): Writer =>
    writer.int16(Math.max(ZERO, Math.round(GRADES_PER_DOUBLING * Math.log2(amount))));
  for (const [topic, rates] of produce) {
    writer.string(topic).int32(rates.length);
    for (const rate of rates) write(rate);
    for (const at of rates.keys()) write(backlog.get(topic)?.[at]);
  }
  return writer.finish();
}

export function decodeEstimate(bytes: Uint8Array): Estimate {
  const reader = new Reader(bytes);
  reader.version();
  const estimate = { tolerance: reader.float64(), produce: new Map(), backlog: new Map() };
  if (!(estimate.tolerance >= 0)) throw malformed('a tolerance', 2);
  const read = (): number => {
    const grade = reader.int16();
    return grade === ZERO ? 0 : 2 ** (grade / GRADES_PER_DOUBLING);
  };
  for (let left = reader.count(6); left > 0; left--) {
    const topic = reader.string();
    const length = reader.count(4);
    for (const amounts of [estimate.produce, estimate.backlog]) amounts.set(topic, Array.from({ length }, read));
  }
  return estimate;
}
