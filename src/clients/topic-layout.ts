import type { ReplicaRacks } from '../group/group.ts';

/** What a leader knows of the subscribed topics that exist. */
export interface TopicLayout {
  topics: Map<string, number>;
  racks: Map<string, ReplicaRacks>;
}

/** `replicas` gives, per topic and partition, the brokers that hold it. */
export function topicLayout(
  replicas: Iterable<readonly [string, readonly (readonly number[])[]]>,
  rackOf: (broker: number) => string | null | undefined,
): TopicLayout {
  const layout: TopicLayout = { topics: new Map(), racks: new Map() };
  for (const [topic, partitions] of replicas) {
    layout.topics.set(topic, partitions.length);
    layout.racks.set(
      topic,
      partitions.map((brokers) => brokers.flatMap((broker) => rackOf(broker) || [])),
    );
  }
  return layout;
}

/** Both clients fail a whole metadata request for one topic that is missing or forbidden. Halving finds it. */
export async function fetchSkipping<Reply>(
  topics: string[],
  fetch: (topics: string[]) => Promise<Reply>,
  isAboutOneTopic: (error: unknown) => boolean,
): Promise<Reply[]> {
  if (topics.length === 0) return [];
  try {
    return [await fetch(topics)];
  } catch (error) {
    if (!isAboutOneTopic(error)) throw error;
    if (topics.length === 1) return [];
    const halves = [topics.slice(0, topics.length >> 1), topics.slice(topics.length >> 1)];
    return (await Promise.all(halves.map((half) => fetchSkipping(half, fetch, isAboutOneTopic)))).flat();
  }
}

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
