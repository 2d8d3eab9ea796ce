import type { AssignmentJson } from '../group/assignment.ts';
import { count, plural } from '../group/words.ts';
import { formatDuration, roundUp } from '../settings/duration.ts';
import { setting } from '../settings/refusals.ts';
import { type Key, type Settings, timeoutsOf, usesNewProtocol } from '../settings/settings.ts';
import type { SimulationEvent } from '../simulator/events.ts';
import { type Action, type MemberPlan, plansOf, type Scenario } from '../simulator/scenario.ts';
import type { Lag, Rebalance, Totals } from '../simulator/summary.ts';
import { type Finding, gravestFirst } from './finding.ts';
import { slowBatchFix } from './slow-batch.ts';

interface Run {
  scenario: Scenario;
  events: readonly SimulationEvent[];
  rebalances: Rebalance[];
  totals: Totals;
  lag: Lag;
  assignment: AssignmentJson;
  strategy: string | null;
}

interface Facts extends Run {
  planOf: (member: string) => MemberPlan;
  all<Type extends SimulationEvent['type']>(type: Type): (SimulationEvent & { type: Type })[];
  /** Members that were thrown out, each with the last thing that the scenario did to it. */
  expulsions: { member: string; after: Action | undefined }[];
}

/** What to change after a simulated run. */
export function adviseOnRun(run: Run): Finding[] {
  const plans = new Map(plansOf(run.scenario).map((plan) => [plan.id, plan]));
  const lastAction = new Map<string, Action>();
  const expulsions: Facts['expulsions'] = [];
  for (const event of run.events) {
    if (event.type === 'action' && 'member' in event.action) lastAction.set(event.action.member, event.action);
    if (event.type === 'expired') expulsions.push({ member: event.member, after: lastAction.get(event.member) });
    if (event.type === 'expired' || event.type === 'took-over') lastAction.delete(event.member);
  }
  const facts: Facts = {
    ...run,
    expulsions,
    planOf: (member) => plans.get(member) as MemberPlan,
    all: (type) => run.events.filter((event) => event.type === type) as never,
  };
  return gravestFirst(RULES.flatMap((rule) => rule(facts) || []));
}

type Rule = (facts: Facts) => Finding | false | undefined;

const sessionKey = (settings: Settings): Key =>
  usesNewProtocol(settings) ? 'group.consumer.session.timeout.ms' : 'session.timeout.ms';

const slowBatches: Rule = ({ all, planOf, totals }) => {
  const overruns = all('too-slow');
  if (overruns.length === 0) return false;
  const { member, needsMs, limit, limitMs } = overruns[0];
  const { settings, processing } = planOf(member);
  const seen = new Set<string>();
  const repeated = overruns.flatMap(({ stuckAt }) => stuckAt).find((place) => seen.size === seen.add(place).size);
  const cause = `${member} needed ${formatDuration(needsMs)} between polls, and ${limit} is ${formatDuration(limitMs)}.`;
  const loop = `The group is in a loop: ${repeated} is handled again and again and never committed, with ${plural(totals.duplicates, 'duplicate')} so far.`;
  return {
    code: repeated ? 'slow-batch-loop' : 'slow-batch',
    severity: 'error',
    message: repeated ? `${loop} ${cause}` : `${cause} It is thrown out, and its work is done again.`,
    ...slowBatchFix(settings, processing.maxMs),
  };
};

/** A pause or a static member's restart that outlasted the session. */
const shortSession: Rule = ({ expulsions, planOf }) => {
  const gaps = expulsions.flatMap(({ member, after }) => {
    return after?.type === 'pause'
      ? [{ member, ms: after.forMs, what: 'pause' }]
      : after?.type === 'restart'
        ? [{ member, ms: after.downMs, what: 'restart' }]
        : [];
  });
  const [longest] = gaps.sort((left, right) => right.ms - left.ms);
  if (!longest) return false;
  const { settings } = planOf(longest.member);
  const { sessionMs, heartbeatMs } = timeoutsOf(settings);
  return {
    code: 'session-too-short',
    severity: 'warning',
    message: `A ${longest.what} of ${formatDuration(longest.ms)} outlasted the session of ${longest.member}, which is ${formatDuration(sessionMs)}.`,
    ...setting(settings, sessionKey(settings), roundUp(Math.max(sessionMs, 1.2 * longest.ms) + 2 * heartbeatMs)),
  };
};

const slowToNoticeCrash: Rule = ({ expulsions, planOf }) => {
  const crashed = expulsions.find(({ after }) => after?.type === 'crash');
  if (!crashed) return false;
  const { settings } = planOf(crashed.member);
  const { sessionMs, heartbeatMs } = timeoutsOf(settings);
  const shorterMs = Math.max(10_000, 3 * heartbeatMs);
  const { fix, set } = setting(settings, sessionKey(settings), shorterMs);
  return (
    shorterMs < sessionMs && {
      code: 'slow-crash-detection',
      severity: 'info',
      message: `The partitions of ${crashed.member} stood still for its whole session of ${formatDuration(sessionMs)} after it crashed.`,
      fix: `${fix} The price is that a pause of that length also causes a rebalance.`,
      set,
    }
  );
};

const lostRecords: Rule = ({ all, totals, planOf }) => {
  const [skip] = all('skipped');
  if (skip) {
    return {
      code: 'records-skipped',
      severity: 'error',
      message: `New partitions were read from their end, which skipped ${plural(totals.lost || skip.records, 'record')} written before the group saw them.`,
      ...setting(planOf(skip.member).settings, 'auto.offset.reset', 'earliest'),
    };
  }
  return (
    totals.lost > 0 && {
      code: 'committed-before-handled',
      severity: 'error',
      message: `${plural(totals.lost, 'record')} lost: librdkafka commits a record's offset before your code has handled it.`,
      fix: 'Set enable.auto.offset.store to false and store each offset after handling, or set enable.auto.commit to false.',
      set: { 'enable.auto.commit': false },
    }
  );
};

