import { findBuiltIn } from '../assignors/strategies.ts';
import { count } from '../group/words.ts';
import { JAVA_PACKAGE, type Key, nameIn, type Settings, usesNewProtocol, type Values } from './settings.ts';

/** What a rule found. */
export interface Verdict {
  message: string;
  fix: string;
  set?: Partial<Record<Key, string | number | boolean>>;
}

export interface Rule<Facts = Settings> {
  code: string;
  /** The keys that it judges by. The first is the one to blame. */
  keys: Key[];
  judge(facts: Facts): Verdict | false | undefined;
}

export function setting(
  { client }: Pick<Settings, 'client'>,
  key: Key,
  value: Values[Key],
): Pick<Verdict, 'fix' | 'set'> {
  return {
    fix: `Set ${nameIn(client, key)} to ${value}.`,
    set: { [key]: Array.isArray(value) ? value.join() : value },
  };
}

/** "session.timeout.ms is 45,000", in the client's own words. */
export function stated({ client, values, given }: Settings, key: Key): string {
  return `${nameIn(client, key)} is ${count(Number(values[key]))}${given.has(key) ? '' : ' by default'}`;
}

export function thirdOfSession(settings: Settings): Pick<Verdict, 'fix' | 'set'> {
  const third = Math.floor(settings.values['session.timeout.ms'] / 3);
  return setting(settings, 'heartbeat.interval.ms', Math.max(1, Math.min(3000, third)));
}

export const isCooperative = (name: string): boolean => findBuiltIn(name)?.cooperative ?? false;
export const COOPERATIVE_CLASS = `${JAVA_PACKAGE}.CooperativeStickyAssignor`;

const classic = (settings: Settings): boolean => !usesNewProtocol(settings);
const forbiddenByNewProtocol = (key: Key, instead: string): Rule => ({
  code: 'forbidden-by-new-protocol',
  keys: [key, 'group.protocol'],
  judge: (settings) =>
    usesNewProtocol(settings) &&
    settings.given.has(key) && {
      message: `${key} cannot be set when group.protocol is consumer: the client refuses to start.`,
      fix: `Remove ${key}. Its place is taken by ${instead}.`,
    },
});
const missingFromKafkaJs = (key: Key, feature: string, wanted: (values: Values) => boolean): Rule => ({
  code: 'not-in-client',
  keys: [key],
  judge: ({ client, values }) =>
    client === 'kafkajs' &&
    wanted(values) && {
      message: `KafkaJS has no ${feature}, so ${key} cannot work.`,
      fix: `Remove ${key}, or use another client.`,
    },
});

/** Settings that a client or a broker refuses. */
export const REFUSALS: Rule[] = [
  {
    code: 'heartbeat-not-below-session',
    keys: ['heartbeat.interval.ms', 'session.timeout.ms', 'group.protocol'],
    judge: (settings) =>
      classic(settings) &&
      settings.values['heartbeat.interval.ms'] >= settings.values['session.timeout.ms'] && {
        message: `${stated(settings, 'heartbeat.interval.ms')} and ${stated(settings, 'session.timeout.ms')}, so the session would end before the next heartbeat.`,
        ...thirdOfSession(settings),
      },
  },
  {
    code: 'session-outside-broker-range',
    keys: ['session.timeout.ms', 'group.protocol'],
    judge(settings) {
      const { values } = settings;
      const [least, most] = [values['group.min.session.timeout.ms'], values['group.max.session.timeout.ms']];
      const allowed = Math.min(most, Math.max(least, values['session.timeout.ms']));
      return (
        classic(settings) &&
        allowed !== values['session.timeout.ms'] && {
          message: `${stated(settings, 'session.timeout.ms')}, and the broker accepts ${count(least)} to ${count(most)} (group.min.session.timeout.ms and group.max.session.timeout.ms).`,
          ...setting(settings, 'session.timeout.ms', allowed),
        }
      );
    },
  },
  {
    code: 'poll-interval-below-session',
    keys: ['max.poll.interval.ms', 'session.timeout.ms', 'group.protocol'],
    judge: (settings) =>
      settings.client === 'librdkafka' &&
      classic(settings) &&
      settings.values['max.poll.interval.ms'] < settings.values['session.timeout.ms'] && {
        message: `${stated(settings, 'max.poll.interval.ms')} and ${stated(settings, 'session.timeout.ms')}. librdkafka refuses a poll interval below the session.`,
        ...setting(settings, 'max.poll.interval.ms', settings.values['session.timeout.ms']),
      },
  },
  {
    code: 'strategy-not-in-client',
    keys: ['partition.assignment.strategy'],
    judge: (settings) =>
      settings.client === 'librdkafka' &&
      settings.values['partition.assignment.strategy'].some((name) => findBuiltIn(name)?.name === 'sticky') && {
        message: 'partition.assignment.strategy names sticky, which librdkafka does not have.',
        ...setting(settings, 'partition.assignment.strategy', 'cooperative-sticky'),
      },
  },
  {
    code: 'strategies-cannot-mix',
    keys: ['partition.assignment.strategy'],
    judge: (settings) =>
      settings.client === 'librdkafka' &&
      new Set(settings.values['partition.assignment.strategy'].map(isCooperative)).size > 1 && {
        message:
          'partition.assignment.strategy lists cooperative-sticky with an eager strategy, which librdkafka refuses.',
        ...setting(settings, 'partition.assignment.strategy', 'cooperative-sticky'),
      },
  },
  {
    code: 'not-in-client',
    keys: ['max.poll.records'],
    judge: ({ client, given }) =>
      client === 'librdkafka' &&
      given.has('max.poll.records') && {
        message: 'librdkafka has no max.poll.records, and refuses keys that it does not know.',
        fix: 'Remove max.poll.records. Each poll returns one record.',
      },
  },
  missingFromKafkaJs('group.instance.id', 'static membership', (values) => values['group.instance.id'] !== ''),
  missingFromKafkaJs('group.protocol', 'new consumer protocol', (values) => values['group.protocol'] === 'consumer'),
  forbiddenByNewProtocol('session.timeout.ms', "the broker's group.consumer.session.timeout.ms"),
  forbiddenByNewProtocol('heartbeat.interval.ms', "the broker's group.consumer.heartbeat.interval.ms"),
  forbiddenByNewProtocol('partition.assignment.strategy', 'group.remote.assignor (uniform or range)'),
  {
    code: 'needs-new-protocol',
    keys: ['group.remote.assignor', 'group.protocol'],
    judge: (settings) =>
      settings.client === 'java' &&
      classic(settings) &&
      settings.given.has('group.remote.assignor') && {
        message: 'group.remote.assignor cannot be set when group.protocol is classic: the client refuses to start.',
        fix: 'Remove group.remote.assignor, or set group.protocol to consumer.',
      },
  },
  {
    code: 'heartbeat-not-below-session',
    keys: ['group.consumer.heartbeat.interval.ms', 'group.consumer.session.timeout.ms'],
    judge: (settings) =>
      settings.values['group.consumer.heartbeat.interval.ms'] >=
        settings.values['group.consumer.session.timeout.ms'] && {
        message: `${stated(settings, 'group.consumer.heartbeat.interval.ms')} and ${stated(settings, 'group.consumer.session.timeout.ms')}. The broker wants the first to be lower.`,
        ...setting(
          settings,
          'group.consumer.session.timeout.ms',
          9 * settings.values['group.consumer.heartbeat.interval.ms'],
        ),
      },
  },
];
