import { range, roundRobin } from '../assignors/strategies.ts';
import { JAVA_RECIPES } from './java-recipes.ts';
import type { ConsumerValues } from './keys.ts';
import { javaCooperativeSticky, javaSticky } from './leaders/java-sticky.ts';
import { JAVA_LOGS } from './logs/java.ts';
import type { Profile, SettingSpec } from './profile.ts';
import {
  either,
  FLAG,
  MAX_INT32,
  matching,
  NAME,
  NAMES,
  oneOf,
  PROTOCOL,
  type Syntax,
  whole,
  words,
} from './syntax.ts';

const PACKAGE = 'org.apache.kafka.clients.consumer';
const classOf = (name: string): string => `${PACKAGE}.${name}Assignor`;

const RESET = either(
  oneOf({ earliest: 'earliest', latest: 'latest', none: 'none' }, 'exact'),
  matching(/^by_duration:P(?=T?\d)(\d+D)?(T(?=\d)(\d+H)?(\d+M)?([\d.]+S)?)?$/i, 'a duration'),
);

function keyed<Key extends keyof ConsumerValues>(
  name: Key,
  syntax: Syntax<ConsumerValues[Key]>,
  value: ConsumerValues[Key],
): Record<string, SettingSpec<ConsumerValues[Key]>> {
  return { [name]: { name, syntax, default: value } };
}

/** kafka-clients 4.4. */
export const JAVA: Profile = {
  name: 'java',
  title: 'Java',
  settings: {
    ...keyed('session.timeout.ms', whole(-MAX_INT32 - 1), 45_000),
    ...keyed('heartbeat.interval.ms', whole(0), 3000),
    ...keyed('max.poll.interval.ms', whole(1), 300_000),
    ...keyed('max.poll.records', whole(1), 500),
    ...keyed('enable.auto.commit', FLAG, true),
    ...keyed('auto.commit.interval.ms', whole(0), 5000),
    ...keyed('auto.offset.reset', RESET, 'latest'),
    ...keyed('metadata.max.age.ms', whole(0, 2 ** 63), 300_000),
    ...keyed('fetch.max.wait.ms', whole(0), 500),
    ...keyed('partition.assignment.strategy', NAMES, [classOf('Range'), classOf('CooperativeSticky')]),
    ...keyed('group.protocol', PROTOCOL, 'classic'),
    ...keyed('group.remote.assignor', NAME, ''),
    ...keyed('group.instance.id', matching(/^(?!\.\.?$)[\w.-]{1,249}$/, 'letters, digits, dots, - and _'), ''),
  },
  fixed: { 'enable.auto.offset.store': false },
  otherKeys: words(`
    bootstrap.servers bootstrap.resolve.timeout.ms client.dns.lookup group.id client.id client.rack
    max.partition.fetch.bytes send.buffer.bytes receive.buffer.bytes fetch.min.bytes fetch.max.bytes
    reconnect.backoff.ms reconnect.backoff.max.ms retry.backoff.ms retry.backoff.max.ms enable.metrics.push check.crcs
    metrics.sample.window.ms metrics.num.samples metrics.recording.level metric.reporters key.deserializer
    value.deserializer request.timeout.ms default.api.timeout.ms socket.connection.setup.timeout.ms
    socket.connection.setup.timeout.max.ms connections.max.idle.ms interceptor.classes exclude.internal.topics
    internal.throw.on.fetch.stable.offset.unsupported isolation.level allow.auto.create.topics security.providers
    security.protocol metadata.recovery.strategy metadata.recovery.rebootstrap.trigger.ms metadata.cluster.check.enable
    share.acknowledgement.mode share.acquire.mode config.providers sasl.mechanism sasl.jaas.config
    ssl.truststore.location ssl.truststore.type`),
  falseFriends: {},
  keyStyle: 'properties',
  packages: [],
  inSource: { java: /^/, kotlin: /^/, scala: /^/ },
  refuses: { classicKeys: true, remoteAssignor: true },
  strategies: [
    { assignor: range, spelling: classOf('Range') },
    { assignor: roundRobin, spelling: classOf('RoundRobin') },
    { assignor: javaSticky, spelling: classOf('Sticky') },
    { assignor: javaCooperativeSticky, spelling: classOf('CooperativeSticky') },
  ],
  mayBeCustom: (name) => name.includes('.') && !name.startsWith(PACKAGE),
  incremental: true,
  workLimit: { key: 'max.poll.interval.ms', factor: 1 },
  heartbeats: 'background',
  repeatsCommitsInPoll: true,
  recipes: JAVA_RECIPES,
  mayBeFramework: true,
  marksOffsets: 'after-handling',
  play: { loop: 'batches', joinsInPoll: true, commitsOnRevoke: false, refreshesToLead: false },
  shows: ({ id, subscription }) =>
    /^(consumer-(.+-)?\d+|connector-consumer-.+|.+-StreamThread-\d+-consumer)(-[\da-f-]{36})?$/.test(id) ||
    // The generation alone, under cooperative-sticky.
    (Number(subscription?.version) >= 2 && subscription?.userData?.length === 4),
  logs: JAVA_LOGS,
};
