import { kindOf } from '../group/words.ts';
import { parseDuration } from './duration.ts';

export const CLIENTS = ['java', 'librdkafka', 'kafkajs'] as const;
export type Client = (typeof CLIENTS)[number];

export const KAFKAJS_ASSIGNER = 'RoundRobinAssigner';
export const JAVA_PACKAGE = 'org.apache.kafka.clients.consumer';

/** What bears on rebalancing, under the Java client's and the broker's keys, with their defaults. */
const DEFAULTS = {
  'session.timeout.ms': 45_000,
  'heartbeat.interval.ms': 3000,
  'max.poll.interval.ms': 300_000,
  'max.poll.records': 500,
  'enable.auto.commit': true,
  'auto.commit.interval.ms': 5000,
  'auto.offset.reset': 'latest',
  'metadata.max.age.ms': 300_000,
  'fetch.max.wait.ms': 500,
  'partition.assignment.strategy': [`${JAVA_PACKAGE}.RangeAssignor`, `${JAVA_PACKAGE}.CooperativeStickyAssignor`],
  'group.protocol': 'classic',
  'group.remote.assignor': 'uniform',
  'group.instance.id': '',
  'group.initial.rebalance.delay.ms': 3000,
  'group.min.session.timeout.ms': 6000,
  'group.max.session.timeout.ms': 1_800_000,
  'group.consumer.session.timeout.ms': 45_000,
  'group.consumer.heartbeat.interval.ms': 5000,
};

export type Values = typeof DEFAULTS;
export type Key = keyof Values;
export const KEYS = Object.keys(DEFAULTS) as Key[];
export const isKey = (key: string): key is Key => Object.hasOwn(DEFAULTS, key);
export const isBrokerKey = (key: string): boolean => /^group\.(initial|min|max|consumer)\./.test(key);

const CLIENT_DEFAULTS: Record<Client, Partial<Values>> = {
  java: {},
  librdkafka: { 'partition.assignment.strategy': ['range', 'roundrobin'], 'max.poll.records': 1 },
  // It fetches up to 1 MiB of a partition at a time, which stands here as 1,000 records.
  kafkajs: {
    'session.timeout.ms': 30_000,
    'max.poll.interval.ms': 60_000,
    'max.poll.records': 1000,
    'fetch.max.wait.ms': 5000,
    'partition.assignment.strategy': [KAFKAJS_ASSIGNER],
  },
};

/** A client's own name for a key, where it has one. */
export const OWN_NAMES: Record<Client, Partial<Record<Key, string>>> = {
  java: {},
  librdkafka: { 'metadata.max.age.ms': 'topic.metadata.refresh.interval.ms', 'fetch.max.wait.ms': 'fetch.wait.max.ms' },
  kafkajs: {
    'session.timeout.ms': 'sessionTimeout',
    'heartbeat.interval.ms': 'heartbeatInterval',
    'max.poll.interval.ms': 'rebalanceTimeout',
    'metadata.max.age.ms': 'metadataMaxAge',
    'fetch.max.wait.ms': 'maxWaitTimeInMs',
    'partition.assignment.strategy': 'partitionAssigners',
    'enable.auto.commit': 'autoCommit',
  },
};

export const nameIn = (client: Client, key: Key): string => OWN_NAMES[client][key] ?? key;

export function keyFor(client: Client, name: string): Key | undefined {
  return KEYS.find((key) => OWN_NAMES[client][key] === name) ?? (isKey(name) ? name : undefined);
}

export interface Settings {
  client: Client;
  values: Values;
  /** The keys that the user set. */
  given: ReadonlySet<Key>;
}

export function resolveSettings(client: Client, given: Partial<Values>): Settings {
  return {
    client,
    values: { ...DEFAULTS, ...CLIENT_DEFAULTS[client], ...given },
    given: new Set(Object.keys(given) as Key[]),
  };
}

export const usesNewProtocol = ({ values }: Settings): boolean => values['group.protocol'] === 'consumer';

/** Under the new protocol the broker sets these two. */
export function timeoutsOf(settings: Settings): { sessionMs: number; heartbeatMs: number } {
  const { values } = settings;
  return usesNewProtocol(settings)
    ? {
        sessionMs: values['group.consumer.session.timeout.ms'],
        heartbeatMs: values['group.consumer.heartbeat.interval.ms'],
      }
    : { sessionMs: values['session.timeout.ms'], heartbeatMs: values['heartbeat.interval.ms'] };
}

const MAX_INT32 = 2 ** 31 - 1;
const MAY_BE_ZERO: Key[] = [
  'auto.commit.interval.ms',
  'fetch.max.wait.ms',
  'metadata.max.age.ms',
  'group.initial.rebalance.delay.ms',
];
/** With librdkafka's other words for the same. */
const CHOICES: Partial<Record<Key, Record<string, string>>> = {
  'auto.offset.reset': {
    earliest: 'earliest',
    latest: 'latest',
    none: 'none',
    smallest: 'earliest',
    beginning: 'earliest',
    largest: 'latest',
    end: 'latest',
    error: 'none',
  },
  'group.protocol': { classic: 'classic', consumer: 'consumer' },
};

/** Reads a key's value. `units` allows `10s` where Kafka itself takes only milliseconds. */
export function parseValue(key: Key, raw: unknown, units: boolean): { value: Values[Key] } | { fault: string } {
  const text = [raw ?? '']
    .flat()
    .map((each) => (typeof each === 'object' ? '{}' : each))
    .join()
    .trim();
  const fault = (expected: string): { fault: string } => ({
    fault: `must be ${expected}, but is ${/^-?\d{1,12}(\.\d{1,3})? ?(ms|s|sec|m|min|h)?$/.test(text) ? text : kindOf(raw)}`,
  });
  const example = DEFAULTS[key];
  if (Array.isArray(example)) {
    const names = text
      .split(',')
      .map((name) => name.trim())
      .filter(Boolean);
    const wellFormed = names.length > 0 && names.every((name) => /^[\w.$-]+( sticky| robin)?$/i.test(name));
    return wellFormed ? { value: names } : fault('one or more strategies, with commas between them');
  }
  if (typeof example === 'boolean')
    return /^(true|false)$/i.test(text) ? { value: /true/i.test(text) } : fault('true or false');
  if (typeof example === 'string') {
    const choices = CHOICES[key];
    if (!choices || (key === 'auto.offset.reset' && /^by_duration:P[\dDTHMS.]+$/i.test(text))) return { value: text };
    const word = text.toLowerCase();
    return Object.hasOwn(choices, word)
      ? { value: choices[word] }
      : fault([...new Set(Object.values(choices))].join(' or '));
  }
  const least = MAY_BE_ZERO.includes(key) ? 0 : 1;
  const value = /^\d+$/.test(text) ? Number(text) : units && key.endsWith('.ms') ? parseDuration(text) : undefined;
  if (value !== undefined && Number.isInteger(value) && value >= least && value <= MAX_INT32) return { value };
  return fault(`a whole number${key.endsWith('.ms') ? ' of milliseconds' : ''} from ${least} to ${MAX_INT32}`);
}
