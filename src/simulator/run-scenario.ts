import type { Assignor } from '../assignors/assignor.ts';
import type { AssignmentJson } from '../group/assignment.ts';
import { type Plan, plansOf } from '../scenario/plan.ts';
import { planScenario } from '../scenario/plan-scenario.ts';
import type { Scenario } from '../scenario/scenario.ts';
import type { SimulationEvent } from './events.ts';
import { playPlan } from './run.ts';
import { type Lag, type SimulatedRebalance, Summary, type Totals } from './summary.ts';

export interface RunOptions {
  /** One seed gives one result. The default is the scenario's, or else 1. */
  seed?: number;
  /** Custom assignors that the scenario names. */
  assignors?: readonly Assignor[];
  /** Sees every event as it happens, and the length of the run. */
  onEvent?: (event: SimulationEvent, durationMs: number) => void;
  /** Adds events with the offsets of every batch and commit. */
  trace?: boolean;
}

/** Plain data. */
export interface Run {
  rebalances: SimulatedRebalance[];
  totals: Totals;
  /** At the end. */
  assignment: AssignmentJson;
  /** The strategy of the last rebalance. */
  strategy: string | null;
  durationMs: number;
  lag: Lag;
  /** A real leader may assign worse than the one in this run did. */
  bestCase: boolean;
  /** Without those that come with every batch. */
  events: SimulationEvent[];
}

export function runScenario(scenario: Scenario, options: RunOptions = {}): Run {
  return runPlan(planScenario(scenario, options.assignors), options);
}

export function runPlan(plan: Plan, { seed = plan.seed, onEvent, trace = false }: RunOptions): Run {
  const { durationMs, actions } = plan;
  const subscriptions = [...plansOf(plan), ...actions.filter((action) => action.type === 'subscribe')];
  const summary = new Summary(new Set(subscriptions.flatMap(({ topics }) => topics)), durationMs);
  const listen = (event: SimulationEvent): void => {
    summary.add(event);
    onEvent?.(event, durationMs);
  };
  const assignment = playPlan(plan, seed, listen, trace);
  const { rebalances, totals, lag, notable: events } = summary;
  const strategy = events.flatMap((event) => (event.type === 'rebalance-ended' && event.strategy) || []).at(-1) ?? null;
  const bestCase = events.some(({ type }) => type === 'best-case');
  return { rebalances, totals, assignment, strategy, durationMs, lag, bestCase, events };
}
