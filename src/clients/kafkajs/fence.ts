import type { Broker } from 'kafkajs';
import type { ConsumerCluster } from './metadata.ts';

const HELD_BACK_MS = 100;
/** A partition has another leader. KafkaJS would join anew for that, and forget its positions. */
const MOVED = ['LEADER_NOT_AVAILABLE', 'NOT_LEADER_FOR_PARTITION', 'FENCED_LEADER_EPOCH', 'UNKNOWN_LEADER_EPOCH'];
/** More than a consumer has fetchers, each of which looks once before it fetches. */
const MOST_IDLE_LOOKS = 10_000;

/**
 * A member can lose its partitions while a fetch is under way. So a reply counts only if `tenure` is defined, and the same as when the fetch was sent. After an
 * empty reply KafkaJS heartbeats, and finds out where it stands.
 */
export function fenceFetches(cluster: ConsumerCluster, tenure: () => object | undefined): void {
  const pool = cluster.brokerPool;
  const { createBroker } = pool;
  pool.createBroker = (options) => {
    const broker: Broker = createBroker(options);
    const fetch = broker.fetch.bind(broker);
    broker.fetch = async (request) => {
      const sentUnder = tenure();
      const reply = await fetch(request).catch((error) =>
        MOVED.includes(error.type) ? cluster.refreshMetadata() : Promise.reject(error),
      );
      if (reply && sentUnder && sentUnder === tenure()) return reply;
      await new Promise((resolve) => setTimeout(resolve, HELD_BACK_MS));
      return { ...reply, responses: [] };
    };
    return broker;
  };
}

/**
 * When `stop` meets a change in the list of brokers, KafkaJS starts new fetchers that spin for ever and never yield.
 * They look at the list without ever fetching, and an error ends them.
 */
export function endSpinningFetchers(cluster: ConsumerCluster): void {
  const { getNodeIds, refreshMetadataIfNecessary } = cluster;
  let idleLooks = 0;
  cluster.refreshMetadataIfNecessary = () => {
    idleLooks = 0;
    return refreshMetadataIfNecessary.call(cluster);
  };
  cluster.getNodeIds = () => {
    if (++idleLooks < MOST_IDLE_LOOKS) return getNodeIds.call(cluster);
    idleLooks = 0;
    throw Object.assign(new Error('The consumer has stopped'), { retriable: true });
  };
}
