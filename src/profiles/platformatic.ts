import { pluginStrategies } from './kafkajs.ts';
import { rebalanceLines } from './logs/plugin.ts';
import type { Profile } from './profile.ts';
import { either, FLAG, matching, NAME, NAMES, oneOf, whole, words } from './syntax.ts';

const PLUGIN = 'kafka-rebalance/platformatic';
const MS = whole(0);
/** `true`, or the time between commits. */
const AUTOCOMMIT = either(FLAG, { expected: '', read: (text) => (Number(text) >= 100 ? true : undefined) });

/** @platformatic/kafka 2.15. */
export const PLATFORMATIC: Profile = {
  name: 'platformatic',
  title: '@platformatic/kafka',
  settings: {
    'session.timeout.ms': { name: 'sessionTimeout', syntax: MS, default: 60_000 },
    'heartbeat.interval.ms': { name: 'heartbeatInterval', syntax: MS, default: 3000 },
    'max.poll.interval.ms': { name: 'rebalanceTimeout', syntax: MS, default: 102_000 },
    'enable.auto.commit': {
      name: 'autocommit',
      syntax: { ...AUTOCOMMIT, expected: 'true, false, or 100 ms or more' },
      default: true,
    },
    'auto.offset.reset': {
      name: 'fallbackMode',
      syntax: oneOf({ earliest: 'earliest', latest: 'latest', fail: 'none' }, 'exact'),
      default: 'latest',
    },
    'metadata.max.age.ms': { name: 'metadataMaxAge', syntax: whole(0, Number.MAX_SAFE_INTEGER), default: 5000 },
    'fetch.max.wait.ms': { name: 'maxWaitTime', syntax: MS, default: 5000 },
    'partition.assignment.strategy': { name: 'protocols', syntax: NAMES, default: ['roundrobin'] },
    'group.protocol': {
      name: 'groupProtocol',
      syntax: oneOf({ classic: 'classic', consumer: 'consumer' }, 'exact'),
      default: 'classic',
    },
    'group.remote.assignor': { name: 'groupRemoteAssignor', syntax: NAME, default: '' },
    'group.instance.id': { name: 'groupInstanceId', syntax: matching(/^\S+$/, 'a name without spaces'), default: '' },
  },
  fixed: { 'max.poll.records': 1, 'auto.commit.interval.ms': 0, 'enable.auto.offset.store': true },
  otherKeys: words(`
    groupId clientId bootstrapBrokers clientRack mode topics minBytes maxBytes maxBytesPerPartition isolationLevel
    highWaterMark deserializers retries retryDelay timeout connectTimeout autocreateTopics heartbeatStallTimeout
    leaveGroupTimeout partitionAssigner`),
  falseFriends: {},
  keyStyle: 'options',
  packages: ['@platformatic/kafka'],
  startOption: 'mode',
  wrappedBy: PLUGIN,
  refuses: { pollIntervalBelowSession: true },
  strategies: pluginStrategies(PLUGIN),
  mayBeCustom: () => true,
  incremental: true,
  workLimit: undefined,
  heartbeats: 'background',
  marksOffsets: 'on-fetch',
  play: undefined,
  shows: () => false,
  logs: rebalanceLines('kafka-rebalance/platformatic: rebalanced'),
};
