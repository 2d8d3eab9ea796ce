import { findBuiltIn } from '../assignors/strategies.ts';
import { count, quote } from '../group/words.ts';
import { formatDuration, roundUp } from '../settings/duration.ts';
import {
  COOPERATIVE_CLASS,
  isCooperative,
  REFUSALS,
  type Rule,
  setting,
  stated,
  thirdOfSession,
} from '../settings/refusals.ts';
import { JAVA_PACKAGE, type Key, type Settings, usesNewProtocol } from '../settings/settings.ts';
import { type Finding, gravestFirst, type Severity } from './finding.ts';
import { slowBatchFix } from './slow-batch.ts';

export interface ConsumerConfig {
  settings: Settings;
  /** Keys that are set, to a value that cannot be judged. */
  unknown: ReadonlySet<Key>;
  /** What reading the file found. */
  findings: Finding[];
  profile?: string | undefined;
}

export interface Workload {
  /** For one record, at its slowest. */
  processingMs?: number | undefined;
  restartMs: number;
}

type Facts = Settings & Workload;

const STRATEGY = 'partition.assignment.strategy';
const JAVA_CLASSES = new Map(
  Object.entries({
    range: 'Range',
    roundrobin: 'RoundRobin',
    sticky: 'Sticky',
    'cooperative-sticky': 'CooperativeSticky',
  }).map(([name, className]) => [name, `${JAVA_PACKAGE}.${className}Assignor`]),
);
const LIBRDKAFKA_STRATEGIES = ['range', 'roundrobin', 'cooperative-sticky'];

/** The time between two signs of life, and what limits it. KafkaJS gives one between messages. */
function batchOf(facts: Facts): { records: number; limit: Key; limitMs: number } {
  const limit = facts.client === 'kafkajs' ? 'session.timeout.ms' : 'max.poll.interval.ms';
  return {
    records: facts.client === 'java' ? facts.values['max.poll.records'] : 1,
    limit,
    limitMs: facts.values[limit],
  };
}

function batchRules(code: string, applies: (share: number) => boolean, consequence: string): Rule<Facts>[] {
  const judge = (facts: Facts): ReturnType<Rule['judge']> => {
    const { processingMs = 0 } = facts;
    const { records, limit, limitMs } = batchOf(facts);
    const work =
      records === 1 ? 'One record' : `A batch of ${count(records)} records at ${formatDuration(processingMs)} each`;
    return (
      applies((records * processingMs) / limitMs) && {
        message: `${work} needs ${formatDuration(records * processingMs)}, and ${stated(facts, limit)} (${formatDuration(limitMs)}). ${consequence}`,
        ...slowBatchFix(facts, processingMs),
      }
    );
  };
  return [
    {
      code,
      keys: ['max.poll.interval.ms', 'max.poll.records'],
      judge: (facts) => facts.client !== 'kafkajs' && judge(facts),
    },
    { code, keys: ['session.timeout.ms'], judge: (facts) => facts.client === 'kafkajs' && judge(facts) },
  ];
}

/** The client's own spelling of a strategy that it has, for a name that it would refuse. */
const strategySpelling: Rule<Facts> = {
  code: 'strategy-not-in-client',
  keys: [STRATEGY],
  judge(facts) {
    const isJava = facts.client === 'java';
    const names = facts.values[STRATEGY];
    // Any other class may be the application's own. librdkafka's missing sticky has a rule of its own.
    const accepts = (name: string): boolean =>
      isJava
        ? [...JAVA_CLASSES.values()].includes(name) || (name.includes('.') && !name.startsWith(JAVA_PACKAGE))
        : LIBRDKAFKA_STRATEGIES.includes(name) || findBuiltIn(name)?.name === 'sticky';
    const respell = (name: string): string => {
      const meant = findBuiltIn(name)?.name ?? '';
      if (accepts(name)) return name;
      return isJava
        ? (JAVA_CLASSES.get(meant) ?? COOPERATIVE_CLASS)
        : LIBRDKAFKA_STRATEGIES.includes(meant)
          ? meant
          : 'range';
    };
    const refused = facts.client === 'kafkajs' ? undefined : names.find((name) => !accepts(name));
    const has = isJava
      ? 'The Java client takes full class names'
      : `librdkafka has ${LIBRDKAFKA_STRATEGIES.join(', ')}`;
    return (
      refused !== undefined && {
        message: `${STRATEGY} names ${quote(refused)}, which this client does not have. ${has}.`,
        ...setting(facts, STRATEGY, [...new Set(names.map(respell))]),
      }
    );
  },
};

