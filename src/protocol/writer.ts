import { invalid } from '../text/error.ts';
import { quote } from '../text/words.ts';

const utf8 = new TextEncoder();
const MAX_STRING_BYTES = 32_767;

export type PartitionsPerTopic = ReadonlyMap<string, readonly number[]>;

export function encodeName(name: string): Uint8Array {
  const bytes = utf8.encode(name);
  if (bytes.length > MAX_STRING_BYTES) throw invalid(`${quote(name)} is longer than Kafka's limit of 32,767 bytes.`);
  return bytes;
}

/** Writes one member's message in Kafka's big-endian types. */
export class Writer {
  readonly #bytes: number[] = [];

  int16(value: number): this {
    this.#bytes.push(value >> 8, value);
    return this;
  }

  int32(value: number): this {
    return this.int16(value >> 16).int16(value);
  }

  float64(value: number): this {
    const view = new DataView(new ArrayBuffer(8));
    view.setFloat64(0, value);
    return this.#raw(new Uint8Array(view.buffer));
  }

  string(value: string | null): this {
    if (value === null) return this.int16(-1);
    const bytes = encodeName(value);
    return this.int16(bytes.length).#raw(bytes);
  }

  bytes(value: Uint8Array | null): this {
    return value === null ? this.int32(-1) : this.int32(value.length).#raw(value);
  }

  strings(values: readonly string[]): this {
    this.int32(values.length);
    for (const value of values) this.string(value);
    return this;
  }

  partitionsPerTopic(lists: PartitionsPerTopic): this {
    this.int32(lists.size);
    for (const [topic, partitions] of lists) {
      this.string(topic).int32(partitions.length);
      for (const partition of partitions) this.int32(partition);
    }
    return this;
  }

  finish(): Uint8Array {
    return new Uint8Array(this.#bytes);
  }

  #raw(bytes: Uint8Array): this {
    for (const byte of bytes) this.#bytes.push(byte);
    return this;
  }
}
