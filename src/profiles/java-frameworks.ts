import { JAVA } from './java.ts';
import {
  CLOUD_STREAM_RECIPES,
  CONNECT_RECIPES,
  QUARKUS_RECIPES,
  SPRING_RECIPES,
  STREAMS_RECIPES,
} from './java-recipes.ts';
import type { Play, Profile, SettingSpec } from './profile.ts';
import { oneOf, whole } from './syntax.ts';

/** Nothing that a broker or Java's own log shows is a framework's. */
const ON_JAVA: Profile = {
  ...JAVA,
  library: 'java',
  mayBeFramework: false,
  inSource: {},
  shows: () => false,
  logs: [],
};

const threadsBy = (name: string): SettingSpec<number> => ({
  name,
  syntax: whole(1),
  default: 1,
  aliases: [{ name: 'concurrency', syntax: whole(1) }],
});

/** Spring for Apache Kafka 4. Its listener container commits by itself. */
export const JAVA_IN_SPRING: Profile = {
  ...ON_JAVA,
  name: 'spring',
  recipes: SPRING_RECIPES,
  settings: {
    ...JAVA.settings,
    'enable.auto.commit': { ...(JAVA.settings['enable.auto.commit'] as SettingSpec<boolean>), default: false },
    'num.stream.threads': threadsBy('spring.kafka.listener.concurrency'),
  },
};

/** Its binder makes listener containers of its own, which take neither Spring Boot's listener settings nor its error handler. */
export const JAVA_IN_CLOUD_STREAM: Profile = {
  ...JAVA_IN_SPRING,
  name: 'spring-cloud-stream',
  recipes: CLOUD_STREAM_RECIPES,
  settings: {
    ...JAVA_IN_SPRING.settings,
    'num.stream.threads': threadsBy('spring.cloud.stream.default.consumer.concurrency'),
  },
};

/** A sink task. */
export const JAVA_IN_CONNECT: Profile = {
  ...ON_JAVA,
  recipes: CONNECT_RECIPES,
  otherKeys: [...JAVA.otherKeys, 'tasks.max'],
};

/** Its poll thread pauses the partitions and polls on, so records wait in a queue and no handler outruns the interval. */
export const JAVA_IN_QUARKUS: Profile = {
  ...ON_JAVA,
  workLimit: undefined,
  recipes: QUARKUS_RECIPES,
  marksOffsets: 'on-fetch',
  fixed: { 'enable.auto.offset.store': true },
  play: undefined,
};

const { 'partition.assignment.strategy': _, 'enable.auto.commit': __, ...passedOn } = JAVA.settings;

/** Kafka Streams 4.4. */
export const JAVA_IN_STREAMS: Profile = {
  ...ON_JAVA,
  name: 'kafka-streams',
  recipes: STREAMS_RECIPES,
  settings: {
    ...passedOn,
    'num.stream.threads': { name: 'num.stream.threads', syntax: whole(1), default: 1 },
    'group.protocol': {
      name: 'group.protocol',
      syntax: oneOf({ classic: 'classic', streams: 'streams' }, 'any case'),
      default: 'classic',
    },
  },
  fixed: { ...JAVA.fixed, 'enable.auto.commit': false },
  falseFriends: {
    'partition.assignment.strategy': 'is replaced by the assignor of Kafka Streams',
    'enable.auto.commit': 'is ignored, since Kafka Streams commits by itself',
  },
  refuses: { ...JAVA.refuses, classicKeys: false },
  strategies: [],
  mayBeCustom: () => true,
  otherKeys: [...JAVA.otherKeys, 'processing.guarantee', 'commit.interval.ms'],
  pollsWithinBatch: true,
  play: {
    ...(JAVA.play as Play),
    strategy: 'cooperative-sticky',
    caveat:
      "The simulator has no model of Kafka Streams' tasks, state stores or assignor. Each thread runs as a Java consumer under cooperative-sticky, and each partition counts as a task. Topics that are joined or merged share their tasks, so fewer threads can work on those.",
  },
};

/** Alpakka, Reactor, Spark and their like poll apart from the handler, or assign partitions by hand. */
export const JAVA_BEHIND_A_LIBRARY: Profile = { ...JAVA, workLimit: undefined, play: undefined };

/** The framework that gives its consumers such a client id. */
export function frameworkOf(clientId: string): Profile | undefined {
  if (clientId.includes('-StreamThread-')) return JAVA_IN_STREAMS;
  if (clientId.startsWith('connector-consumer-')) return JAVA_IN_CONNECT;
  return clientId.startsWith('kafka-consumer-') ? JAVA_IN_QUARKUS : undefined;
}
