import { cooperativeSticky, range, roundRobin, sticky } from '../assignors/strategies.ts';
import { JAVA } from './java.ts';
import type { ConsumerValues } from './keys.ts';
import { AIOKAFKA_LOGS, KAFKA_PYTHON_LOGS } from './logs/python.ts';
import type { Profile } from './profile.ts';
import { FLAG, oneOf, words } from './syntax.ts';

/** Java's settings, as keyword arguments in snake case. */
function asArguments(keys: (keyof ConsumerValues)[], defaults: Partial<ConsumerValues>): Profile['settings'] {
  const syntaxes: Partial<Record<keyof ConsumerValues, unknown>> = {
    'enable.auto.commit': { ...FLAG, write: (value: boolean) => (value ? 'True' : 'False') },
    // Both take any other word to mean that they raise an error.
    'auto.offset.reset': {
      ...oneOf({ earliest: 'earliest', latest: 'latest', none: 'none' }, 'any case'),
      read: (text: string) =>
        /^(earliest|smallest)$/i.test(text) ? 'earliest' : /^(latest|largest)$/i.test(text) ? 'latest' : 'none',
    },
  };
  return Object.fromEntries(
    keys.map((key) => {
      const java = JAVA.settings[key];
      return [
        key,
        {
          name: key.replaceAll('.', '_'),
          syntax: syntaxes[key] ?? java?.syntax,
          default: defaults[key] ?? java?.default,
        },
      ];
    }),
  );
}

const IN_BOTH: (keyof ConsumerValues)[] = [
  'session.timeout.ms',
  'heartbeat.interval.ms',
  'max.poll.interval.ms',
  'enable.auto.commit',
  'auto.commit.interval.ms',
  'auto.offset.reset',
  'metadata.max.age.ms',
  'fetch.max.wait.ms',
  'partition.assignment.strategy',
  'group.instance.id',
];

const OTHER_ARGUMENTS = words(`
  bootstrap_servers client_id group_id key_deserializer value_deserializer fetch_min_bytes fetch_max_bytes
  max_partition_fetch_bytes request_timeout_ms retry_backoff_ms consumer_timeout_ms connections_max_idle_ms
  isolation_level security_protocol`);

const EAGER = [
  { assignor: range, spelling: 'RangePartitionAssignor' },
  { assignor: roundRobin, spelling: 'RoundRobinPartitionAssignor' },
  { assignor: sticky, spelling: 'StickyPartitionAssignor' },
];

/** kafka-python 3.0. Before that, its session was 10 s and it had no cooperative strategy. */
export const KAFKA_PYTHON: Profile = {
  name: 'kafka-python',
  title: 'kafka-python',
  settings: asArguments([...IN_BOTH, 'max.poll.records'], {
    'partition.assignment.strategy': ['RangePartitionAssignor', 'RoundRobinPartitionAssignor'],
  }),
  fixed: { 'enable.auto.offset.store': false },
  otherKeys: OTHER_ARGUMENTS,
  falseFriends: {},
  keyStyle: 'options',
  packages: [],
  inSource: { python: /\bKafkaConsumer\b/ },
  refuses: { unknownKeys: true, mixedStrategies: true },
  strategies: [...EAGER, { assignor: cooperativeSticky, spelling: 'CooperativeStickyAssignor', since: '3.0' }],
  mayBeCustom: () => true,
  incremental: true,
  workLimit: { key: 'max.poll.interval.ms', factor: 1 },
  heartbeats: 'background',
  marksOffsets: 'after-handling',
  play: undefined,
  shows: ({ id }) => /^kafka-python-\d/.test(id),
  logs: KAFKA_PYTHON_LOGS,
};

/** aiokafka 0.14, read a record at a time. Its max_poll_records limits only getmany(). */
export const AIOKAFKA: Profile = {
  ...KAFKA_PYTHON,
  name: 'aiokafka',
  title: 'aiokafka',
  settings: asArguments(IN_BOTH, {
    'session.timeout.ms': 10_000,
    'partition.assignment.strategy': ['RoundRobinPartitionAssignor'],
  }),
  fixed: { 'max.poll.records': 1, 'enable.auto.offset.store': true },
  otherKeys: [...OTHER_ARGUMENTS, 'max_poll_records', 'rebalance_timeout_ms'],
  refuses: { unknownKeys: true },
  inSource: { python: /\bAIOKafkaConsumer\b|\baiokafka\b/ },
  strategies: EAGER,
  incremental: false,
  workLimit: { key: 'max.poll.interval.ms', factor: 1, isNotSent: true },
  rebalanceTimeoutOption: 'rebalance_timeout_ms',
  sharesThreadWithHandler: true,
  // It commits from a task of its own, which runs while the handler awaits.
  marksOffsets: 'on-delivery',
  shows: ({ id }) => /^aiokafka-\d/.test(id),
  logs: AIOKAFKA_LOGS,
};
