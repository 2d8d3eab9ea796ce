import { keyOf, type PartitionKey } from '../rebalance-report.ts';
import type { Callback, Consumer, Stream } from './consumer.ts';

/** A consumer's open streams, and whether the program is through with the records that they were given. */
export class Streams {
  /** With the partition of the record that was read last. The program asks for the next only when it has handled that one. */
  readonly #inHand = new Map<Stream, PartitionKey | undefined>();

  constructor(consumer: Consumer) {
    const consume = consumer.consume.bind(consumer);
    consumer.consume = (options, callback?: Callback<Stream>) =>
      callback
        ? consume(options, (error, stream) => callback(error, stream && this.#follow(stream)))
        : consume(options)?.then((stream) => this.#follow(stream));
  }

  /** A stream's buffer does not show whose records it has, so it must be empty. */
  areThroughWith(partitions: ReadonlySet<PartitionKey>): boolean {
    return [...this.#inHand].every(([stream, key]) => stream.readableLength === 0 && !(key && partitions.has(key)));
  }

  close(): Promise<unknown> {
    return Promise.allSettled([...this.#inHand.keys()].map((stream) => stream.close()));
  }

  #follow(stream: Stream): Stream {
    const read = stream.read.bind(stream);
    stream.read = (size) => {
      const record = read(size);
      // Node itself calls `read(0)`, to fill the buffer.
      if (size !== 0 && this.#inHand.has(stream))
        this.#inHand.set(stream, record ? keyOf(record.topic, record.partition) : undefined);
      return record;
    };
    this.#inHand.set(stream, undefined);
    stream.once('close', () => this.#inHand.delete(stream));
    return stream;
  }
}