const ERRORS: Rule<Facts>[] = [
  ...REFUSALS,
  strategySpelling,
  ...batchRules(
    'slow-batch-loop',
    (share) => share > 1,
    'The member is thrown out before it can commit, and the next owner starts on the same records.',
  ),
];

const WARNINGS: Rule<Facts>[] = [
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
          ...thirdOfSession(facts),
        }
      );
    },
  },
  ...batchRules(
    'batch-near-limit',
    (share) => share > 0.5 && share <= 1,
    'That is over half, so a slow spell will cause a rebalance.',
  ),
  {
    code: 'still-eager',
    keys: [STRATEGY],
    judge(facts) {
      const names = facts.values[STRATEGY];
      if (!facts.given.has(STRATEGY) || usesNewProtocol(facts) || !names.some(isCooperative)) return false;
      if (facts.client === 'kafkajs') {
        const message =
          'partitionAssigners names cooperativeSticky, but KafkaJS still stops reading during every rebalance.';
        return { message, fix: 'Use sticky, unless the group has cooperative members of other clients.' };
      }
      const eager = names.find((name) => findBuiltIn(name)?.cooperative === false);
      const { fix, set } = setting(facts, STRATEGY, COOPERATIVE_CLASS);
      return (
        facts.client === 'java' &&
        eager !== undefined && {
          message: `${STRATEGY} names cooperative-sticky, but also ${eager.split('.').at(-1)}, so every rebalance is still eager.`,
          fix: `${fix} Do that once every member lists it.`,
          set,
        }
      );
    },
  },
  {
    code: 'static-session-too-short',
    keys: ['session.timeout.ms', 'group.instance.id', 'group.protocol'],
    judge: (facts) =>
      facts.values['group.instance.id'] !== '' &&
      !usesNewProtocol(facts) &&
      facts.values['session.timeout.ms'] < facts.restartMs + facts.values['heartbeat.interval.ms'] && {
        message: `The member is static and ${stated(facts, 'session.timeout.ms')}. A restart of ${formatDuration(facts.restartMs)} outlasts that, and rebalances the group all the same.`,
        ...setting(facts, 'session.timeout.ms', roundUp(2 * facts.restartMs)),
      },
  },
];

const NOTES: Rule<Facts>[] = [
  {
    code: 'time-per-record',
    keys: ['max.poll.interval.ms', 'max.poll.records', 'session.timeout.ms'],
    judge(facts) {
      const { records, limit, limitMs } = batchOf(facts);
      return (
        facts.processingMs === undefined && {
          message: `${stated(facts, limit)}, which leaves ${formatDuration(limitMs / records)} for each record.`,
          fix: 'Give --processing with the time that a record takes at its slowest, to have that checked.',
        }
      );
    },
  },
];

const RULES: [Severity, Rule<Facts>[]][] = [
  ['error', ERRORS],
  ['warning', WARNINGS],
  ['info', NOTES],
];

/** A finding that only a profile has names that profile. */
export function checkConfigs(configs: readonly ConsumerConfig[], workload: Workload): Finding[] {
  const byMessage = new Map<string, Finding>();
  for (const { settings, unknown, findings, profile } of configs) {
    const judged = RULES.flatMap(([severity, rules]) =>
      rules.flatMap(({ code, keys, judge }) => {
        // The new protocol forbids a key whatever its value.
        const blind = (code === 'forbidden-by-new-protocol' ? keys.slice(1) : keys).some((key) => unknown.has(key));
        const verdict = !blind && judge({ ...settings, ...workload });
        return verdict ? [{ code, severity, ...verdict }] : [];
      }),
    );
    for (const finding of [...findings, ...judged].filter(({ message }) => !byMessage.has(message))) {
      byMessage.set(
        finding.message,
        profile ? { ...finding, message: `In profile ${profile}: ${finding.message}` } : finding,
      );
    }
  }
  return gravestFirst([...byMessage.values()]);
}
