import type { Amount } from '../group/traffic.ts';
import { totalOf } from '../group/traffic.ts';
import { timeoutsOf } from '../profiles/settings.ts';
import { checkLimit, KafkaRebalanceError, type Path } from '../text/error.ts';
import { count } from '../text/words.ts';
import { type Plan, plansOf } from './plan.ts';

export const MAX_SIMULATED_MEMBERS = 10_000;
const MAX_SIMULATED_PARTITIONS = 200_000;
export const MAX_ACTIONS = 50_000;
const MAX_DURATION_DAYS = 7;
export const MAX_REBALANCES = 100_000;
export const MAX_STEPS = 400_000_000;

/** A member that has caught up polls this often, so that cost does not follow traffic. */
export const POLL_GRAIN_MS = 200;

/** A poll looks at each of a member's partitions, and a commit stores each. So many of them take a step. */
export const PARTITIONS_PER_POLL_STEP = 10;
export const PARTITIONS_PER_COMMIT_STEP = 50;

export const stepsToAssign = (members: number, partitions: number): number => 20 * members + 2 * partitions;

/** Counts the work that a run really does, since no estimate foresees a group that rebalances without end. */
export function workMeter(): (steps: number) => void {
  let spent = 0;
  return (steps) => {
    spent += steps;
    if (spent > MAX_STEPS) throw tooMuchWork('more polls, commits and rebalances than the limit of');
  };
}

function tooMuchWork(needs: string): KafkaRebalanceError {
  const message = `this scenario needs ${needs} ${MAX_STEPS / 1e6} million steps. Shorten it, or scale the group down.`;
  return new KafkaRebalanceError('LIMIT_EXCEEDED', message, { path: ['duration'] });
}

const sum = (amounts: Iterable<Amount>): number => totalOf([...amounts].map(totalOf));

export const checkDuration = (durationMs: number, path: Path): void =>
  checkLimit(Math.ceil(durationMs / 86_400_000), MAX_DURATION_DAYS, 'days in a scenario', path, 'days');

/** Refuses at once what would run for many minutes. A step is about the work of one poll. */
export function checkSize(scenario: Plan): void {
  const { durationMs, actions } = scenario;
  const sizes = new Map(scenario.topics);
  for (const action of actions) if (action.type === 'grow') sizes.set(action.topic, action.partitions);
  const partitions = sum(sizes.values());
  const plans = [...new Map(plansOf(scenario).map((plan) => [plan.id, plan])).values()];
  checkLimit(partitions, MAX_SIMULATED_PARTITIONS, 'partitions in a scenario', ['topics']);
  checkLimit(plans.length, MAX_SIMULATED_MEMBERS, 'members in a scenario', ['members']);

  const rates = new Map(scenario.produce);
  let records = (sum(rates.values()) * durationMs) / 1000 + sum(scenario.backlog.values());
  for (const action of actions) {
    if (action.type !== 'produce') continue;
    records += ((totalOf(action.rates) - totalOf(rates.get(action.topic) ?? 0)) * (durationMs - action.atMs)) / 1000;
    rates.set(action.topic, action.rates);
  }
  checkLimit(records, 10 ** 15, 'records in a scenario', ['produce']);
  const rebalances = actions.filter(({ atMs, type }) => atMs > 0 && type !== 'produce').length;
  let steps =
    (partitions * durationMs) / POLL_GRAIN_MS / PARTITIONS_PER_POLL_STEP +
    rebalances * stepsToAssign(plans.length, partitions);
  const held = partitions / Math.max(1, plans.length);
  for (const { settings, processing } of plans) {
    const { values, profile } = settings;
    const loop = profile.play?.loop;
    const share = records / plans.length;
    const polls = durationMs / POLL_GRAIN_MS;
    const most = values['max.poll.records'];
    const recordMs = (processing.minMs + processing.maxMs) / 2;
    const fullBatches = loop === 'records' ? 0 : Math.min(durationMs / (most * recordMs), share / most);
    // Each partition's part of a fetch is handled and committed by itself.
    const parts = loop === 'fetches' ? Math.min(share, durationMs / recordMs, polls * held) : 0;
    const batches = fullBatches + parts + Math.min(polls, share);
    const timed = durationMs / Math.max(1, values['auto.commit.interval.ms']);
    const byTimer = values['enable.auto.commit'] && loop !== 'fetches';
    const commits = !byTimer ? batches : loop === 'records' ? timed : Math.min(timed, batches);
    steps += polls + durationMs / timeoutsOf(settings).heartbeatMs + fullBatches + parts;
    steps += commits * (held / PARTITIONS_PER_COMMIT_STEP + (loop === 'records' ? 1 : 0));
  }
  if (steps > MAX_STEPS) throw tooMuchWork(`about ${count(steps / 1e6)} million steps, past the limit of`);
}
