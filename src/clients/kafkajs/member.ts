import type { Assignor } from '../../assignors/assignor.ts';
import type { Cause } from '../../group/rebalance.ts';
import type { Join, Rebalanced } from '../../membership/messages.ts';
import { timingOf } from '../../membership/timing.ts';
import { subscribedTopics } from '../../protocol/lead.ts';
import { decodeAssignment, type StickyUserData } from '../../protocol/messages.ts';
import { formatDuration } from '../../text/duration.ts';
import { messageOf } from '../../text/error.ts';
import type { LoadRole } from '../load-role.ts';
import type { Probe } from '../load-watch.ts';
import { listsOf, notify, type OnRebalance, type PartitionKey, toReport } from '../rebalance-report.ts';
import type { TopicLayout } from '../topic-layout.ts';
import { TopicWatch } from '../topic-watch.ts';
import { Driver, type Principal } from './driver.ts';
import { CoordinatorLink, type FindCoordinator, type GroupAssignment, type JoinReply, type Protocol } from './link.ts';
import type { Connections } from './probe.ts';
import { probeOf } from './probe.ts';
import { StandIn } from './stand-in.ts';

export interface Logger {
  info(message: string, extra?: object): void;
  warn(message: string, extra?: object): void;
  error(message: string, extra?: object): void;
}

/** One of this package's entries in a consumer's `partitionAssigners`. */
export interface OwnAssigner {
  cooperative: boolean;
  instanceId: string | undefined;
  onRebalance: OnRebalance | undefined;
  load: LoadRole;
  assignorFor(topics: string[]): Assignor;
  subscription(topics: string[], holding: StickyUserData | undefined): Buffer;
  assign(members: JoinReply['members']): Promise<GroupAssignment>;
}

/** What a consumer's assigners share, and what outlasts its memberships. */
export interface Consumer extends Connections {
  logger: Logger;
  assigners: Map<string, OwnAssigner>;
  topics: string[];
  /** What it was last given. */
  last: StickyUserData | undefined;
  find: FindCoordinator;
}

export interface JoinRequest {
  sessionTimeout: number;
  rebalanceTimeout: number;
  groupProtocols: Protocol[];
}

/** A consumer in its group, from `run` to `stop`: what it declares, how it leads and what it tells. */
export class GroupMember implements Principal {
  readonly driver: Driver;
  readonly standIn: StandIn;
  readonly #consumer: Consumer;
  readonly #probe: Probe;
  /** KafkaJS's, as of its last join. */
  offered: Protocol[];
  #watch: TopicWatch | undefined;
  #auditAtMs: number | undefined;
  #sizesSeen = '';

  constructor(consumer: Consumer, { sessionTimeout, rebalanceTimeout, groupProtocols }: JoinRequest) {
    const { cluster, groupId, assigners, find } = consumer;
    const instanceId = [...assigners.values()].find((each) => each.instanceId)?.instanceId;
    const terms = {
      ...timingOf(sessionTimeout, rebalanceTimeout),
      cooperative: groupProtocols.every(({ name }) => assigners.get(name)?.cooperative),
      isStatic: instanceId !== undefined,
    };
    this.#consumer = consumer;
    this.offered = groupProtocols;
    this.driver = new Driver(groupId, terms, new CoordinatorLink(cluster, find, groupId, instanceId), this);
    this.#probe = probeOf(consumer, this.driver.link);
    this.standIn = new StandIn(this.driver);
  }

  protocols({ owned, generation }: Join<string, PartitionKey>): Protocol[] {
    const { assigners, topics } = this.#consumer;
    this.#watch = undefined;
    this.#pauseMeasuring();
    this.#sizesSeen = this.#ownTopicSizes();
    const holding = owned.length > 0 ? { owned: listsOf(owned), generation } : undefined;
    return this.offered.map(({ name, metadata }) => ({
      name,
      metadata: assigners.get(name)?.subscription(topics, holding) ?? metadata,
    }));
  }

  lead(joined: JoinReply): Promise<GroupAssignment> {
    const own = this.driver.terms.cooperative && this.#consumer.assigners.get(joined.groupProtocol);
    if (own) return own.assign(joined.members);
    const assignment = this.standIn.leadThroughKafkaJs(joined);
    queueMicrotask(() => this.driver.pump());
    return assignment;
  }

  /** For the leader, which from now on also watches these topics. */
  async layoutOf(topics: string[]): Promise<TopicLayout> {
    const layout = await this.#probe.layout(topics);
    this.#watchTopics(topics, layout.topics);
    return layout;
  }