const lateMetadata: Rule = ({ all, rebalances, scenario }) => {
  const growth = all('action').find(({ action }) => action.type === 'grow');
  if (!growth || usesNewProtocol(scenario.settings)) return false;
  const seenMs = rebalances.find(
    ({ startMs, cause }) => startMs >= growth.atMs && cause === 'partitions-changed',
  )?.startMs;
  return (
    seenMs !== undefined &&
    seenMs - growth.atMs > 60_000 && {
      code: 'new-partitions-seen-late',
      severity: 'warning',
      message: `New partitions waited ${formatDuration(seenMs - growth.atMs)} for the leader's next metadata refresh.`,
      ...setting(scenario.settings, 'metadata.max.age.ms', 30_000),
    }
  );
};

const growthUnseen: Rule = ({ all, rebalances, assignment, scenario }) => {
  const growth = all('action').findLast(({ action }) => action.type === 'grow');
  if (growth?.action.type !== 'grow' || rebalances.some(({ endMs }) => endMs >= scenario.durationMs)) return false;
  const { topic, partitions } = growth.action;
  const owned = Object.values(assignment).reduce(
    (sum, held) => sum + (Object.hasOwn(held, topic) ? held[topic].length : 0),
    0,
  );
  const afterRestart = all('took-over').some(({ atMs }) => atMs >= growth.atMs);
  const { fix, set } = setting(scenario.settings, 'metadata.max.age.ms', 30_000);
  return (
    owned > 0 &&
    owned < partitions && {
      code: 'new-partitions-unseen',
      severity: 'warning',
      message: `Nobody owns ${plural(partitions - owned, 'new partition')} of ${topic} when the run ends.${afterRestart ? ' A static leader that restarts before it has seen new partitions takes them for old ones, and never assigns them.' : ''}`,
      fix: afterRestart ? `${fix} Let the group rebalance before you restart it.` : fix,
      set,
    }
  );
};

const restartsRebalance: Rule = ({ all, planOf, rebalances }) => {
  const restarted = all('action').flatMap(({ action }) => (action.type === 'restart' ? [planOf(action.member)] : []));
  return (
    restarted.some(({ instanceId, settings }) => !instanceId && settings.client !== 'kafkajs') && {
      code: 'restarts-rebalance',
      severity: 'warning',
      message: `Each restart rebalances the group twice: ${plural(rebalances.length - 1, 'rebalance')} after the first.`,
      fix: 'Give each member a group.instance.id of its own, and a session longer than its restart.',
    }
  );
};

const eagerRebalances: Rule = ({ rebalances, scenario, strategy }) =>
  rebalances.slice(1).some(({ startMs, endMs }) => endMs - startMs > 10_000) &&
  !usesNewProtocol(scenario.settings) &&
  plansOf(scenario).some(
    ({ assignors, settings }) => settings.client !== 'kafkajs' && assignors.some(({ cooperative }) => !cooperative),
  ) && {
    code: 'eager-rebalances',
    severity: 'info',
    message: `Under ${strategy ?? 'an eager strategy'} every member stops reading until the slowest one has rejoined.`,
    fix: 'Set partition.assignment.strategy to cooperative-sticky alone, so that members keep what does not move.',
    set: { 'partition.assignment.strategy': 'cooperative-sticky' },
  };

/** Lag that rises through the last quarter of the run, to more than a few seconds of traffic. */
const growingLag: Rule = ({ all, lag, totals, assignment, scenario }) => {
  const perSecond = totals.produced / (scenario.durationMs / 1000);
  const last = lag.atMs.length - 1;
  const grows = (series: number[]): boolean => {
    const [early, middle, end] = [0.75, 0.875, 1].map((part) => series[Math.round(part * last)]);
    return early < middle && middle < end && end > Math.max(50, 5 * perSecond);
  };
  const members = Object.keys(assignment).filter((member) => Object.hasOwn(lag.perMember, member));
  const behind = members.filter((member) => grows(lag.perMember[member]));
  if (behind.length === 0 || all('too-slow').length > 0) return false;
  const loadOf = (member: string): number => Object.values(assignment[member]).flat().length;
  const [worst] = behind.sort((a, b) => lag.perMember[b][last] - lag.perMember[a][last]);
  const lightest = Math.min(...Object.keys(assignment).map(loadOf));
  const skewed = loadOf(worst) > lightest + 1 && !usesNewProtocol(scenario.settings);
  return {
    code: skewed ? 'uneven-load' : 'falling-behind',
    severity: 'warning',
    message: `${worst} is ${count(lag.perMember[worst][last])} records behind and losing ground. It holds ${plural(loadOf(worst), 'partition')}, and the lightest member ${count(lightest)}.`,
    fix: skewed
      ? 'Set partition.assignment.strategy to cooperative-sticky, which evens the load across topics.'
      : 'Records come in faster than they are handled. Add members and partitions, or speed up the handler.',
    ...(skewed && { set: { 'partition.assignment.strategy': 'cooperative-sticky' } }),
  };
};

const RULES = [
  slowBatches,
  lostRecords,
  growingLag,
  shortSession,
  restartsRebalance,
  lateMetadata,
  growthUnseen,
  slowToNoticeCrash,
  eagerRebalances,
];
