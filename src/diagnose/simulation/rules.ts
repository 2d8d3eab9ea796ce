import { advise } from '../../advice/advise.ts';
import { inAgreement } from '../../advice/agreement.ts';
import { commitsAheadOfHandler } from '../../advice/changes.ts';
import { about, type Finding, gravestFirst } from '../../advice/finding.ts';
import { offer } from '../../advice/offer.ts';
import { refusalsOf } from '../../advice/refusals.ts';
import { act, slowWorkRemedies } from '../../advice/remedy.ts';
import { groupBy } from '../../algorithms/group-by.ts';
import {
  canBeIncremental,
  nameOf,
  rebalancesIncrementally,
  timeoutsOf,
  usesNewProtocol,
} from '../../profiles/settings.ts';
import { unknownOwnedTopics } from '../../scenario/parse-group.ts';
import { hasTraffic, type MemberPlan, type Plan, plansOf } from '../../scenario/plan.ts';
import type { PlayedAction } from '../../simulator/events.ts';
import type { Run } from '../../simulator/run-scenario.ts';
import { formatDuration, roundUp } from '../../text/duration.ts';
import { plural, sentences } from '../../text/words.ts';
import { problemOf } from '../catalogue/catalogue.ts';
import type { Departure } from '../members/departure.ts';
import { judgeMembers } from '../members/rules.ts';
import type { RunFacts, RunRule } from './facts.ts';
import { growingLag } from './lag-rules.ts';

export function adviseOnPlan(plan: Plan, run: Run): Finding[] {
  const plans = new Map(plansOf(plan).map((each) => [each.id, each]));
  const lastAction = new Map<string, PlayedAction>();
  const removals: RunFacts['removals'] = [];
  for (const event of run.events) {
    if (event.type === 'action' && 'member' in event.action && event.action.type !== 'join')
      lastAction.set(event.action.member, event.action);
    if (event.type === 'expired') removals.push({ member: event.member, after: lastAction.get(event.member) });
    if (event.type === 'expired' || event.type === 'took-over') lastAction.delete(event.member);
  }
  const facts: RunFacts = {
    ...run,
    plan,
    removals,
    planOf: (member) => plans.get(member) as MemberPlan,
    all: (type) => run.events.filter((event) => event.type === type) as never,
  };
  const inSettings = new Map(
    plansOf(plan).flatMap((of) => of.problems.map((problem) => [problem.message, { ...problem, of }])),
  );
  const problems = [...inSettings.values(), ...RULES.flatMap((rule) => rule(facts) || [])];
  const byConsumer = groupBy(problems, ({ of }) => of.settings.values);
  return gravestFirst(
    [...byConsumer.values()].flatMap((own) => {
      const { settings } = own[0].of;
      return inAgreement(own, settings, refusalsOf).map((problem) => advise(problem, [settings]));
    }),
  );
}

const slowBatches: RunRule = ({ all, planOf, plan, totals }) => {
  const overruns = all('too-slow');
  if (overruns.length === 0) return false;
  const departures = overruns.map(
    ({ member, atMs, needsMs, limit, limitMs }): Departure => ({
      member: { id: member, clientId: member, host: '' },
      atMs,
      cause: 'slow-work',
      limit: { name: nameOf(planOf(member).settings, limit), ms: limitMs },
      workMs: needsMs,
    }),
  );
  const [{ member }] = overruns;
  const of = planOf(member);
  const problem = problemOf(judgeMembers({ departures })[0], { group: '' });
  const repeated = totals.duplicates > 0 && `The run has ${plural(totals.duplicates, 'duplicate')}.`;
  // Its partitions may go to a slower member next.
  const alike = plansOf(plan).filter(({ settings }) => settings.profile === of.settings.profile);
  return {
    ...problem,
    subject: about('member', member),
    message: sentences(problem.message, repeated),
    remedies: slowWorkRemedies(alike.reduce((most, { slowestRecordMs }) => Math.max(most, slowestRecordMs), 0)),
    of,
  };
};

const absenceIn = (deed: PlayedAction | undefined): number =>
  deed?.type === 'pause' ? deed.forMs : deed?.type === 'restart' ? deed.downMs : 0;

