import { adviseOnRun } from '../diagnose/advise.ts';
import type { Finding } from '../diagnose/finding.ts';
import type { AssignmentJson } from '../group/assignment.ts';
import type { SimulationEvent } from './events.ts';
import { parseScenario, type ScenarioOptions } from './parse-scenario.ts';
import { runScenario } from './run.ts';
import { plansOf } from './scenario.ts';
import { type Lag, type Rebalance, Summary, type Totals } from './summary.ts';
import { type TimelineEntry, tellTimeline } from './timeline.ts';

export type { Finding } from '../diagnose/finding.ts';
export type { Cause } from '../group/cause.ts';
export { KafkaRebalanceError } from '../group/error.ts';
export type { SimulationEvent } from './events.ts';
export type { Lag, Rebalance, Totals } from './summary.ts';

export interface SimulateOptions extends ScenarioOptions {
  /** One seed gives one result. The default is 1. */
  seed?: number;
  /** Sees every event as it happens, and the length of the run. */
  onEvent?: (event: SimulationEvent, durationMs: number) => void;
}

export interface Simulation {
  rebalances: Rebalance[];
  totals: Totals;
  /** At the end. */
  assignment: AssignmentJson;
  /** The strategy of the last rebalance. */
  strategy: string | null;
  durationMs: number;
  lag: Lag;
  timeline: TimelineEntry[];
  /** What to change. */
  findings: Finding[];
}

/** Runs the content of a scenario file. */
export function simulate(file: unknown, options: SimulateOptions = {}): Simulation {
  const scenario = parseScenario(file, options);
  const { durationMs, actions } = scenario;
  const subscriptions = [...plansOf(scenario), ...actions.filter((action) => action.type === 'subscribe')];
  const summary = new Summary(new Set(subscriptions.flatMap(({ topics }) => topics)), durationMs);
  const assignment = runScenario(scenario, options.seed ?? 1, (event) => {
    summary.add(event);
    options.onEvent?.(event, durationMs);
  });
  const { rebalances, totals, lag, notable } = summary;
  const strategies = notable.flatMap((event) => (event.type === 'rebalance-ended' && event.strategy) || []);
  const strategy = strategies.at(-1) ?? null;
  const findings = adviseOnRun({ scenario, events: notable, rebalances, totals, lag, assignment, strategy });
  return { rebalances, totals, assignment, strategy, durationMs, lag, timeline: tellTimeline(notable), findings };
}
