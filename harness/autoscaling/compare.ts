import { sumOf, topOf } from '../../src/algorithms/aggregates.ts';
import { type Outcome, runScaled } from './closed-loop.ts';
import { onLag, onMembersNeeded } from './signals.ts';
import type { Workload } from './workloads.ts';

/** Each `lagThreshold` that is tried, as the seconds that one member takes for so many records. */
export const THRESHOLD_SECONDS = [1, 1.5, 2, 3, 5, 30];
/** A threshold is fair if it costs at most this many times the member-hours. A lower one wins by running more members. */
const FAIR_COST = 1.1;

export interface Comparison {
  needed: Outcome;
  /** For each threshold. */
  lags: Outcome[];
  /** The fair one with the shortest mean wait, or else the cheapest. It is chosen with hindsight, for this workload alone. */
  best: Outcome;
}

export const runOnLag = (workload: Workload, seconds: number, scaleDownWindowMs?: number): Outcome =>
  runScaled(workload, onLag(seconds * workload.speed, workload.trouble?.kind === 'stuck'), scaleDownWindowMs);

export function compareOn(workload: Workload, thresholdSeconds = THRESHOLD_SECONDS): Comparison {
  const needed = runScaled(workload, onMembersNeeded);
  const lags = thresholdSeconds.map((seconds) => runOnLag(workload, seconds));
  const fair = lags.filter(({ memberHours }) => memberHours <= FAIR_COST * needed.memberHours);
  const best = fair.length > 0 ? topOf(fair, (each) => -each.meanWaitMs) : topOf(lags, (each) => -each.memberHours);
  return { needed, lags, best };
}

/** Rebalances and member-hours are summed, and waits are averaged. */
export const totalOf = (all: Outcome[]): Outcome => ({
  rebalances: sumOf(all, (each) => each.rebalances),
  memberHours: sumOf(all, (each) => each.memberHours),
  meanWaitMs: sumOf(all, (each) => each.meanWaitMs) / all.length,
  p99WaitMs: sumOf(all, (each) => each.p99WaitMs) / all.length,
});