  /** KafkaJS's own look at its topics has found something. */
  onOwnTopicsInDoubt(): void {
    if (this.#sizesSeen !== this.#ownTopicSizes()) this.#rebalance('partitions-changed');
  }

  onAssignment(bytes: Uint8Array): void {
    this.#consumer.assigners.get(String(this.driver.joined?.groupProtocol))?.load.onAssignment(bytes);
  }

  onRebalanced(rebalanced: Rebalanced<PartitionKey>, joined: JoinReply): void {
    const { memberId, groupProtocol } = joined;
    const consumer = this.#consumer;
    const { groupId, logger, assigners } = consumer;
    const { isStatic, sessionMs } = this.driver.terms;
    consumer.last = { owned: listsOf(rebalanced.held), generation: rebalanced.generation };
    const mayHaveTakenOver = this.#auditAtMs === undefined && isStatic && !this.#watch && assigners.has(groupProtocol);
    this.#auditAtMs = mayHaveTakenOver ? performance.now() + sessionMs : Infinity;

    this.#measureIfLeading(joined);
    const report = toReport(rebalanced);
    const { held: _, ...logged } = report;
    logger.info('kafka-rebalance: rebalanced', { groupId, memberId, ...logged });
    const listeners = new Set([...assigners.values()].flatMap(({ onRebalance }) => onRebalance ?? []));
    notify(listeners, report, (error) => logger.error(`onRebalance failed: ${messageOf(error)}`, { groupId }));
  }

  onEnded(): void {
    this.#pauseMeasuring();
  }

  onDropped(cause: string): void {
    this.#pauseMeasuring();
    const { groupId, logger } = this.#consumer;
    const what =
      cause === 'poll-timeout'
        ? `made no progress for ${formatDuration(this.driver.terms.limitMs)}, so it leaves the group. Raise rebalanceTimeout, or call heartbeat() in the handler`
        : 'was dropped from the group, and will join again';
    logger.warn(`kafka-rebalance: the member ${what}`, { groupId, memberId: this.driver.joined?.memberId, cause });
  }

  onHeartbeat(): void {
    if (performance.now() >= (this.#auditAtMs ?? Infinity)) void this.#audit();
    this.#watch?.poll();
    if (this.#watch?.changed) this.#rebalance('partitions-changed');
  }

  /**
   * A static member that restarts takes its old place without a rebalance. If it led, nobody watches the topics now, and
   * if it owed a follow-up, some partitions have no owner. So it compares the group's assignment with the topics.
   */
  async #audit(): Promise<void> {
    const { joined } = this.driver;
    this.#auditAtMs = performance.now() + this.driver.terms.sessionMs;
    const group = await this.#probe.describe().catch(() => undefined);
    if (group?.state !== 'Stable' || joined !== this.driver.joined) return;
    this.#auditAtMs = Infinity;
    const assigned = new Map<string, number>();
    for (const { memberAssignment } of group.members) {
      for (const [topic, { length }] of decodeAssignment(memberAssignment).partitions)
        if (length > 0) assigned.set(topic, (assigned.get(topic) ?? 0) + length);
    }
    this.#watchTopics(
      subscribedTopics(group.members.map(({ memberMetadata: metadata }) => ({ metadata }))),
      assigned,
    ).check();
  }

  #watchTopics(topics: string[], assigned: ReadonlyMap<string, number>): TopicWatch {
    const fetch = async (): Promise<Map<string, number>> => (await this.#probe.layout(topics)).topics;
    this.#watch = new TopicWatch(assigned, fetch, this.#consumer.cluster.brokerPool.metadataMaxAge);
    return this.#watch;
  }

  #ownTopicSizes(): string {
    const known = this.#consumer.cluster.brokerPool.metadata?.topicMetadata ?? [];
    return known
      .map(({ topic, partitionMetadata }) => `${topic} ${partitionMetadata.length}`)
      .sort()
      .join();
  }

  /** A static leader that restarts is told its old id as the leader's: the instance id, and a UUID. */
  #measureIfLeading({ memberId, leaderId, groupProtocol }: JoinReply): void {
    const { assigners, topics, groupId, logger } = this.#consumer;
    for (const [name, { load, assignorFor, instanceId }] of assigners) {
      const leads = leaderId === memberId || (instanceId !== undefined && leaderId.slice(0, -37) === instanceId);
      load.onStable(leads && name === groupProtocol ? assignorFor(topics) : undefined, this.#probe, {
        onShift: () => this.#rebalance('load-changed'),
        onTrouble: (message) => logger.warn(`kafka-rebalance: ${message}`, { groupId, memberId }),
      });
    }
  }

  #pauseMeasuring(): void {
    for (const { load } of this.#consumer.assigners.values()) load.pause();
  }

  #rebalance(cause: Cause): void {
    this.#watch = undefined;
    this.driver.membership.rebalance(cause, performance.now());
    this.driver.pump();
  }
}
