import { assert } from '../../text/error.ts';
import { keyOf, type PartitionKey } from '../rebalance-report.ts';

/** A batch that a handler is working on. */
export interface BatchInHand {
  progressMs: number;
  done: Promise<void>;
  /** How often the member had gained partitions when the batch was asked for. */
  gains: number;
}

/** One ownership of one partition. A partition that comes back to the member gets a new one. */
export interface HeldPartition {
  readonly key: PartitionKey;
  readonly topic: string;
  readonly partition: number;
  phase: 'assigning' | 'reading' | 'revoking' | 'released';
  /** When the group took it away. A consumer that stops gives its partitions up without this. */
  revokedMs?: number;
  /** `onAssign`, and what else comes before the first fetch. */
  assigning?: Promise<unknown>;
  inHand?: BatchInHand | undefined;
  /** The last offset for which a commit was asked. */
  lastCommit?: string;
  /** It has no commit, and began at its end. `offset` is that end once it is known. */
  start?: { offset?: string } | undefined;
}

/** The partitions that a consumer holds, from `onAssign` until they are released. */
export class HeldPartitions {
  readonly #byTopic = new Map<string, Map<number, HeldPartition>>();

  get all(): HeldPartition[] {
    return [...this.#byTopic.values()].flatMap((partitions) => [...partitions.values()]);
  }

  find(topic: string, partition: number): HeldPartition | undefined {
    return this.#byTopic.get(topic)?.get(partition);
  }

  add(topic: string, partition: number): HeldPartition {
    assert(!this.find(topic, partition), 'a partition is released before it is assigned again');
    const held: HeldPartition = { key: keyOf(topic, partition), topic, partition, phase: 'assigning' };
    this.#byTopic.set(topic, (this.#byTopic.get(topic) ?? new Map()).set(partition, held));
    return held;
  }

  remove(held: HeldPartition): void {
    assert(held.phase === 'revoking' && !held.inHand, 'a partition is released only after its last record');
    held.phase = 'released';
    this.#byTopic.get(held.topic)?.delete(held.partition);
  }
}
