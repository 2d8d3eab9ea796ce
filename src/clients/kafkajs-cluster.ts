import type { Broker } from 'kafkajs';
import { decodeAssignment, encodeAssignment, type StickyUserData } from '../protocol/messages.ts';
import { requireMethods } from './client-shape.ts';
import { type ConsumerCluster, fetchLayout, KAFKAJS, readAroundLeaderless } from './kafkajs-metadata.ts';
import { asBuffer, type TopicLayout } from './topic-layout.ts';
import { TopicWatch } from './topic-watch.ts';

/** Calls that KafkaJS's Broker has and its types leave out. */
interface Coordinator {
  joinGroup(request: object): Promise<unknown>;
  syncGroup(request: { generationId: number }): Promise<{ memberAssignment: Buffer | null }>;
  heartbeat(request: object): Promise<unknown>;
}

const taps = new WeakMap<object, ClusterTap>();

/** Each consumer has a cluster of its own, which all of its assigners share. */
export function tapInto(cluster: object): ClusterTap {
  const tap = taps.get(cluster) ?? new ClusterTap(cluster as ConsumerCluster);
  taps.set(cluster, tap);
  return tap;
}

/** KafkaJS tells an assigner neither what its member was given nor in which generation. Both pass the coordinator. */
export class ClusterTap {
  last: StickyUserData | undefined;
  readonly #cluster: ConsumerCluster;
  readonly #tapped = new WeakSet<Broker>();
  #watch: TopicWatch | undefined;

  constructor(cluster: ConsumerCluster) {
    requireMethods(cluster, ['findGroupCoordinator', 'findTopicPartitionMetadata', 'fetchTopicsOffset'], KAFKAJS);
    requireMethods(cluster.brokerPool, ['createBroker', 'findConnectedBroker', 'refreshMetadata'], KAFKAJS);
    readAroundLeaderless(cluster);
    this.#cluster = cluster;
    const find = cluster.findGroupCoordinator.bind(cluster);
    cluster.findGroupCoordinator = async (group) => this.#tap((await find(group)) as Broker & Coordinator);
  }

  /** For the leader, which from now on also watches these topics. */
  async layoutOf(topics: string[]): Promise<TopicLayout> {
    const fetch = (): Promise<TopicLayout> => fetchLayout(this.#cluster, topics);
    const layout = await fetch();
    this.#watch = new TopicWatch(
      layout.topics,
      async () => (await fetch()).topics,
      this.#cluster.brokerPool.metadataMaxAge,
    );
    return layout;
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
      throw Object.assign(new Error("A topic of the group's has changed its partitions"), {
        type: 'REBALANCE_IN_PROGRESS',
      });
    };
    return broker;
  }
}
