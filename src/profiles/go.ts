import { cooperativeSticky, range, roundRobin, sticky } from '../assignors/strategies.ts';
import { FRANZ_GO_LOGS, KAFKA_GO_LOGS, SARAMA_LOGS } from './logs/go.ts';
import type { Profile, SettingSpec } from './profile.ts';
import { FLAG, MAX_INT32, matching, NAMES, type Syntax } from './syntax.ts';

/** A time.Duration, whose plain numbers are nanoseconds. It reads milliseconds, or what `write` gives. */
function duration(name: string, defaultMs: number, leastMs = 1): SettingSpec<number> {
  const syntax: Syntax<number> = {
    expected: `${leastMs} * time.Millisecond or more (a plain number counts nanoseconds)`,
    read(text) {
      const [, amount, unit] = text.match(/^(\d+)(?: \* time\.(Second|Millisecond))?$/) ?? [];
      const ms = Number(amount) * (unit === 'Second' ? 1000 : 1);
      return ms >= leastMs && ms <= MAX_INT32 ? ms : undefined;
    },
    write: (ms) => (ms % 1000 === 0 ? `${ms / 1000} * time.Second` : `${ms} * time.Millisecond`),
  };
  return { name, syntax, default: defaultMs };
}

function start(
  name: string,
  spellings: Record<'earliest' | 'latest', string>,
  value: string,
  ...aliases: string[]
): SettingSpec<string> {
  const entries = Object.entries(spellings);
  const syntax: Syntax<string> = {
    expected: Object.values(spellings).join(' or '),
    read: (text) => entries.find((entry) => entry.includes(text))?.[0],
    write: (meaning) => entries.find(([each]) => each === meaning)?.[1],
  };
  return { name, syntax, default: value, aliases: aliases.map((alias) => ({ name: alias, syntax })) };
}

const instanceId = (name: string): SettingSpec<string> => ({ name, syntax: matching(/^/, 'a name'), default: '' });

const listed = (spellings: readonly string[], ending: string): string =>
  spellings.map((name) => name + ending).join(', ');

/** They heartbeat in the background and have no poll interval. max.poll.interval.ms stands for their rebalance timeout. */
const IN_ALL = {
  fixed: { 'max.poll.records': 1, 'enable.auto.offset.store': false },
  otherKeys: [],
  falseFriends: {},
  keyStyle: 'options',
  packages: [],
  refuses: {},
  mayBeCustom: () => true,
  incremental: false,
  workLimit: undefined,
  heartbeats: 'background',
  marksOffsets: 'after-handling',
  play: undefined,
} satisfies Partial<Profile>;

const withCall = (profile: Profile, call: RegExp, changes: Partial<Profile>): Profile => ({
  ...profile,
  withCall: { call, profile: { ...profile, ...changes } },
});

const ONE_STRATEGY = 'Consumer.Group.Rebalance.Strategy';

/** Sarama 1.60. Its cooperative strategy is left out, since few of its releases have one. */
export const SARAMA: Profile = {
  ...IN_ALL,
  name: 'sarama',
  title: 'Sarama',
  settings: {
    'session.timeout.ms': duration('Consumer.Group.Session.Timeout', 10_000, 3),
    'heartbeat.interval.ms': duration('Consumer.Group.Heartbeat.Interval', 3000),
    'max.poll.interval.ms': duration('Consumer.Group.Rebalance.Timeout', 60_000, 2),
    'enable.auto.commit': { name: 'Consumer.Offsets.AutoCommit.Enable', syntax: FLAG, default: true },
    'auto.commit.interval.ms': duration('Consumer.Offsets.AutoCommit.Interval', 1000),
    'auto.offset.reset': start(
      'Consumer.Offsets.Initial',
      { earliest: 'sarama.OffsetOldest', latest: 'sarama.OffsetNewest' },
      'latest',
    ),
    'metadata.max.age.ms': duration('Metadata.RefreshFrequency', 600_000, 0),
    'fetch.max.wait.ms': duration('Consumer.MaxWaitTime', 500),
    'socket.timeout.ms': duration('Net.ReadTimeout', 30_000),
    'partition.assignment.strategy': {
      name: 'Consumer.Group.Rebalance.GroupStrategies',
      syntax: NAMES,
      default: ['sarama.NewBalanceStrategyRange'],
      aliases: [{ name: ONE_STRATEGY, syntax: NAMES }],
    },
    'group.instance.id': instanceId('Consumer.Group.InstanceId'),
  },
  inSource: { go: /\bsarama\b|\.Consumer\.(Group|Offsets)\./ },
  strategies: [
    { assignor: range, spelling: 'sarama.NewBalanceStrategyRange' },
    { assignor: roundRobin, spelling: 'sarama.NewBalanceStrategyRoundRobin' },
    { assignor: sticky, spelling: 'sarama.NewBalanceStrategySticky' },
  ],
  oneStrategyOption: ONE_STRATEGY,
  writeStrategies: (spellings, name) =>
    name === ONE_STRATEGY ? `${spellings[0]}()` : `[]sarama.BalanceStrategy{${listed(spellings, '()')}}`,
  rejoinsAfterHandler: true,
  shows: ({ id }) => /^sarama(-[\da-f-]{36})?$/.test(id),
  logs: SARAMA_LOGS,
};

