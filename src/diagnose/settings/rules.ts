import { batchOf, commitsAheadOfHandler } from '../../advice/changes.ts';
import type { Problem } from '../../advice/finding.ts';
import { applyRules, type Rule, refusalsOf, type SettingProblem, stated } from '../../advice/refusals.ts';
import { act, GIVE_PROCESSING, slowWorkRemedies } from '../../advice/remedy.ts';
import { findBuiltIn } from '../../assignors/strategies.ts';
import { hasProcessing, threadsOf } from '../../profiles/concurrency.ts';
import { type Key, STRATEGY } from '../../profiles/keys.ts';
import {
  isCooperative,
  nameOf,
  type Settings,
  settingOf,
  strategyIn,
  usesNewProtocol,
  type WorkLimit,
  workLimitOf,
} from '../../profiles/settings.ts';
import { formatDuration, roundUp } from '../../text/duration.ts';
import { count } from '../../text/words.ts';
import type { Handler } from './consumer-config.ts';

export interface Workload {
  /** For one record, at its slowest. */
  processingMs?: number | undefined;
  restartMs: number;
}

type SettingsFacts = Settings & Workload & { handler?: Handler | undefined };

/** The client leaves it to the handler to heartbeat, and the handler takes whole batches and does not. */
const silentBatches = (facts: SettingsFacts): boolean =>
  Boolean(facts.profile.hasHeartbeatCall && facts.handler?.takesBatches) &&
  !facts.handler?.heartbeats &&
  !hasProcessing(facts);

const workKeys = ({ profile: { workLimit } }: Settings): Key[] => [
  workLimit?.key ?? 'max.poll.interval.ms',
  workLimit?.coversSession ? 'session.timeout.ms' : 'max.poll.records',
];
const limitOf = (facts: SettingsFacts): WorkLimit => workLimitOf(facts) as WorkLimit;

/** The records between two polls or heartbeats, and what limits their time. */
function workOf(facts: SettingsFacts): { records: number; limit: string; limitMs: number } | undefined {
  if (!workLimitOf(facts) || (facts.profile.hasHeartbeatCall && facts.handler?.heartbeats)) return undefined;
  const { key, ms: limitMs } = limitOf(facts);
  const allows =
    limitMs === facts.values[key]
      ? ` (${formatDuration(limitMs)})`
      : `, which the client stretches to ${formatDuration(limitMs)}`;
  return { records: batchOf(facts), limit: stated(facts, key) + allows, limitMs };
}

/** KafkaJS has a fetcher for each broker, and one that gets no records sends a heartbeat. */
const unlessIdle = ({ profile }: SettingsFacts): string =>
  profile.heartbeats === 'in-handler'
    ? " Where the member reads from several brokers, an idle one's fetcher keeps up the heartbeats, which hides this until all of them have records."
    : '';

function batchRule(
  code: Problem['code'],
  applies: (share: number) => boolean,
  consequence: (facts: SettingsFacts) => string,
): Rule<SettingsFacts> {
  return {
    code,
    keys: workKeys,
    judge(facts) {
      const { processingMs = 0 } = facts;
      const { records = 1, limit, limitMs = Infinity } = workOf(facts) ?? {};
      const work =
        records === 1 ? 'One record' : `A batch of ${count(records)} records at ${formatDuration(processingMs)} each`;
      return (
        applies((records * processingMs) / limitMs) && {
          message: `${work} needs ${formatDuration(records * processingMs)}, and ${limit}. ${consequence(facts)}${unlessIdle(facts)}`,
          remedies: slowWorkRemedies(processingMs),
        }
      );
    },
  };
}

const HEARTBEAT_BETWEEN_MESSAGES = act('Call heartbeat() after each message of the batch, or use eachMessage.');
const fetchMs = ({ values, processingMs = 0 }: SettingsFacts): number => values['max.poll.records'] * processingMs;
const surelyLoops = (facts: SettingsFacts): boolean =>
  facts.handler?.heartbeats === false && fetchMs(facts) > limitOf(facts).ms;

