import type { ReplicaRacks } from '../group/group.ts';

/** What a leader knows of the subscribed topics that exist. */
export interface TopicLayout {
  topics: Map<string, number>;
  racks: Map<string, ReplicaRacks>;
  leaders: Map<string, (BrokerAddress | undefined)[]>;
}

export interface BrokerAddress {
  nodeId: number;
  host: string;
  port: number;
  rack?: string | null;
}

export interface PartitionReplicas {
  number: number;
  leader: number;
  replicas: readonly number[];
}

/**
 * A topic that is missing or forbidden comes with no partitions, and is left out. A partition without a leader counts
 * like any other: its owner reads it once it has one.
 */
export function topicLayout(
  brokers: readonly BrokerAddress[],
  topics: readonly (readonly [string, readonly PartitionReplicas[]])[],
): TopicLayout {
  const brokerOf = new Map(brokers.map((broker) => [broker.nodeId, broker]));
  const layout: TopicLayout = { topics: new Map(), racks: new Map(), leaders: new Map() };
  for (const [topic, partitions] of topics) {
    if (partitions.length === 0) continue;
    const inOrder = partitions.toSorted((left, right) => left.number - right.number);
    layout.topics.set(topic, inOrder.length);
    layout.leaders.set(
      topic,
      inOrder.map(({ leader }) => brokerOf.get(leader)),
    );
    layout.racks.set(
      topic,
      inOrder.map(({ replicas }) => replicas.flatMap((broker) => brokerOf.get(broker)?.rack || [])),
    );
  }
  return layout;
}

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
