import { requireMethods } from '../client-shape.ts';
import { type ConsumerCluster, TESTED_KAFKAJS } from './internals.ts';
import { readAroundLeaderless } from './metadata.ts';

/** A consumer's own `cluster`. */
export interface Connections {
  cluster: ConsumerCluster;
  /** For work that may reconnect the cluster after the consumer has disconnected, which would keep the process alive. */
  tidyAfter<Result>(work: Promise<Result>): Promise<Result>;
}

/** Checks everything before the plug-in changes anything. */
export function connectionsOf(value: object, isRunning: () => boolean): Connections {
  const cluster = value as ConsumerCluster;
  const methods = ['findGroupCoordinator', 'findTopicPartitionMetadata', 'fetchTopicsOffset', 'getNodeIds'];
  requireMethods(cluster, [...methods, 'committedOffsets'], TESTED_KAFKAJS);
  requireMethods(cluster.brokerPool, ['createBroker', 'findConnectedBroker', 'refreshMetadata'], TESTED_KAFKAJS);
  requireMethods(cluster.connectionPoolBuilder, ['build'], TESTED_KAFKAJS);
  readAroundLeaderless(cluster);

  const { connect, disconnect } = cluster;
  let isDisconnected = false;
  cluster.connect = () => {
    isDisconnected = false;
    return connect.call(cluster);
  };
  cluster.disconnect = () => {
    isDisconnected = true;
    return disconnect.call(cluster);
  };
  return {
    cluster,
    tidyAfter: (work) => work.finally(() => isDisconnected && !isRunning() && disconnect.call(cluster)),
  };
}