const ERRORS: Rule<SettingsFacts>[] = [
  {
    code: 'invalid-value',
    keys: ['enable.auto.offset.store'],
    judge: (facts) =>
      facts.handler?.storesBy !== undefined &&
      facts.values['enable.auto.offset.store'] && {
        message: `The code calls ${facts.handler.storesBy}(), and ${stated(facts, 'enable.auto.offset.store')}. ${facts.profile.title} then fails each such call with "Local: Invalid argument or configuration", and stores each offset itself before the record is handled.`,
        remedies: [{ kind: 'set', key: 'enable.auto.offset.store', to: false }],
      },
  },
  {
    code: 'fetch-outlasts-session',
    keys: ['fetch.max.wait.ms', 'session.timeout.ms'],
    judge: (facts) =>
      facts.profile.heartbeats === 'in-handler' &&
      facts.values['fetch.max.wait.ms'] >= facts.values['session.timeout.ms'] && {
        message: `${stated(facts, 'fetch.max.wait.ms')} and ${stated(facts, 'session.timeout.ms')}. An idle ${facts.profile.title} consumer heartbeats only after a fetch, so it is removed from the group again and again.`,
        remedies: [
          {
            kind: 'set',
            key: 'fetch.max.wait.ms',
            to: Math.min(5000, Math.floor(facts.values['session.timeout.ms'] / 3)),
          },
        ],
      },
  },
  {
    code: 'slow-batch-loop',
    keys: workKeys,
    judge: (facts) =>
      silentBatches(facts) &&
      surelyLoops(facts) &&
      facts.processingMs !== undefined &&
      facts.processingMs <= limitOf(facts).ms && {
        message: `eachBatch never calls heartbeat(), and ${stated(facts, limitOf(facts).key)}. A batch of ${count(Math.ceil(limitOf(facts).ms / facts.processingMs))} records exceeds that, and one fetch can hold far more. The member is removed from the group before it can commit.${unlessIdle(facts)}`,
        remedies: [HEARTBEAT_BETWEEN_MESSAGES],
      },
  },
  batchRule(
    'slow-batch-loop',
    (share) => share > 1,
    ({ profile }) =>
      profile.workLimit?.adapts
        ? 'The member leaves the group over such a record, and another member may handle it again.'
        : 'The member is removed from the group before it can commit, and the same records are then read again.',
  ),
];

const RARE_COMMIT_MS = 60_000;

const earlyCommits = (atFetch: boolean): Rule<SettingsFacts> => ({
  code: 'committed-before-handled',
  keys: ['enable.auto.commit', 'enable.auto.offset.store'],
  judge: (facts) =>
    commitsAheadOfHandler(facts) &&
    (facts.profile.marksOffsets === 'on-fetch') === atFetch && {
      message: `${facts.profile.commitsOnRead ? `The code reads with ${facts.profile.commitsOnRead.call}` : `${nameOf(facts, 'enable.auto.commit')} is on`}, and a record's offset can be committed before your code has handled it. A crash then loses ${atFetch ? 'all that was fetched and not yet handled' : 'the record that was being handled'}.`,
      remedies: [{ kind: 'commit-after-handling' }],
    },
});

