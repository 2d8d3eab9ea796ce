import type { Assignor } from '../assignors/assignor.ts';
import { BUILT_IN, findBuiltIn, roundRobin } from '../assignors/strategies.ts';
import { JAVA } from './java.ts';
import { KAFKAJS_LOGS } from './logs/kafkajs.ts';
import { PROCESSING_SETTINGS } from './processing-option.ts';
import type { ClientStrategy, Play, Profile, SettingSpec } from './profile.ts';
import { FLAG, NAMES, oneOf, whole, words } from './syntax.ts';

/** It deals the leader's topics to everyone, whatever they subscribe to. */
export const KAFKAJS_ASSIGNER: Assignor = { ...roundRobin, name: 'RoundRobinAssigner' };

export const FROM_BEGINNING = {
  name: 'fromBeginning',
  syntax: oneOf({ true: 'earliest', false: 'latest' }, 'any case'),
};

/** The strategies that a plug-in of this package exports. */
export function pluginStrategies(from: string): ClientStrategy[] {
  const exportNames = new Map(
    Object.entries({ roundrobin: 'roundRobin', 'cooperative-sticky': 'cooperativeSticky', 'load-aware': 'loadAware' }),
  );
  return BUILT_IN.map((assignor) => ({ assignor, spelling: exportNames.get(assignor.name) ?? assignor.name, from }));
}

/** A client fetches up to 1 MiB of a partition at a time, which stands here as so many records. */
export const RECORDS_IN_A_FETCH = 1000;

const MS = whole(0);
const PLUGIN = 'kafka-rebalance/kafkajs';

export const PARTITIONS_AT_ONCE: SettingSpec<number> = {
  name: 'partitionsConsumedConcurrently',
  syntax: whole(1),
  default: 1,
};

const ALONE: Profile = {
  name: 'kafkajs',
  title: 'KafkaJS',
  settings: {
    'session.timeout.ms': { name: 'sessionTimeout', syntax: MS, default: 30_000 },
    'heartbeat.interval.ms': { name: 'heartbeatInterval', syntax: MS, default: 3000 },
    'max.poll.interval.ms': { name: 'rebalanceTimeout', syntax: MS, default: 60_000 },
    'enable.auto.commit': { name: 'autoCommit', syntax: FLAG, default: true },
    'auto.commit.interval.ms': { name: 'autoCommitInterval', syntax: MS, default: 0 },
    'auto.offset.reset': { ...FROM_BEGINNING, default: 'latest' },
    'metadata.max.age.ms': { name: 'metadataMaxAge', syntax: whole(0, Number.MAX_SAFE_INTEGER), default: 300_000 },
    'fetch.max.wait.ms': { name: 'maxWaitTimeInMs', syntax: MS, default: 5000 },
    'partition.assignment.strategy': { name: 'partitionAssigners', syntax: NAMES, default: [KAFKAJS_ASSIGNER.name] },
    partitionsConsumedConcurrently: PARTITIONS_AT_ONCE,
  },
  fixed: { 'max.poll.records': RECORDS_IN_A_FETCH, 'enable.auto.offset.store': false },
  otherKeys: words(`
    groupId allowAutoTopicCreation maxBytesPerPartition minBytes maxBytes readUncommitted maxInFlightRequests rackId
    retry autoCommitThreshold eachBatchAutoResolve eachMessage eachBatch brokers clientId`),
  falseFriends: {},
  keyStyle: 'options',
  callOf: (option) =>
    option.startsWith('autoCommit') || option === PARTITIONS_AT_ONCE.name
      ? 'run'
      : option === FROM_BEGINNING.name
        ? 'subscribe'
        : 'consumer',
  packages: ['kafkajs', '@nestjs/microservices'],
  refuses: {},
  strategies: [{ assignor: KAFKAJS_ASSIGNER, spelling: KAFKAJS_ASSIGNER.name }, ...pluginStrategies(PLUGIN)],
  mayBeCustom: () => true,
  incremental: false,
  workLimit: { key: 'session.timeout.ms', factor: 1 },
  heartbeats: 'in-handler',
  hasHeartbeatCall: true,
  takesProcessing: {
    name: 'fromAssignor',
    from: PLUGIN,
    line(option, strategies) {
      const first = strategies.findIndex((spelling) => spelling !== KAFKAJS_ASSIGNER.name);
      const assigners = strategies.map((spelling, at) => {
        if (spelling === KAFKAJS_ASSIGNER.name) return 'PartitionAssigners.roundRobin';
        const name = findBuiltIn(spelling)?.name;
        if (!name) return spelling;
        return at === first ? `fromAssignor('${name}', { processing: ${option} })` : `fromAssignor('${name}')`;
      });
      return `partitionAssigners: [${assigners.join(', ')}],`;
    },
  },
  marksOffsets: 'after-handling',
  play: { loop: 'fetches', joinsInPoll: false, commitsOnRevoke: true, refreshesToLead: true },
  shows: ({ id, strategy = '' }) =>
    /^(kafkajs|nestjs-consumer)(-|$)/.test(id) || /^(RoundRobin|NestReplyPartition)Assigner$/.test(strategy),
  logs: KAFKAJS_LOGS,
};

const WITH_PLUGIN: Profile = {
  ...ALONE,
  title: 'KafkaJS with the plug-in',
  settings: {
    ...ALONE.settings,
    ...PROCESSING_SETTINGS,
    'group.instance.id': { ...(JAVA.settings['group.instance.id'] as SettingSpec<string>), name: 'instanceId' },
  },
  incremental: true,
  workLimit: { key: 'max.poll.interval.ms', factor: 1, coversSession: true, adapts: true },
  heartbeats: 'background',
  play: { ...(ALONE.play as Play), hasOwnMembership: true },
};

/** KafkaJS 2.2.4, also inside NestJS. */
export const KAFKAJS: Profile = { ...ALONE, withPlugin: WITH_PLUGIN };
