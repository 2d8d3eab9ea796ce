import { KafkaRebalanceError } from '../text/error.ts';

const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });

export function malformed(what: string, at: number): KafkaRebalanceError {
  return new KafkaRebalanceError('MALFORMED_BYTES', `malformed consumer protocol bytes: ${what} at byte ${at}.`);
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** Reads Kafka's big-endian types. Every length is checked against the bytes that are left before it is used. */
export class Reader {
  readonly bytes: Uint8Array;
  readonly view: DataView;
  at = 0;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
    this.view = viewOf(bytes);
  }

  get left(): number {
    return this.bytes.length - this.at;
  }

  /** Returns where the skipped bytes start. */
  skip(length: number): number {
    const { at } = this;
    if (length < 0 || length > this.bytes.length - at) throw malformed(`a field of length ${length}`, at);
    this.at = at + length;
    return at;
  }

  int16(): number {
    return this.view.getInt16(this.skip(2));
  }

  int32(): number {
    return this.view.getInt32(this.skip(4));
  }

  float64(): number {
    return this.view.getFloat64(this.skip(8));
  }

  /** The length of an array whose items take at least `itemBytes` each. */
  count(itemBytes: number): number {
    const count = this.int32();
    if (count < 0 || count * itemBytes > this.left) throw malformed(`an array of length ${count}`, this.at - 4);
    return count;
  }

  version(): number {
    const version = this.int16();
    if (version < 0) throw malformed(`version ${version}`, 0);
    return version;
  }

  string(length = this.int16()): string {
    return utf8.decode(this.bytes.subarray(this.skip(length), this.at));
  }

  nullableString(): string | null {
    const length = this.int16();
    return length === -1 ? null : this.string(length);
  }

  nullableBytes(): Uint8Array | null {
    const length = this.int32();
    return length === -1 ? null : this.bytes.subarray(this.skip(length), this.at);
  }

  strings(): string[] {
    return Array.from({ length: this.count(2) }, () => this.string());
  }

  partitionsPerTopic(): Map<string, number[]> {
    const result = new Map<string, number[]>();
    for (let topics = this.count(6); topics > 0; topics--) {
      const topic = this.string();
      const partitions = result.get(topic) ?? [];
      for (let left = this.count(4); left > 0; left--) partitions.push(this.int32());
      result.set(topic, partitions);
    }
    return result;
  }

  /** Checks a list of partitions per topic without building it. Returns how many topics it has. */
  skipPartitionsPerTopic(): number {
    const topics = this.count(6);
    const { view } = this;
    const end = this.bytes.length;
    let { at } = this;
    for (let left = topics; left > 0; left--) {
      const nameLength = at + 2 <= end ? view.getInt16(at) : -1;
      const countAt = at + 2 + nameLength;
      const count = nameLength >= 0 && countAt + 4 <= end ? view.getInt32(countAt) : -1;
      if (count < 0 || count > (end - countAt - 4) >> 2) throw malformed("a topic's partitions", at);
      at = countAt + 4 + (count << 2);
    }
    this.at = at;
    return topics;
  }
}
