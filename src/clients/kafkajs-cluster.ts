import type { Broker, Cluster } from 'kafkajs';
import { decodeAssignment, encodeAssignment, type StickyUserData } from '../protocol/messages.ts';
import { asBuffer, fetchSkipping, type TopicLayout, topicLayout } from './topic-layout.ts';
import { TopicWatch } from './topic-watch.ts';

const ABOUT_ONE_TOPIC = ['UNKNOWN_TOPIC_OR_PARTITION', 'INVALID_TOPIC_EXCEPTION', 'TOPIC_AUTHORIZATION_FAILED'];
const DEFAULT_METADATA_AGE_MS = 300_000;

type WithPool = Cluster & { brokerPool: { metadataMaxAge?: number; findConnectedBroker(): Promise<Broker> } };

/** Calls that KafkaJS's Broker has and its types leave out. */
interface Coordinator {
  joinGroup(request: object): Promise<unknown>;
  syncGroup(request: { generationId: number }): Promise<{ memberAssignment: Buffer | null }>;
  heartbeat(request: object): Promise<unknown>;
}

const taps = new WeakMap<Cluster, ClusterTap>();

/** Each consumer has a cluster of its own, which all of its assigners share. */
export function tapInto(cluster: Cluster): ClusterTap {
  const tap = taps.get(cluster) ?? new ClusterTap(cluster as WithPool);
  taps.set(cluster, tap);
  return tap;
}

/** KafkaJS tells an assigner neither what its member was given nor in which generation. Both pass the coordinator. */
export class ClusterTap {
  last: StickyUserData | undefined;
  readonly #cluster: WithPool;
  readonly #tapped = new WeakSet<Broker>();
  #watch: TopicWatch | undefined;

  constructor(cluster: WithPool) {
    this.#cluster = cluster;
    const find = cluster.findGroupCoordinator.bind(cluster);
    cluster.findGroupCoordinator = async (group) => this.#tap((await find(group)) as Broker & Coordinator);
  }

  /** For the leader, which from now on also watches these topics. */
  async layoutOf(topics: string[]): Promise<TopicLayout> {
    const layout = await this.#fetchLayout(topics);
    const everyMs = this.#cluster.brokerPool.metadataMaxAge ?? DEFAULT_METADATA_AGE_MS;
    this.#watch = new TopicWatch(layout.topics, async () => (await this.#fetchLayout(topics)).topics, everyMs);
    return layout;
  }

  /** Not as target topics: those would be created if missing, and a deleted one would fail every later refresh. */
  async #fetchLayout(topics: string[]): Promise<TopicLayout> {
    const broker = await this.#cluster.brokerPool.findConnectedBroker();
    const readOnly: Broker = Object.create(broker, { allowAutoTopicCreation: { value: false } });
    const isAboutOneTopic = (error: unknown): boolean => ABOUT_ONE_TOPIC.includes((error as { type: string }).type);
    const replies = await fetchSkipping(topics, (some) => readOnly.metadata(some), isAboutOneTopic);
    const rackOf = new Map(replies[0]?.brokers.map(({ nodeId, rack }) => [nodeId, rack]));
    const replicas = replies
      .flatMap((reply) => reply.topicMetadata)
      .map(({ topic, partitionMetadata }) => {
        const inOrder = partitionMetadata.toSorted((left, right) => left.partitionId - right.partitionId);
        return [topic, inOrder.map((partition) => partition.replicas)] as const;
      });
    return topicLayout(replicas, (node) => rackOf.get(node));
  }

  #tap(broker: Broker & Coordinator): Broker {
    if (this.#tapped.has(broker)) return broker;
    this.#tapped.add(broker);
    const { joinGroup, syncGroup, heartbeat } = broker;
    broker.joinGroup = (request) => {
      this.#watch = undefined;
      return joinGroup.call(broker, request);
    };
    broker.syncGroup = async (request) => {
      const reply = await syncGroup.call(broker, request);
      const { partitions } = decodeAssignment(reply.memberAssignment ?? new Uint8Array(0));
      this.last = { owned: partitions, generation: request.generationId };
      // A librdkafka leader can list a topic twice, and KafkaJS would read only the last list.
      return { ...reply, memberAssignment: asBuffer(encodeAssignment({ partitions })) };
    };
    broker.heartbeat = async (request) => {
      const reply = await heartbeat.call(broker, request);
      this.#watch?.poll();
      if (!this.#watch?.changed) return reply;
      // KafkaJS commits and rejoins on an error of this type.
      throw Object.assign(new Error("A topic of the group's has new partitions"), { type: 'REBALANCE_IN_PROGRESS' });
    };
    return broker;
  }
}