const WARNINGS: Rule<SettingsFacts>[] = [
  earlyCommits(true),
  {
    code: 'batch-without-heartbeat',
    keys: workKeys,
    judge: (facts) =>
      silentBatches(facts) &&
      !surelyLoops(facts) && {
        message: `With eachBatch, ${facts.profile.title} sends no heartbeat until the whole batch is done, unless the handler calls heartbeat(). ${stated(facts, limitOf(facts).key)}, and a batch can hold all of a partition's fetch.`,
        remedies: [HEARTBEAT_BETWEEN_MESSAGES],
      },
  },
  {
    code: 'held-up-rebalance',
    keys: ['max.poll.interval.ms'],
    judge: (facts) =>
      (facts.profile.heartbeats === 'in-handler' ||
        Boolean(facts.profile.rejoinsAfterHandler) ||
        hasProcessing(facts)) &&
      facts.processingMs !== undefined &&
      facts.processingMs > facts.values['max.poll.interval.ms'] && {
        message: `One record needs ${formatDuration(facts.processingMs)}, and ${stated(facts, 'max.poll.interval.ms')}. A rebalance waits no longer than that for the current message, and then goes on without the member.`,
        remedies: [{ kind: 'set', key: 'max.poll.interval.ms', to: roundUp(2 * facts.processingMs) }],
      },
  },
  {
    code: 'held-up-rebalance',
    keys: ['session.timeout.ms'],
    judge(facts) {
      const { profile, others = [], processingMs = 0 } = facts;
      const option = profile.rebalanceTimeoutOption;
      return (
        option !== undefined &&
        !others.includes(option) &&
        processingMs > facts.values['session.timeout.ms'] && {
          message: `One record needs ${formatDuration(processingMs)}, and ${stated(facts, 'session.timeout.ms')}. Without ${option}, ${profile.title} uses that as its rebalance timeout too. If a rebalance listener waits for the record, or the handler blocks the event loop, the group goes on without the member.`,
          remedies: [
            { kind: 'lengthen-session', toMs: roundUp(2 * processingMs), atLeastMs: processingMs },
            act(
              `If the handler never blocks the event loop, it is enough to set ${option} to ${roundUp(2 * processingMs)}.`,
            ),
          ],
        }
      );
    },
  },
  {
    code: 'join-outlasts-read-timeout',
    keys: ['socket.timeout.ms', 'max.poll.interval.ms'],
    judge(facts) {
      const { 'socket.timeout.ms': readMs, 'max.poll.interval.ms': heldMs } = facts.values;
      // Sarama's own defaults have this gap, so it counts only where slow rebalances are expected.
      const isExpected =
        heldMs > Number(facts.profile.settings['max.poll.interval.ms']?.default) || (facts.processingMs ?? 0) > readMs;
      return (
        heldMs > readMs &&
        isExpected && {
          message: `${stated(facts, 'max.poll.interval.ms')} (${formatDuration(heldMs)}) and ${stated(facts, 'socket.timeout.ms')} (${formatDuration(readMs)}). The broker holds each join until the slowest member has rejoined, and the others give up after ${formatDuration(readMs)} with an i/o timeout.`,
          remedies: [{ kind: 'set', key: 'socket.timeout.ms', to: heldMs + 5000 }],
        }
      );
    },
  },
  {
    code: 'no-effect',
    keys: ['partitionsConsumedConcurrently'],
    judge: (facts) =>
      hasProcessing(facts) &&
      facts.values.partitionsConsumedConcurrently > 1 && {
        message: `${stated(facts, 'partitionsConsumedConcurrently')}, which has no effect beside the processing option, whose concurrency counts.`,
        remedies: [{ kind: 'unset', key: 'partitionsConsumedConcurrently' }],
      },
  },
  {
    code: 'rare-commits',
    keys: ['auto.commit.interval.ms', 'enable.auto.commit'],
    judge(facts) {
      const everyMs = facts.values['auto.commit.interval.ms'];
      return (
        facts.values['enable.auto.commit'] &&
        everyMs > RARE_COMMIT_MS &&
        !facts.profile.hasHeartbeatCall && {
          message: `${stated(facts, 'auto.commit.interval.ms')}, so after a crash up to ${formatDuration(everyMs)} of records are handled again.`,
          remedies: [{ kind: 'set', key: 'auto.commit.interval.ms', to: 5000 }],
        }
      );
    },
  },
  {
    code: 'few-heartbeats',
    keys: ['heartbeat.interval.ms', 'session.timeout.ms', 'group.protocol'],
    judge(facts) {
      const beats = facts.values['session.timeout.ms'] / facts.values['heartbeat.interval.ms'];
      return (
        !usesNewProtocol(facts) &&
        beats > 1 &&
        beats < 3 && {
          message: `${stated(facts, 'heartbeat.interval.ms')} and ${stated(facts, 'session.timeout.ms')}: fewer than three heartbeats fit in a session, so one that is late can cause a rebalance.`,
          remedies: [{ kind: 'shorten-heartbeat' }],
        }
      );
    },
  },
  batchRule(
    'batch-near-limit',
    (share) => share > 0.5 && share <= 1,
    () => 'That is over half of the limit, so a slowdown can cause a rebalance.',
  ),
  {
    code: 'still-eager',
    keys: [STRATEGY],
    judge(facts) {
      const { profile, values } = facts;
      if (!facts.given.has(STRATEGY) || usesNewProtocol(facts) || !values[STRATEGY].some(isCooperative)) return false;
      const names = `${nameOf(facts, STRATEGY)} names cooperative-sticky, but`;
      const eager = values[STRATEGY].find(
        (name) => (strategyIn(profile, name)?.assignor ?? findBuiltIn(name))?.cooperative === false,
      );
      return (
        !profile.refuses.mixedStrategies &&
        eager !== undefined && {
          message: `${names} also ${eager.split('.').at(-1)}, so every rebalance is still eager.`,
          remedies: [{ kind: 'rebalance-incrementally' }, act('Do that once every member lists it.')],
        }
      );
    },
  },
  {
    code: 'static-session-too-short',
    keys: ['session.timeout.ms', 'group.instance.id', 'group.protocol', 'heartbeat.interval.ms'],
    judge(facts) {
      const atLeastMs = facts.restartMs + facts.values['heartbeat.interval.ms'];
      return (
        facts.values['group.instance.id'] !== '' &&
        !usesNewProtocol(facts) &&
        facts.values['session.timeout.ms'] < atLeastMs && {
          message: `The member is static and ${stated(facts, 'session.timeout.ms')}. A restart of ${formatDuration(facts.restartMs)} exceeds that, so it still causes a rebalance.`,
          remedies: [
            { kind: 'lengthen-session', toMs: Math.max(atLeastMs, roundUp(2 * facts.restartMs)), atLeastMs },
            ...(atLeastMs > facts.values['group.max.session.timeout.ms']
              ? [
                  act(
                    "The broker's group.max.session.timeout.ms does not allow a session that long. Make the restart quicker.",
                  ),
                ]
              : []),
          ],
        }
      );
    },
  },
];

