import { FROM_BEGINNING, PARTITIONS_AT_ONCE } from './kafkajs.ts';
import { integer, LIBRDKAFKA, LIBRDKAFKA_SETTINGS } from './librdkafka.ts';
import { CONFLUENT_JS_LOGS } from './logs/librdkafka.ts';
import { PROCESSING_SETTINGS } from './processing-option.ts';
import type { Play, Profile, SettingSpec } from './profile.ts';
import { words } from './syntax.ts';

const { 'enable.auto.offset.store': _, ...inherited } = LIBRDKAFKA_SETTINGS;

/** librdkafka's key, which stands beside the `kafkaJS` block, and the options inside that block. */
function withOptions<Value>(setting: SettingSpec<Value>, ...names: string[]): SettingSpec<Value> {
  return { ...setting, aliases: names.map((name) => ({ name, syntax: setting.syntax })) };
}

/** @confluentinc/kafka-javascript 1.11, by its KafkaJS-like interface. It is librdkafka, and takes no custom assignor. */
export const CONFLUENT_JS: Profile = {
  ...LIBRDKAFKA,
  name: 'confluent-js',
  title: "Confluent's JavaScript client",
  settings: {
    ...inherited,
    ...PROCESSING_SETTINGS,
    partitionsConsumedConcurrently: PARTITIONS_AT_ONCE,
    'session.timeout.ms': withOptions({ ...inherited['session.timeout.ms'], default: 30_000 }, 'sessionTimeout'),
    'heartbeat.interval.ms': withOptions(inherited['heartbeat.interval.ms'], 'heartbeatInterval'),
    'max.poll.interval.ms': withOptions(
      { ...inherited['max.poll.interval.ms'], syntax: integer(1, 43_200_000) },
      'rebalanceTimeout',
    ),
    'enable.auto.commit': withOptions(inherited['enable.auto.commit'], 'autoCommit'),
    'auto.commit.interval.ms': withOptions(inherited['auto.commit.interval.ms'], 'autoCommitInterval'),
    'auto.offset.reset': { ...inherited['auto.offset.reset'], aliases: [FROM_BEGINNING] },
    'metadata.max.age.ms': withOptions(inherited['metadata.max.age.ms'], 'metadataMaxAge'),
    'fetch.max.wait.ms': withOptions(inherited['fetch.max.wait.ms'], 'maxWaitTimeInMs'),
    'partition.assignment.strategy': withOptions(
      { ...inherited['partition.assignment.strategy'], default: ['roundrobin'] },
      'partitionAssigners',
      'partitionAssignors',
    ),
  },
  // It stores each offset itself once the handler is done, and refuses to have that changed.
  fixed: { ...LIBRDKAFKA.fixed, 'enable.auto.offset.store': false },
  otherKeys: [
    ...LIBRDKAFKA.otherKeys,
    ...words(`
      groupId brokers clientId allowAutoTopicCreation maxBytesPerPartition minBytes maxBytes readUncommitted
      maxInFlightRequests rackId retry eachMessage eachBatch eachBatchAutoResolve`),
  ],
  packages: ['@confluentinc/kafka-javascript'],
  inSource: {},
  withoutBlock: {
    name: 'kafkaJS',
    defaults: {
      'session.timeout.ms': inherited['session.timeout.ms'].default,
      'partition.assignment.strategy': inherited['partition.assignment.strategy'].default,
    },
  },
  callOf: (option) => (option === PARTITIONS_AT_ONCE.name ? 'run' : 'consumer'),
  takesProcessing: {
    name: 'createConsumer',
    from: 'kafka-rebalance/confluent',
    line: (option) => `const consumer = createConsumer(kafka, config, { processing: ${option} });`,
  },
  refuses: { ...LIBRDKAFKA.refuses, misplacedOptions: true },
  // It hands librdkafka twice the interval, to cover the messages in its own cache.
  workLimit: { key: 'max.poll.interval.ms', factor: 2 },
  recipes: {},
  marksOffsets: 'after-handling',
  play: { ...(LIBRDKAFKA.play as Play), cache: { msEach: 1500, recordsEach: 32 } },
  // From outside it is librdkafka.
  shows: () => false,
  logs: CONFLUENT_JS_LOGS,
};
