import { range, roundRobin } from '../assignors/strategies.ts';
import { librdkafkaSticky } from './leaders/librdkafka-sticky.ts';
import { LIBRDKAFKA_LOGS } from './logs/librdkafka.ts';
import type { Profile, SettingsOf } from './profile.ts';
import { matching, NAME, NAMES, oneOf, PROTOCOL, type Syntax, whole, words } from './syntax.ts';

/** C's strtol: a leading 0 means octal, and whatever follows the digits is passed over, so `45s` is 45. */
function strtol(text: string): number {
  const [, sign, hex, octal, decimal] = text.match(/^([+-]?)(?:0x([\da-f]+)|(0[0-7]*)|(\d+))/i) ?? [];
  const value = hex ? Number.parseInt(hex, 16) : octal ? Number.parseInt(octal, 8) : Number(decimal);
  return sign === '-' ? -value : value;
}

export const integer = (least: number, most: number): Syntax<number> => whole(least, most, strtol);

const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const FLAG = oneOf({ true: true, false: false, t: true, f: false, 1: true, 0: false }, 'any case');
const BOOLEAN: Syntax<boolean> = { ...FLAG, expected: 'true or false', write: String };
const RESET = oneOf(
  {
    earliest: 'earliest',
    latest: 'latest',
    error: 'none',
    smallest: 'earliest',
    beginning: 'earliest',
    largest: 'latest',
    end: 'latest',
  },
  'any case',
);

export const LIBRDKAFKA_SETTINGS = {
  'session.timeout.ms': { name: 'session.timeout.ms', syntax: integer(1, HOUR), default: 45_000 },
  'heartbeat.interval.ms': { name: 'heartbeat.interval.ms', syntax: integer(1, HOUR), default: 3000 },
  'max.poll.interval.ms': { name: 'max.poll.interval.ms', syntax: integer(1, DAY), default: 300_000 },
  'enable.auto.commit': { name: 'enable.auto.commit', syntax: BOOLEAN, default: true },
  'auto.commit.interval.ms': { name: 'auto.commit.interval.ms', syntax: integer(0, DAY), default: 5000 },
  'enable.auto.offset.store': { name: 'enable.auto.offset.store', syntax: BOOLEAN, default: true },
  'auto.offset.reset': { name: 'auto.offset.reset', syntax: RESET, default: 'latest' },
  'metadata.max.age.ms': { name: 'topic.metadata.refresh.interval.ms', syntax: integer(-1, HOUR), default: 300_000 },
  'fetch.max.wait.ms': { name: 'fetch.wait.max.ms', syntax: integer(0, 300_000), default: 500 },
  'partition.assignment.strategy': {
    name: 'partition.assignment.strategy',
    syntax: NAMES,
    default: ['range', 'roundrobin'],
  },
  'group.protocol': { name: 'group.protocol', syntax: PROTOCOL, default: 'classic' },
  'group.remote.assignor': { name: 'group.remote.assignor', syntax: NAME, default: '' },
  'group.instance.id': { name: 'group.instance.id', syntax: matching(/^/, 'a name'), default: '' },
} satisfies Partial<SettingsOf<keyof Profile['settings']>>;

/** librdkafka 2.16, under its C, Python, Go, .NET and Rust wrappers. */
export const LIBRDKAFKA: Profile = {
  name: 'librdkafka',
  title: 'librdkafka',
  settings: LIBRDKAFKA_SETTINGS,
  fixed: { 'max.poll.records': 1 },
  otherKeys: words(`
    bootstrap.servers metadata.broker.list group.id client.id client.rack client.dns.lookup allow.auto.create.topics
    check.crcs connections.max.idle.ms fetch.min.bytes fetch.max.bytes max.partition.fetch.bytes isolation.level
    reconnect.backoff.ms reconnect.backoff.max.ms retry.backoff.ms retry.backoff.max.ms request.timeout.ms
    security.protocol socket.connection.setup.timeout.ms enable.metrics.push metadata.recovery.strategy
    metadata.recovery.rebootstrap.trigger.ms share.acknowledgement.mode enable.partition.eof queued.min.messages
    queued.max.messages.kbytes fetch.message.max.bytes fetch.error.backoff.ms fetch.queue.backoff.ms auto.commit.enable
    topic.metadata.refresh.fast.interval.ms topic.metadata.propagation.max.ms statistics.interval.ms socket.timeout.ms
    socket.keepalive.enable coordinator.query.interval.ms group.protocol.type api.version.request message.max.bytes
    broker.address.family offset.store.method sasl.mechanism sasl.mechanisms sasl.username sasl.password
    ssl.ca.location ssl.certificate.location ssl.key.location`),
  falseFriends: {
    'metadata.max.age.ms':
      'is the age of its cache. It looks for new partitions every topic.metadata.refresh.interval.ms',
    'max.poll.records': 'is for share consumers. In a group each poll returns one record',
  },
  keyStyle: 'properties',
  packages: ['node-rdkafka'],
  inSource: {
    python: /\bconfluent_kafka\b|['"]group\.id['"] ?:/,
    go: /confluent-kafka-go|\bkafka\.ConfigMap\b/,
    csharp: /^/,
  },
  refuses: { unknownKeys: true, pollIntervalBelowSession: true, mixedStrategies: true, classicKeys: true },
  strategies: [
    { assignor: range, spelling: 'range' },
    { assignor: roundRobin, spelling: 'roundrobin' },
    { assignor: librdkafkaSticky, spelling: 'cooperative-sticky' },
  ],
  mayBeCustom: () => false,
  incremental: true,
  workLimit: { key: 'max.poll.interval.ms', factor: 1 },
  heartbeats: 'background',
  recipes: { shareConsumer: 'librdkafka 2.15 has a share consumer, as a preview.' },
  // In .NET, Python and Go. They all end in rd_kafka_offsets_store.
  storeCalls: ['StoreOffset', 'store_offsets', 'StoreMessage', 'StoreOffsets'],
  marksOffsets: 'on-delivery',
  play: { loop: 'records', joinsInPoll: false, commitsOnRevoke: true, refreshesToLead: true },
  shows: ({ id }) => /^rdkafka(-|$)/.test(id),
  logs: LIBRDKAFKA_LOGS,
};
