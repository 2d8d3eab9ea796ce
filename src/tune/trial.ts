import type { Load } from '../advice/cures.ts';
import { utilisationOf } from '../advice/utilisation.ts';
import { mostOf } from '../algorithms/aggregates.ts';
import { settle } from '../assignors/assignor.ts';
import { usesTraffic } from '../assignors/strategies.ts';
import { demandsOf } from '../diagnose/balance/work.ts';
import { judgeSettings } from '../diagnose/settings/rules.ts';
import type { Amounts } from '../group/group.ts';
import type { KeyedGroup } from '../group/keys.ts';
import type { Owners } from '../group/topics.ts';
import { BROKER } from '../profiles/broker.ts';
import { concurrencyOf, hasProcessing } from '../profiles/concurrency.ts';
import type { Settings } from '../profiles/settings.ts';
import { freshGroup, groupAtEnd } from '../scenario/group-at-end.ts';
import { type Plan, plansOf } from '../scenario/plan.ts';
import { planScenario } from '../scenario/plan-scenario.ts';
import type { Scenario } from '../scenario/scenario.ts';
import type { SimulationEvent } from '../simulator/events.ts';
import { type Run, runPlan } from '../simulator/run-scenario.ts';
import { drillOf } from './drill.ts';

/** Plain data, so that a worker thread can play it. */
export interface Trial {
  /** Without events. */
  scenario: Scenario;
  /** The drill goes on for at least this long. */
  leastMs?: number;
  /** It is only to be judged, so its first fault ends it. */
  stopsEarly: boolean;
}

export type Fault = 'loops' | 'falls-behind';

export interface Played {
  fault: Fault | null;
  /** The part of its time that the busiest member needs at the end. */
  busiest: number;
  /** Absent if it stopped early. */
  run?: Pick<Run, 'totals' | 'rebalances' | 'durationMs'> & { lag: Pick<Run['lag'], 'atMs' | 'total'> };
}

/** A member that needs all of its time never works off a backlog. */
export const keepsUp = (busiest: number): boolean => busiest < 0.9999;

function busiestIn(plan: Plan, group: KeyedGroup, owners: Owners): number {
  const settingsOf = new Map(plansOf(plan).map(({ id, settings }) => [id, settings]));
  const needs = demandsOf(group, owners, 1).map((own, member) =>
    utilisationOf(own, concurrencyOf(settingsOf.get(group.members[member].id) as Settings)),
  );
  return mostOf(needs, Number) ?? 0;
}

/** A fresh deal by the members' own strategy. */
function freshDeal(scenario: Scenario, produce: Amounts): [Plan, KeyedGroup, Owners] {
  const plan = planScenario({ ...scenario, produce, duration: '1s' });
  const group = freshGroup(plan);
  const [assignor = BROKER.assignors[0]] = plansOf(plan)[0].assignors;
  return [plan, group, settle(assignor, usesTraffic(assignor) ? group : { ...group, traffic: undefined }, plan.seed)];
}

/** By arithmetic. */
export const freshBusiest = (scenario: Scenario, phases: Amounts[]): number =>
  Math.max(...phases.map((produce) => busiestIn(...freshDeal(scenario, produce))));

export function freshLoad(scenario: Scenario, produce: Amounts): Load {
  const [plan, group, owners] = freshDeal(scenario, produce);
  return { demands: demandsOf(group, owners, 1), concurrency: concurrencyOf(plansOf(plan)[0].settings) };
}

/** A full batch must fit its limit, whether or not the drill leaves enough of a backlog to fill one. */
export function batchesFit(scenario: Scenario): boolean {
  return plansOf(planScenario({ ...scenario, duration: '1s' })).every(({ settings, slowestRecordMs: processingMs }) =>
    judgeSettings({ ...settings, processingMs, restartMs: 0 }).every(
      ({ code }) =>
        code !== 'slow-batch-loop' &&
        code !== 'fetch-outlasts-session' &&
        !(code === 'held-up-rebalance' && hasProcessing(settings)),
    ),
  );
}

const STOP = Symbol('stop');

/** Plays the drill. Any member that is removed from the group, but for the one that crashed, counts as a loop. */
export function playTrial({ scenario, leastMs, stopsEarly }: Trial): Played {
  const plan = planScenario(drillOf(scenario, leastMs));
  const gone = new Set<string>();
  let loops = false;
  const onEvent = (event: SimulationEvent): void => {
    if (event.type === 'action' && (event.action.type === 'crash' || event.action.type === 'leave'))
      gone.add(event.action.member);
    loops ||= event.type === 'too-slow' || (event.type === 'expired' && !gone.delete(event.member));
    if (loops && stopsEarly) throw STOP;
  };
  try {
    const { totals, rebalances, durationMs, lag, assignment } = runPlan(plan, { onEvent });
    const group = groupAtEnd(plan, assignment);
    const busiest = busiestIn(plan, group, group.claims.owners);
    const isEndless = rebalances.some(({ endMs, cause }) => endMs >= durationMs && cause !== 'load-changed');
    const fault = loops || isEndless ? 'loops' : keepsUp(busiest) ? null : 'falls-behind';
    return { fault, busiest, run: { totals, rebalances, durationMs, lag: { atMs: lag.atMs, total: lag.total } } };
  } catch (error) {
    if (error === STOP) return { fault: 'loops', busiest: Number.NaN };
    throw error;
  }
}
