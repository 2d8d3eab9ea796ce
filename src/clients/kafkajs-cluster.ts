import type { Broker } from 'kafkajs';
import { decodeAssignment, encodeAssignment, type StickyUserData } from '../protocol/messages.ts';
import { requireMethods } from './client-shape.ts';
import { endSpinningFetchers, fenceFetches } from './kafkajs-fence.ts';
import { type ConsumerCluster, fetchLayout, readAroundLeaderless, TESTED_KAFKAJS } from './kafkajs-metadata.ts';
import { DROPPED, Lease } from './lease.ts';
import { asBuffer, type TopicLayout } from './topic-layout.ts';
import { TopicWatch } from './topic-watch.ts';

/** Calls that KafkaJS's Broker has and its types leave out. */
interface Coordinator {
  joinGroup(request: { sessionTimeout: number }): Promise<unknown>;
  syncGroup(request: { generationId: number }): Promise<{ memberAssignment: Buffer | null }>;
  heartbeat(request: object): Promise<unknown>;
}

/** KafkaJS commits and rejoins on an error of this type. */
const mustRejoin = (why: string): Error => Object.assign(new Error(why), { type: 'REBALANCE_IN_PROGRESS' });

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
  readonly #lease = new Lease();
  #joins = 0;
  #watch: TopicWatch | undefined;

  constructor(cluster: ConsumerCluster) {
    requireMethods(
      cluster,
      ['findGroupCoordinator', 'findTopicPartitionMetadata', 'fetchTopicsOffset'],
      TESTED_KAFKAJS,
    );
    requireMethods(cluster, ['getNodeIds', 'refreshMetadataIfNecessary'], TESTED_KAFKAJS);
    requireMethods(cluster.brokerPool, ['createBroker', 'findConnectedBroker', 'refreshMetadata'], TESTED_KAFKAJS);
    readAroundLeaderless(cluster);
    fenceFetches(cluster, () => (this.#lease.holdsAt(performance.now()) ? this.last : undefined));
    endSpinningFetchers(cluster);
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
      this.#lease.joinSent(performance.now(), request.sessionTimeout, 0);
      return this.#joining(joinGroup.call(broker, request));
    };
    broker.syncGroup = async (request) => {
      const reply = await this.#joining(syncGroup.call(broker, request));
      this.#lease.assigned(performance.now(), false);
      const { partitions } = decodeAssignment(reply.memberAssignment ?? new Uint8Array(0));
      this.last = { owned: partitions, generation: request.generationId };
      // A librdkafka leader can list a topic twice, and KafkaJS would read only the last list.
      return { ...reply, memberAssignment: asBuffer(encodeAssignment({ partitions })) };
    };
    broker.heartbeat = async (request) => {
      const sentMs = performance.now();
      const reply = await heartbeat.call(broker, request).catch((error) => {
        if (DROPPED.includes(error.type)) this.#lease.end();
        throw error;
      });
      this.#lease.heartbeatAnswered(sentMs);
      // A join that never arrived leaves the coordinator content, and the member without a lease.
      if (this.#lease.ended && this.#joins === 0) throw mustRejoin('A join was cut short');
      this.#watch?.poll();
      if (this.#watch?.changed) throw mustRejoin("A topic of the group's has changed its partitions");
      return reply;
    };
    return broker;
  }

  #joining<Reply>(step: Promise<Reply>): Promise<Reply> {
    this.#joins++;
    return step.finally(() => this.#joins--);
  }
}
