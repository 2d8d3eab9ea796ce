import { accumulate } from '../algorithms/buckets.ts';
import { viewOf } from './reader.ts';
import { encodeName } from './writer.ts';

/** Topic names as bytes, so that a leader can match and write millions of them without making a string. */
export class TopicTable {
  /** The name of topic t runs from `start[t]` up to `start[t + 1]`. Three spare bytes follow the last. */
  readonly start: Int32Array;
  readonly view: DataView;
  readonly #slots: Int32Array;
  readonly #shift: number;

  constructor(names: readonly string[]) {
    const joined = `${names.join('')}   `;
    const bytes = new TextEncoder().encode(joined);
    const start = new Int32Array(names.length + 1);
    // Kafka allows only ASCII in topic names, where a character is a byte.
    const isAscii = bytes.length === joined.length;
    for (let topic = 0; topic < names.length; topic++) {
      start[topic + 1] = isAscii ? names[topic].length : encodeName(names[topic]).length;
    }
    this.start = accumulate(start);
    this.view = viewOf(bytes);
    this.#shift = Math.clz32(names.length + 1) - 2;
    const slots = new Int32Array(2 ** (32 - this.#shift)).fill(-1);
    for (let topic = 0; topic < names.length; topic++) {
      let slot = hash(this.view, start[topic], start[topic + 1] - start[topic]) >>> this.#shift;
      while (slots[slot] >= 0) slot = (slot + 1) & (slots.length - 1);
      slots[slot] = topic;
    }
    this.#slots = slots;
  }

  /** The topic with the name at `at`, or -1. */
  find(view: DataView, at: number, length: number): number {
    const slots = this.#slots;
    const { start } = this;
    for (let slot = hash(view, at, length) >>> this.#shift; ; slot = (slot + 1) & (slots.length - 1)) {
      const topic = slots[slot];
      if (topic < 0) return -1;
      if (start[topic + 1] - start[topic] === length && sameBytes(view, at, this.view, start[topic], length))
        return topic;
    }
  }
}

function hash(view: DataView, at: number, length: number): number {
  let state = length;
  const lastWord = at + length - 4;
  if (length < 4) for (let next = at; next < at + length; next++) state = (state << 8) | view.getUint8(next);
  else {
    for (let next = at; next < lastWord; next += 4) state = stir(state ^ view.getInt32(next, true));
    state ^= view.getInt32(lastWord, true);
  }
  return Math.imul(stir(state), 0x85ebca6b);
}

function stir(value: number): number {
  const product = Math.imul(value, 0x9e3779b1);
  return product ^ (product >>> 15);
}

/** Four bytes at a time. The last word may overlap the one before it. */
export function sameBytes(left: DataView, leftAt: number, right: DataView, rightAt: number, length: number): boolean {
  if (length < 4) {
    for (let at = 0; at < length; at++) if (left.getUint8(leftAt + at) !== right.getUint8(rightAt + at)) return false;
    return true;
  }
  const last = length - 4;
  for (let at = 0; at < last; at += 4) {
    if (left.getInt32(leftAt + at, true) !== right.getInt32(rightAt + at, true)) return false;
  }
  return left.getInt32(leftAt + last, true) === right.getInt32(rightAt + last, true);
}
