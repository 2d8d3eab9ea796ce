import { invalid } from '../group/error.ts';
import { fetchSkipping, type TopicLayout, topicLayout } from './topic-layout.ts';

// The client ships ESM only, so its own types cannot be named from this package's CommonJS declarations.

export interface TopicPartitions {
  topic: string;
  partitions: number[];
}

export interface DecodedMember {
  version: number;
  topics?: string[];
  metadata?: Buffer | string;
  ownedPartitions?: TopicPartitions[];
  generationId?: number;
  rackId?: string | null;
}

export interface Metadata {
  brokers: Map<number, { rack?: string | null }>;
  topics: Map<string, { partitions: { replicas: number[] }[] }>;
}

export interface MetadataRequest {
  topics?: string[];
  forceUpdate?: boolean;
  autocreateTopics?: boolean;
  retries?: number;
  metadataMaxAge?: number;
}

type Callback<Value> = (error: Error | null, value?: Value) => void;

/** The parts of the client's Consumer that the plug-in uses. */
export interface Consumer {
  generationId: number;
  assignments: TopicPartitions[] | null;
  /** False during a join. */
  isActive(): boolean;
  metadata(request: MetadataRequest): Promise<Metadata>;
  joinGroup(options?: object, callback?: Callback<string>): Promise<string>;
  on(event: string, listener: () => void): unknown;
  emit(event: 'error', error: unknown): unknown;
}

function isAboutOneTopic(error: unknown): boolean {
  const { message = '', apiId = '', errors = [] } = error as { message?: string; apiId?: string; errors?: unknown[] };
  const refused = ['INVALID_TOPIC_EXCEPTION', 'TOPIC_AUTHORIZATION_FAILED'].includes(apiId);
  return refused || message.startsWith('Unknown topic') || errors.some(isAboutOneTopic);
}

/** Fresh metadata for those of the topics that exist. It creates none. */
export async function existingTopics(consumer: Consumer, topics: string[]): Promise<Metadata> {
  const ask = (some: string[], more?: { retries: number }): Promise<Metadata> =>
    consumer.metadata({ topics: [...some], forceUpdate: true, autocreateTopics: false, ...more });
  // The client would retry an unknown topic for seconds, while the whole group waits. Other faults get its retries.
  const fetch = (some: string[]): Promise<Metadata> =>
    ask(some, { retries: 0 }).catch((error) => (isAboutOneTopic(error) ? Promise.reject(error) : ask(some)));
  const replies = await fetchSkipping(topics, fetch, isAboutOneTopic);
  return { brokers: replies[0]?.brokers ?? new Map(), topics: new Map(replies.flatMap((reply) => [...reply.topics])) };
}

export function layoutIn(metadata: Metadata): TopicLayout {
  const replicas = [...metadata.topics].map(
    ([name, topic]) => [name, topic.partitions.map((each) => each.replicas)] as const,
  );
  return topicLayout(replicas, (node) => metadata.brokers.get(node)?.rack);
}

/**
 * Mends two faults in how the client asks for metadata, for which it has no option:
 * - Its leader fails when any member subscribes to a topic that does not exist. Those are struck off the leader's list.
 * - A refresh queues behind a waiting JoinGroup on the same connection, and fetching waits for it. That would stop a
 *   cooperative member, so during a join the cached metadata does not expire.
 */
export function interceptMetadata(consumer: Consumer, isLeadersList: (topics: string[]) => boolean): void {
  let key: symbol | undefined;
  for (let owner: object | null = consumer; owner && !key; owner = Object.getPrototypeOf(owner)) {
    key = Object.getOwnPropertySymbols(owner).find(({ description }) => description === 'plt.kafka.base.metadata');
  }
  if (!key) throw invalid('pass a Consumer of @platformatic/kafka 2.15 or later: sticky(new Consumer(options)).');
  const methods = consumer as unknown as Record<symbol, (request: MetadataRequest, done: Callback<Metadata>) => void>;
  const original = methods[key].bind(consumer);
  methods[key] = (request, done) => {
    const { topics = [] } = request;
    if (!isLeadersList(topics))
      return original(consumer.isActive() ? request : { ...request, metadataMaxAge: Infinity }, done);
    existingTopics(consumer, topics)
      .then((metadata) => {
        topics.splice(0, topics.length, ...metadata.topics.keys());
        done(null, metadata);
      })
      .catch(done);
  };
}

/** A librdkafka leader can list a topic twice, and the client would read only the first list. */
export function mergeRepeatedTopics(consumer: Consumer): void {
  let { assignments } = consumer;
  Object.defineProperty(consumer, 'assignments', {
    get: () => assignments,
    set(lists: Consumer['assignments']) {
      const merged = new Map<string, number[]>();
      for (const { topic, partitions } of lists ?? []) merged.set(topic, [...(merged.get(topic) ?? []), ...partitions]);
      assignments = lists && [...merged].map(([topic, partitions]) => ({ topic, partitions }));
    },
  });
}