/** A pause or a static member's restart that exceeded the session. */
const shortSession: RunRule = ({ removals, planOf }) => {
  const outlasting = removals.filter(({ member, after }) => {
    const { sessionMs, heartbeatMs } = timeoutsOf(planOf(member).settings);
    return absenceIn(after) > 0 && absenceIn(after) + heartbeatMs >= sessionMs;
  });
  const [longest] = outlasting.sort((left, right) => absenceIn(right.after) - absenceIn(left.after));
  if (!longest) return false;
  const { member, after } = longest;
  const of = planOf(member);
  const { sessionMs, heartbeatMs } = timeoutsOf(of.settings);
  const atLeastMs = absenceIn(after) + 2 * heartbeatMs;
  return {
    code: 'session-too-short',
    severity: 'warning',
    subject: about('member', member),
    message: `A ${after?.type} of ${formatDuration(absenceIn(after))} exceeded the session timeout of ${member}, which is ${formatDuration(sessionMs)}.`,
    remedies: [
      {
        kind: 'lengthen-session',
        toMs: roundUp(Math.max(sessionMs, 1.2 * absenceIn(after)) + 2 * heartbeatMs),
        atLeastMs,
      },
    ],
    of,
  };
};

const slowToNoticeCrash: RunRule = ({ removals, planOf }) => {
  const crashed = removals.find(({ after }) => after?.type === 'crash');
  if (!crashed) return false;
  const of = planOf(crashed.member);
  const { sessionMs, heartbeatMs } = timeoutsOf(of.settings);
  const toMs = Math.max(
    10_000,
    3 * heartbeatMs,
    usesNewProtocol(of.settings) ? 0 : of.settings.values['group.min.session.timeout.ms'],
  );
  return (
    toMs < sessionMs && {
      code: 'slow-crash-detection',
      severity: 'info',
      subject: about('member', crashed.member),
      message: `After ${crashed.member} crashed, nobody read its partitions until its session timed out after ${formatDuration(sessionMs)}.`,
      remedies: [
        { kind: 'shorten-session', toMs },
        act('The drawback is that a pause of that length then causes a rebalance.'),
      ],
      of,
    }
  );
};

const skippedRecords: RunRule = ({ all, totals, planOf }) => {
  const [skip] = all('skipped');
  return (
    skip && {
      code: 'records-skipped',
      severity: 'error',
      subject: about('topic', skip.partition.topic),
      message: `New partitions were read from their end, which skipped ${plural(totals.lost || skip.records, 'record')} written before the group saw them.`,
      remedies: [{ kind: 'start-from-earliest' }],
      of: planOf(skip.member),
    }
  );
};

const committedEarly: RunRule = ({ all, totals, plan }) => {
  const of = plansOf(plan).find(({ settings }) => commitsAheadOfHandler(settings));
  return (
    of &&
    totals.lost > 0 &&
    all('skipped').length === 0 && {
      code: 'committed-before-handled',
      severity: 'error',
      subject: about('group'),
      message: `${plural(totals.lost, 'record')} lost: ${of.settings.profile.title} commits a record's offset before your code has handled it.`,
      remedies: [{ kind: 'commit-after-handling' }],
      of,
    }
  );
};

const SOON_ENOUGH = { kind: 'refresh-metadata-sooner', toMs: 30_000 } as const;
const refreshMs = ({ settings }: MemberPlan): number =>
  settings.values['metadata.max.age.ms'] < 0 ? Infinity : settings.values['metadata.max.age.ms'];

/** Any member may be the leader, so the advice is for the one that looks least often. */
const slowestToRefresh = (plan: Plan): MemberPlan =>
  plansOf(plan).reduce((most, each) => (refreshMs(each) > refreshMs(most) ? each : most));

const lateMetadata: RunRule = ({ all, rebalances, plan }) => {
  const growth = all('action').find(({ action }) => action.type === 'grow');
  if (growth?.action.type !== 'grow' || usesNewProtocol(plan.settings)) return false;
  const seenMs = rebalances.find(
    ({ startMs, cause }) => startMs >= growth.atMs && cause === 'partitions-changed',
  )?.startMs;
  if (seenMs === undefined || seenMs - growth.atMs <= 60_000) return false;
  const of = slowestToRefresh(plan);
  return (
    refreshMs(of) > SOON_ENOUGH.toMs && {
      code: 'new-partitions-seen-late',
      severity: 'warning',
      subject: about('topic', growth.action.topic),
      message: `New partitions waited ${formatDuration(seenMs - growth.atMs)} for the leader's next metadata refresh.`,
      remedies: [SOON_ENOUGH],
      of,
    }
  );
};

