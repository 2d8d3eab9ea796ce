import { KafkaRebalanceError } from '../group/error.ts';
import { checkLimit } from '../group/limits.ts';
import { count } from '../group/words.ts';
import { timeoutsOf } from '../settings/settings.ts';
import { plansOf, type Scenario } from './scenario.ts';

export const MAX_SIMULATED_MEMBERS = 10_000;
export const MAX_SIMULATED_PARTITIONS = 200_000;
export const MAX_ACTIONS = 50_000;
export const MAX_DURATION_DAYS = 7;
export const MAX_REBALANCES = 100_000;
export const MAX_STEPS = 400_000_000;

/** A member that has caught up polls this often, so that cost does not follow traffic. */
export const POLL_GRAIN_MS = 200;

const sum = (amounts: Iterable<number | number[]>): number =>
  [...amounts].flat().reduce((total, each) => total + each, 0);

/** Refuses at once what would run for many minutes. A step is about the work of one poll. */
export function checkSize(scenario: Scenario): void {
  const { durationMs, actions } = scenario;
  const sizes = new Map(scenario.topics);
  for (const action of actions) if (action.type === 'grow') sizes.set(action.topic, action.partitions);
  const partitions = sum(sizes.values());
  const plans = [...new Map(plansOf(scenario).map((plan) => [plan.id, plan])).values()];
  checkLimit(partitions, MAX_SIMULATED_PARTITIONS, 'partitions in a scenario', ['topics']);
  checkLimit(plans.length, MAX_SIMULATED_MEMBERS, 'members in a scenario', ['members']);
  checkLimit(Math.ceil(durationMs / 86_400_000), MAX_DURATION_DAYS, 'days in a scenario', ['duration']);

  const records = (sum(scenario.produce.values()) * durationMs) / 1000 + sum(scenario.backlog.values());
  checkLimit(records, 10 ** 15, 'records in a scenario', ['produce']);
  const rebalances = actions.filter(({ atMs }) => atMs > 0).length;
  let steps = (partitions * durationMs) / POLL_GRAIN_MS / 10 + rebalances * (20 * plans.length + 2 * partitions);
  let fullBatches = 0;
  let smallestBatch = Infinity;
  for (const { settings, processing } of plans) {
    const { values, client } = settings;
    const commitMs = client === 'librdkafka' ? Math.max(1, values['auto.commit.interval.ms']) : Infinity;
    steps += durationMs / POLL_GRAIN_MS + durationMs / timeoutsOf(settings).heartbeatMs + durationMs / commitMs;
    if (client === 'librdkafka') continue;
    smallestBatch = Math.min(smallestBatch, values['max.poll.records']);
    fullBatches += durationMs / ((values['max.poll.records'] * (processing.minMs + processing.maxMs)) / 2);
  }
  steps += Math.min(fullBatches, records / smallestBatch);
  if (steps <= MAX_STEPS) return;
  const size = `about ${count(steps / 1e6)} million polls and heartbeats, past the limit of ${MAX_STEPS / 1e6} million`;
  throw new KafkaRebalanceError('LIMIT_EXCEEDED', `this scenario needs ${size}. Shorten it, or scale the group down.`, {
    path: ['duration'],
  });
}
