import type { Batch, EachBatchHandler, EachMessageHandler, TopicPartition } from 'kafkajs';
import { assert } from '../../text/error.ts';
import type { Driver } from './driver.ts';
import { isInterruption, partitionRevoked } from './errors.ts';
import { turnGiver } from './event-loop.ts';
import type { BatchInHand, HeldPartition, HeldPartitions } from './held-partitions.ts';
import type { Runner } from './internals.ts';
import type { Positions } from './positions.ts';

/** How long a handler that would have to repeat its work may go on with a revoked partition before `heartbeat()` throws. */
const GRACE_MS = 1000;

/** Knows which batches the program's handlers have in hand, and ends those of partitions that the member may not read. */
export class Handlers {
  readonly #runner: Runner;
  readonly #driver: Driver;
  readonly #held: HeldPartitions;
  readonly #positions: Positions;
  readonly #giveTurn: () => Promise<void> | undefined;
  readonly #inHand = new Set<BatchInHand>();
  readonly #gainsAtFetch = new WeakMap<Batch, number>();
  #gains = 0;

  constructor(runner: Runner, driver: Driver, held: HeldPartitions, positions: Positions) {
    this.#runner = runner;
    this.#driver = driver;
    this.#held = held;
    this.#positions = positions;
    this.#giveTurn = turnGiver(driver);

    const { consumerGroup: group, handleBatch, eachMessage, eachBatch } = runner;
    const { fetch, hasSeekOffset, resolveOffset } = group;
    group.heartbeat = this.#giveTurn;
    group.fetch = async (nodeId) => {
      const gains = this.#gains;
      const batches = await fetch.call(group, nodeId);
      for (const batch of batches) this.#gainsAtFetch.set(batch, gains);
      return batches;
    };
    // KafkaJS asks this before each call of `eachMessage`, and leaves the rest of the batch if it is true.
    group.hasSeekOffset = (place) =>
      (eachMessage !== null && !this.#mayGoOn(place)) ||
      (group.seekOffset.size > 0 && hasSeekOffset.call(group, place));
    group.resolveOffset = (place) => {
      const { inHand } = held.find(place.topic, place.partition) ?? {};
      if (inHand?.isCutShort) return;
      if (inHand) inHand.progressMs = performance.now();
      resolveOffset.call(group, place);
    };
    runner.handleBatch = (batch) => this.#handle(batch, () => handleBatch.call(runner, batch));
    runner.eachMessage = eachMessage && this.#watchMessages(eachMessage);
    runner.eachBatch = eachBatch && this.#watchBatches(eachBatch);
  }

  get busySinceMs(): number {
    return Math.min(...[...this.#inHand].map(({ progressMs }) => progressMs));
  }

  /** A fetcher asks again only when all its batches are over. So they end early, or a gained partition would wait for them. */
  onGained(): void {
    this.#gains++;
  }

  #isReadable(held: HeldPartition | undefined): held is HeldPartition {
    return held?.phase === 'reading' && this.#driver.mayRead;
  }

  #mayGoOn({ topic, partition }: TopicPartition): boolean {
    const held = this.#held.find(topic, partition);
    return this.#isReadable(held) && held.inHand?.gains === this.#gains;
  }

  /** A batch that is dropped is fetched again, by whoever owns its partition then. */
  async #handle(batch: Batch & { fetchedOffset: string }, handle: () => Promise<void>): Promise<void> {
    const held = this.#held.find(batch.topic, batch.partition);
    const gains = this.#gainsAtFetch.get(batch);
    if (!this.#isReadable(held) || gains !== this.#gains || !this.#positions.isAt(held, batch.fetchedOffset)) return;
    assert(!held.inHand, 'a partition has one batch in hand at a time');
    let finish = (): void => {};
    const done = new Promise<void>((resolve) => {
      finish = resolve;
    });
    const inHand = { progressMs: performance.now(), done, gains, isCutShort: false };
    held.inHand = inHand;
    this.#inHand.add(inHand);
    try {
      await handle();
    } catch (error) {
      if (!isInterruption(error)) throw error;
    } finally {
      held.inHand = undefined;
      this.#inHand.delete(inHand);
      finish();
    }
  }

  #watchMessages(eachMessage: EachMessageHandler): EachMessageHandler {
    return (payload) => {
      const [held, inHand] = this.#begin(payload);
      payload.heartbeat = () => this.#heartbeat(held, inHand, GRACE_MS);
      return eachMessage(payload);
    };
  }

  #watchBatches(eachBatch: EachBatchHandler): EachBatchHandler {
    return async (payload) => {
      const [held, inHand] = this.#begin(payload.batch);
      const { resolveOffset, isStale } = payload;
      let hasResolved = false;
      let wasToldStale = false;
      await eachBatch({
        ...payload,
        heartbeat: () => this.#heartbeat(held, inHand, hasResolved ? 0 : GRACE_MS),
        resolveOffset: (offset) => {
          hasResolved = true;
          if (held.phase !== 'released') resolveOffset(offset);
        },
        isStale: () => {
          // A handler that leaves resolving to KafkaJS can only stop by repeating its whole batch, so it may finish.
          const canStop = hasResolved || !this.#runner.eachBatchAutoResolve;
          wasToldStale ||= this.#driver.membership.isOut || (held.revokedMs !== undefined && canStop);
          return wasToldStale || isStale();
        },
      });
      inHand.isCutShort = wasToldStale;
    };
  }

  #begin({ topic, partition }: TopicPartition): [HeldPartition, BatchInHand] {
    const held = this.#held.find(topic, partition);
    assert(held?.inHand && held.phase !== 'assigning', 'a record is handled only between onAssign and onRevoke');
    held.inHand.progressMs = performance.now();
    return [held, held.inHand];
  }

  /** The handler's own call. As in KafkaJS alone, it throws when the handler must give way to a rebalance. */
  async #heartbeat(held: HeldPartition, inHand: BatchInHand, graceMs: number): Promise<void> {
    // A timer that outlives the batch which it was made for speaks for all handlers, as it does in KafkaJS alone.
    const isOwn = held.inHand === inHand;
    for (const each of isOwn ? [inHand] : this.#inHand) each.progressMs = performance.now();
    await this.#giveTurn();
    const isOverdue = performance.now() - (held.revokedMs ?? Infinity) >= graceMs;
    if (isOwn && (isOverdue || !this.#driver.mayRead)) throw partitionRevoked();
  }
}