const growthUnseen: RunRule = ({ all, rebalances, assignment, plan }) => {
  const growth = all('action').findLast(({ action }) => action.type === 'grow');
  if (growth?.action.type !== 'grow' || rebalances.some(({ endMs }) => endMs >= plan.durationMs)) return false;
  const { topic, partitions } = growth.action;
  const owned = Object.values(assignment).reduce(
    (sum, held) => sum + (Object.hasOwn(held, topic) ? held[topic].length : 0),
    0,
  );
  if (owned === 0 || owned >= partitions) return false;
  const restart = all('took-over').find(({ atMs }) => atMs >= growth.atMs);
  // A refresh helps only if it comes before the leader closes, and before the run ends.
  const closesAtMs = all('action').find(({ atMs, action }) => atMs >= growth.atMs && action.type === 'restart')?.atMs;
  const inTime = growth.atMs + 2 * SOON_ENOUGH.toMs < (restart ? (closesAtMs ?? 0) : plan.durationMs);
  const why = restart
    ? ' A static leader that restarts before it has seen new partitions does not notice that they are new, and never assigns them.'
    : '';
  return {
    code: 'new-partitions-unseen',
    severity: 'warning',
    subject: about('topic', topic),
    message: `The run ends with ${plural(partitions - owned, 'new partition')} of ${topic} not assigned to any member.${why}`,
    remedies: [
      ...(inTime ? [SOON_ENOUGH] : []),
      ...(restart
        ? [act('Let the group rebalance before you restart it.')]
        : inTime
          ? []
          : [act('Let the scenario run for longer.')]),
    ],
    of: slowestToRefresh(plan),
  };
};

const restartsRebalance: RunRule = ({ all, planOf, rebalances }) => {
  const restarted = all('action').flatMap(({ action }) => (action.type === 'restart' ? [planOf(action.member)] : []));
  const of = restarted.find(({ settings }) => offer({ kind: 'use-static-membership' }, settings));
  return (
    of && {
      code: 'restarts-rebalance',
      severity: 'warning',
      subject: about('group'),
      message: `A member that restarts leaves the group and joins it again, and both cause a rebalance. This run has ${plural(restarted.length, 'restart')} and ${plural(rebalances.length - 1, 'rebalance')} after the group formed.`,
      remedies: [{ kind: 'use-static-membership' }],
      of,
    }
  );
};

const eagerRebalances: RunRule = ({ rebalances, plan, strategy }) => {
  const of = plansOf(plan).find(
    ({ settings }) => canBeIncremental(settings.profile) && !rebalancesIncrementally(settings),
  );
  return (
    of &&
    rebalances.slice(1).some(({ durationMs }) => durationMs > 10_000) && {
      code: 'eager-rebalances',
      severity: 'info',
      subject: about('group'),
      message: `Under ${strategy ?? 'an eager strategy'} every member stops reading until the slowest one has rejoined.`,
      remedies: [{ kind: 'rebalance-incrementally' }],
      of,
    }
  );
};

const bestCase: RunRule = ({ all, plan }) => {
  const [first] = all('best-case');
  return (
    first && {
      code: 'best-case',
      severity: 'info',
      subject: about('group'),
      message: `Members subscribe differently or have racks, and how the real ${first.strategy} then assigns is not known here. This run has the best assignment that there is, so its moves and lag are a best case.`,
      remedies: [act('Run inspect on the real group to see what it got.')],
      of: plansOf(plan)[0],
    }
  );
};

const noTraffic: RunRule = ({ plan }) =>
  !hasTraffic(plan) &&
  plansOf(plan).length > 0 && {
    code: 'no-traffic',
    severity: 'info',
    subject: about('input'),
    message: 'The scenario has no traffic, so this run says nothing of lag, slow batches or duplicates.',
    remedies: [act('Give produce, in records a second, and processing, the time per record.')],
    of: plansOf(plan)[0],
  };

const unknownTopics: RunRule = ({ plan }) => {
  const notes = unknownOwnedTopics(plansOf(plan), [...plan.topics.keys()]);
  return (
    notes.length > 0 && {
      code: 'assumed',
      severity: 'info',
      subject: about('input'),
      message: notes.join(' '),
      remedies: [act('Correct the name, or remove it.')],
      of: plansOf(plan)[0],
    }
  );
};

const RULES = [
  slowBatches,
  skippedRecords,
  committedEarly,
  growingLag,
  shortSession,
  restartsRebalance,
  lateMetadata,
  growthUnseen,
  slowToNoticeCrash,
  eagerRebalances,
  bestCase,
  noTraffic,
  unknownTopics,
];