const FRANZ_GO_ALONE: Profile = {
  ...IN_ALL,
  name: 'franz-go',
  recipes: { shareConsumer: 'franz-go 1.21 has kgo.ShareGroup.' },
  title: 'franz-go',
  settings: {
    'session.timeout.ms': duration('kgo.SessionTimeout', 45_000, 100),
    'heartbeat.interval.ms': duration('kgo.HeartbeatInterval', 3000),
    'max.poll.interval.ms': duration('kgo.RebalanceTimeout', 60_000, 100),
    'auto.commit.interval.ms': duration('kgo.AutoCommitInterval', 5000, 100),
    'auto.offset.reset': start(
      'kgo.ConsumeResetOffset',
      { earliest: 'kgo.NewOffset().AtStart()', latest: 'kgo.NewOffset().AtEnd()' },
      'earliest',
      'kgo.ConsumeStartOffset',
    ),
    'metadata.max.age.ms': duration('kgo.MetadataMaxAge', 300_000),
    'fetch.max.wait.ms': duration('kgo.FetchMaxWait', 5000, 10),
    'partition.assignment.strategy': {
      name: 'kgo.Balancers',
      syntax: NAMES,
      default: ['kgo.CooperativeStickyBalancer'],
    },
    'group.instance.id': instanceId('kgo.InstanceID'),
  },
  inSource: { go: /\bkgo\./ },
  strategies: [
    { assignor: range, spelling: 'kgo.RangeBalancer' },
    { assignor: roundRobin, spelling: 'kgo.RoundRobinBalancer' },
    { assignor: sticky, spelling: 'kgo.StickyBalancer' },
    { assignor: cooperativeSticky, spelling: 'kgo.CooperativeStickyBalancer' },
  ],
  writeStrategies: (spellings) => listed(spellings, '()'),
  incremental: true,
  staysCooperative: true,
  shows: ({ id }) => /^kgo(-[\da-f-]{36})?$/.test(id),
  logs: FRANZ_GO_LOGS,
};

/** franz-go 1.22. */
export const FRANZ_GO = withCall(FRANZ_GO_ALONE, /\.BlockRebalanceOnPoll\(/, { rejoinsAfterHandler: true });

const KAFKA_GO_ALONE: Profile = {
  ...IN_ALL,
  name: 'kafka-go',
  title: 'kafka-go',
  settings: {
    'session.timeout.ms': duration('SessionTimeout', 30_000),
    'heartbeat.interval.ms': duration('HeartbeatInterval', 3000),
    'max.poll.interval.ms': duration('RebalanceTimeout', 30_000),
    'auto.commit.interval.ms': duration('CommitInterval', 0, 0),
    'auto.offset.reset': start(
      'StartOffset',
      { earliest: 'kafka.FirstOffset', latest: 'kafka.LastOffset' },
      'earliest',
    ),
    'fetch.max.wait.ms': duration('MaxWait', 10_000, 0),
    'partition.assignment.strategy': {
      name: 'GroupBalancers',
      syntax: NAMES,
      default: ['kafka.RangeGroupBalancer', 'kafka.RoundRobinGroupBalancer'],
    },
  },
  inSource: { go: /segmentio\/kafka-go|\bkafka\.(ReaderConfig|ConsumerGroupConfig)\b/ },
  strategies: [
    { assignor: range, spelling: 'kafka.RangeGroupBalancer' },
    { assignor: roundRobin, spelling: 'kafka.RoundRobinGroupBalancer' },
  ],
  writeStrategies: (spellings) => `[]kafka.GroupBalancer{${listed(spellings, '{}')}}`,
  shows: ({ id }) => id.includes('(github.com/segmentio/kafka-go)'),
  logs: KAFKA_GO_LOGS,
};

/** Websockets and kafka-go's own connections have a ReadMessage too, but only a reader's takes a context. */
const READS_AND_COMMITS = /\.ReadMessage\([\w.]*(ctx|context)/i;

/** segmentio's kafka-go 0.4. It takes a duration of zero to mean the default. */
export const KAFKA_GO = withCall(KAFKA_GO_ALONE, READS_AND_COMMITS, {
  fixed: { ...IN_ALL.fixed, 'enable.auto.offset.store': true },
  marksOffsets: 'on-delivery',
  commitsOnRead: {
    call: 'ReadMessage',
    instead: 'Read with FetchMessage, and call CommitMessages once the record is handled.',
  },
});
