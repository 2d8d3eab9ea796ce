import OffsetManager from 'kafkajs/src/consumer/offsetManager/index.js';
import type { Commits } from './commits.ts';
import type { HeldPartition, HeldPartitions } from './held-partitions.ts';
import type { ConsumerGroup, TopicOffsets } from './internals.ts';
import { ownOffsetCache } from './offset-cache.ts';

/**
 * Where the consumer is in each partition. KafkaJS makes a new offset manager after each rebalance, and so forgets that.
 * This keeps one for the whole membership, and adds and removes partitions in place.
 */
export class Positions {
  readonly #group: ConsumerGroup;
  readonly #held: HeldPartitions;
  readonly #commits: Commits;
  /** Seeks and look-ups of offsets take turns, so that a late answer cannot land in a partition's next ownership. */
  #last: Promise<unknown> = Promise.resolve();
  #hasNewStarts = false;

  constructor(group: ConsumerGroup, held: HeldPartitions, commits: Commits) {
    this.#group = group;
    this.#held = held;
    this.#commits = commits;
    const cache = ownOffsetCache(group.cluster, group.groupId);
    group.offsetManager = new OffsetManager({
      ...group,
      cluster: Object.create(group.cluster, { committedOffsets: { value: () => cache } }),
      memberAssignment: Object.fromEntries(group.topicsSubscribed.map((topic) => [topic, []])),
      coordinator: {
        isConnected: () => true,
        offsetCommit: (request: { topics: TopicOffsets[] }) => commits.offsetCommit(request),
        offsetFetch: (request: object) => this.#fetchCommits(request),
      },
    });

    // KafkaJS calls this before each fetch. It applies seeks, and finds the first position of partitions that have none.
    const { seekOffsets } = group;
    group.seekOffsets = (assignment) =>
      this.#inTurn(async () => {
        const readable = assignment.map(({ topic, partitions }) => ({
          topic,
          partitions: partitions.filter((partition) => held.find(topic, partition)?.phase === 'reading'),
        }));
        await seekOffsets.call(group, readable);
        // If this fails, `commitFinal` tries again.
        if (this.#hasNewStarts) this.#commitStarts().catch(() => {});
      });
  }

  /** Whether the next record to handle is at this offset. */
  isAt({ topic, partition }: HeldPartition, offset: string): boolean {
    const manager = this.#group.offsetManager;
    const isKnown = manager.committedOffsets()[topic][partition] !== undefined;
    return isKnown && String(manager.nextOffset(topic, partition)) === offset;
  }

  /** Each of these will start at its commit. */
  add(partitions: HeldPartition[]): Promise<void> {
    return this.#inTurn(async () => {
      const manager = this.#group.offsetManager;
      for (const held of partitions.filter(({ phase }) => phase === 'assigning')) {
        manager.clearOffsets(held);
        manager.memberAssignment[held.topic].push(held.partition);
        held.phase = 'reading';
      }
    });
  }

  remove(partitions: HeldPartition[]): void {
    const manager = this.#group.offsetManager;
    for (const held of partitions) manager.clearOffsets(held);
    for (const topic of new Set(partitions.map((held) => held.topic)))
      manager.memberAssignment[topic] = manager.memberAssignment[topic].filter((each) => this.#held.find(topic, each));
  }

  /** With auto-commit, leaves the next owners of these partitions exactly where this member stopped. */
  async commitFinal(partitions: HeldPartition[]): Promise<void> {
    const { autoCommit, offsetManager, seekOffset } = this.#group;
    if (!autoCommit) return;
    await this.#inTurn(async () => {
      for (const { topic, partition } of partitions) {
        // A seek that was meant for a partition that never began stays pending, as in KafkaJS alone.
        const seek = offsetManager.memberAssignment[topic].includes(partition) && seekOffset.pop(topic, partition);
        if (seek) await offsetManager.seek(seek);
      }
    });
    await this.#commits.settled();
    const unstored = partitions.filter(
      ({ phase, start, lastCommit }) => phase === 'revoking' && start?.offset && start.offset === lastCommit,
    );
    await Promise.all([this.#commit(unstored), offsetManager.commitOffsets()]);
  }

  async #fetchCommits(request: object): Promise<unknown> {
    const reply = await this.#commits.offsetFetch(request);
    const { autoCommit, topicConfigurations } = this.#group;
    for (const { topic, partitions } of reply.responses) {
      if (!autoCommit || topicConfigurations[topic].fromBeginning) continue;
      for (const { partition, offset } of partitions) {
        const held = this.#held.find(topic, Number(partition));
        if (!held || Number(offset) >= 0) continue;
        held.start = {};
        this.#hasNewStarts = true;
      }
    }
    return reply;
  }

  /**
   * A partition without a commit starts at its end. Its next owner would start at a later end, and skip what came between.
   * The starting position is committed at once, because a member that is killed commits nothing more.
   */
  #commitStarts(): Promise<unknown> {
    this.#hasNewStarts = false;
    const cache = this.#group.offsetManager.committedOffsets();
    const begun = this.#held.all.filter(({ topic, partition, start, lastCommit }) => {
      // The program's own commit counts for more. A negative one only asks for a reset.
      if (!start || start.offset || Number(lastCommit) >= 0) return false;
      start.offset = cache[topic][partition];
      return start.offset !== undefined;
    });
    return this.#commit(begun);
  }

  async #commit(partitions: HeldPartition[]): Promise<void> {
    const topics = partitions.map(({ topic, partition, start }) => ({
      topic,
      partitions: [{ partition, offset: String(start?.offset) }],
    }));
    const request = { groupId: this.#group.groupId, topics };
    if (topics.length > 0) await this.#commits.offsetCommit(request);
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    const turn = this.#last.then(work);
    this.#last = turn.catch(() => {});
    return turn;
  }
}