const NOTES: Rule<SettingsFacts>[] = [
  {
    code: 'time-per-record',
    keys: workKeys,
    judge(facts) {
      const work = workOf(facts);
      return (
        work &&
        !silentBatches(facts) &&
        facts.processingMs === undefined && {
          message: `${work.limit}. That leaves ${formatDuration(work.limitMs / work.records)} for each record.`,
          remedies: [GIVE_PROCESSING],
        }
      );
    },
  },
  earlyCommits(false),
  {
    code: 'rare-commits',
    keys: ['auto.commit.interval.ms', 'enable.auto.commit'],
    judge: (facts) =>
      facts.profile.heartbeats === 'in-handler' &&
      facts.values['enable.auto.commit'] &&
      !facts.given.has('auto.commit.interval.ms') &&
      !facts.others?.includes('autoCommitThreshold') &&
      !facts.handler?.takesBatches &&
      fetchMs(facts) > RARE_COMMIT_MS && {
        message: `${nameOf(facts, 'auto.commit.interval.ms')} is not set, so ${facts.profile.title} commits only after a whole fetch. In a backlog, ${count(facts.values['max.poll.records'])} records take ${formatDuration(fetchMs(facts))}, and a crash repeats them.`,
        remedies: [{ kind: 'set', key: 'auto.commit.interval.ms', to: 5000 }],
      },
  },
  {
    code: 'members-per-process',
    keys: ['num.stream.threads'],
    judge: (facts) =>
      threadsOf(facts) > 1 && {
        message: `${stated(facts, 'num.stream.threads')}, so each process is ${count(threadsOf(facts))} members of the group. Members beyond the number of partitions stay idle.`,
        remedies: [],
      },
  },
  {
    code: 'records-skipped',
    keys: ['auto.offset.reset'],
    judge: (facts) =>
      !facts.profile.startOption &&
      facts.values['auto.offset.reset'] === 'latest' && {
        message: `${stated(facts, 'auto.offset.reset')}, so the consumer starts at the end of a partition that has no commit. It skips what is written to a new partition before the group sees it, and all that waits once its offsets have expired.`,
        remedies: [{ kind: 'start-from-earliest' }, act('A new group then reads each topic from its start.')],
      },
  },
];

/** The settings that decide whether a member stays in its group, where their values were not read. */
export function unreadKeysOf(settings: Settings): Key[] {
  const timeouts: Key[] = usesNewProtocol(settings) ? [] : ['session.timeout.ms', 'heartbeat.interval.ms'];
  const keys = new Set([...(workLimitOf(settings) ? workKeys(settings) : []), ...timeouts]);
  return [...keys].filter((key) => settings.unknown.has(key) && settingOf(settings.profile, key));
}

export function judgeSettings(facts: SettingsFacts): SettingProblem[] {
  return [
    ...refusalsOf(facts),
    ...applyRules(ERRORS, 'error', facts),
    ...applyRules(WARNINGS, 'warning', facts),
    ...applyRules(NOTES, 'info', facts),
  ];
}
