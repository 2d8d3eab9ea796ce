import { JAVA } from './java.ts';
import { CONNECT_RECIPES, QUARKUS_RECIPES, SPRING_RECIPES, STREAMS_RECIPES } from './java-recipes.ts';
import type { Play, Profile, SettingSpec } from './profile.ts';
import { oneOf, whole } from './syntax.ts';

/** Nothing that a broker or Java's own log shows is a framework's. */
const ON_JAVA: Profile = { ...JAVA, library: 'java', inSource: {}, shows: () => false, logs: [] };

export const SPRING_THREADS = 'spring.kafka.listener.concurrency';

/** Spring for Apache Kafka 4. Its listener container commits by itself. */
export const JAVA_IN_SPRING: Profile = {
  ...ON_JAVA,
  name: 'spring',
  recipes: SPRING_RECIPES,
  settings: {
    ...JAVA.settings,
    'enable.auto.commit': { ...(JAVA.settings['enable.auto.commit'] as SettingSpec<boolean>), default: false },
    'num.stream.threads': {
      name: SPRING_THREADS,
      syntax: whole(1),
      default: 1,
      aliases: [{ name: 'concurrency', syntax: whole(1) }],
    },
  },
};

/** A sink task. */
export const JAVA_IN_CONNECT: Profile = { ...ON_JAVA, recipes: CONNECT_RECIPES };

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
  name: 'streams',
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
  pollsWithinBatch: true,
  play: {
    ...(JAVA.play as Play),
    caveat:
      "The simulator has no model of Kafka Streams' tasks, state stores or assignor. Each thread runs as a Java consumer under range, so the figures for rebalances are not those of Streams.",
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
