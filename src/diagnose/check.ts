import { batchOf } from '../advice/changes.ts';
import { type Finding, gravestFirst, type Problem } from '../advice/finding.ts';
import { advise } from '../advice/offer.ts';
import { applyRules, type Rule, refusalsOf, stated } from '../advice/refusals.ts';
import { act, slowWorkRemedies } from '../advice/remedy.ts';
import { findBuiltIn } from '../assignors/strategies.ts';
import { type Key, STRATEGY } from '../profiles/keys.ts';
import { isCooperative, nameOf, type Settings, usesNewProtocol } from '../profiles/settings.ts';
import { formatDuration, roundUp } from '../text/duration.ts';
import { count } from '../text/words.ts';

export interface ConsumerConfig {
  settings: Settings;
  /** What reading the file found. */
  problems: Problem[];
  profile?: string | undefined;
}

export interface Workload {
  /** For one record, at its slowest. */
  processingMs?: number | undefined;
  restartMs: number;
}

type Facts = Settings & Workload;

const workKeys = ({ profile }: Facts): Key[] => [profile.workLimit?.key ?? 'max.poll.interval.ms', 'max.poll.records'];

/** The records between two signs of life, and what limits their time. */
function workOf(facts: Facts): { records: number; limit: string; limitMs: number } | undefined {
  const { workLimit } = facts.profile;
  if (!workLimit) return undefined;
  const limitMs = facts.values[workLimit.key] * workLimit.factor;
  const allows =
    workLimit.factor === 1
      ? ` (${formatDuration(limitMs)})`
      : `, which the client stretches to ${formatDuration(limitMs)}`;
  return { records: batchOf(facts), limit: stated(facts, workLimit.key) + allows, limitMs };
}

function batchRule(code: Problem['code'], applies: (share: number) => boolean, consequence: string): Rule<Facts> {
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
          message: `${work} needs ${formatDuration(records * processingMs)}, and ${limit}. ${consequence}`,
          remedies: slowWorkRemedies(processingMs),
        }
      );
    },
  };
}

const ERRORS: Rule<Facts>[] = [
  batchRule(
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
          remedies: [{ kind: 'shorten-heartbeat' }],
        }
      );
    },
  },
  batchRule(
    'batch-near-limit',
    (share) => share > 0.5 && share <= 1,
    'That is over half, so a slow spell will cause a rebalance.',
  ),
  {
    code: 'still-eager',
    keys: [STRATEGY],
    judge(facts) {
      const { profile, values } = facts;
      if (!facts.given.has(STRATEGY) || usesNewProtocol(facts) || !values[STRATEGY].some(isCooperative)) return false;
      const names = `${nameOf(facts, STRATEGY)} names cooperative-sticky, but`;
      if (!profile.incremental) {
        const message = `${names} ${profile.title} still stops reading during every rebalance.`;
        return {
          message,
          remedies: [
            { kind: 'balance', what: 'totals' },
            act('Keep it if the group has cooperative members of other clients.'),
          ],
        };
      }
      const eager = values[STRATEGY].find((name) => findBuiltIn(name)?.cooperative === false);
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
    keys: ['session.timeout.ms', 'group.instance.id', 'group.protocol'],
    judge(facts) {
      const atLeastMs = facts.restartMs + facts.values['heartbeat.interval.ms'];
      return (
        facts.values['group.instance.id'] !== '' &&
        !usesNewProtocol(facts) &&
        facts.values['session.timeout.ms'] < atLeastMs && {
          message: `The member is static and ${stated(facts, 'session.timeout.ms')}. A restart of ${formatDuration(facts.restartMs)} outlasts that, and rebalances the group all the same.`,
          remedies: [
            { kind: 'lengthen-session', toMs: Math.max(atLeastMs, roundUp(2 * facts.restartMs)), atLeastMs },
            ...(atLeastMs > facts.values['group.max.session.timeout.ms']
              ? [act('The broker allows no session that long. Make the restart quicker.')]
              : []),
          ],
        }
      );
    },
  },
];

const NOTES: Rule<Facts>[] = [
  {
    code: 'time-per-record',
    keys: workKeys,
    judge(facts) {
      const work = workOf(facts);
      return (
        work &&
        facts.processingMs === undefined && {
          message: `${work.limit}. That leaves ${formatDuration(work.limitMs / work.records)} for each record.`,
          remedies: [act('Give --processing with the time that a record takes at its slowest, to have that checked.')],
        }
      );
    },
  },
];

/** A finding that only a profile has names that profile. */
export function checkConfigs(configs: readonly ConsumerConfig[], workload: Workload): Finding[] {
  const byMessage = new Map<string, Finding>();
  for (const { settings, problems, profile } of configs) {
    const facts = { ...settings, ...workload };
    const judged = [
      ...refusalsOf(settings),
      ...applyRules(ERRORS, 'error', facts),
      ...applyRules(WARNINGS, 'warning', facts),
      ...applyRules(NOTES, 'info', facts),
    ];
    for (const problem of [...problems, ...judged].filter(({ message }) => !byMessage.has(message))) {
      const message = profile ? `In profile ${profile}: ${problem.message}` : problem.message;
      byMessage.set(problem.message, advise({ ...problem, message }, [settings]));
    }
  }
  return gravestFirst([...byMessage.values()]);
}
