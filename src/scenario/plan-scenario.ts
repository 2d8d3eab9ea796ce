import type { Assignor } from '../assignors/assignor.ts';
import { readTraffic } from '../group/read-traffic.ts';
import { formatDuration } from '../text/duration.ts';
import { checkLimit, invalid } from '../text/error.ts';
import { asWholeNumber, type Mapping, mustBe } from '../text/shape.ts';
import { checkDuration, checkSize, MAX_SIMULATED_MEMBERS } from './limits.ts';
import { PLAN_KEYS, Planner } from './member-plan.ts';
import { parseGroup } from './parse-group.ts';
import { asKeys } from './parse-keys.ts';
import { asDuration } from './parse-values.ts';
import type { Plan } from './plan.ts';
import type { Scenario } from './scenario.ts';
import { Script } from './script.ts';
import { withThreads } from './threads.ts';
import { withoutUnusedSettings } from './unused-settings.ts';

/** What a scenario file has beyond a group file. */
export const SCENARIO_EXTRAS = {
  groupKeys: [...PLAN_KEYS, 'keys', 'events', 'duration', 'seed'],
  memberKeys: PLAN_KEYS,
};

/** How long a scenario without a duration runs on after its last event. */
const DEFAULT_TAIL_MS = 600_000;

/** Checks a scenario, and fills in every default. `custom` are the assignors that it may name beside the built-in ones. */
export function planScenario(scenario: Scenario, custom: readonly Assignor[] = []): Plan {
  const group = parseGroup(scenario, SCENARIO_EXTRAS);
  checkLimit(group.members.length, MAX_SIMULATED_MEMBERS, 'members in a scenario', ['members']);
  const file: Mapping = { ...scenario, topics: group.topics, cost: group.cost };
  const planner = new Planner(file, custom);

  const script = new Script(file, planner);
  group.members.forEach((member, position) => {
    const path = ['members', position];
    script.join(planner.plan(member, Array.isArray(file.members) && file.members[position], path), 0, path);
  });
  const last = script.readEvents();
  const durationMs =
    file.duration == null ? (last?.atMs ?? 0) + DEFAULT_TAIL_MS : asDuration(file.duration, ['duration']);
  if (durationMs === 0) throw mustBe('more than 0', 0, ['duration']);
  checkDuration(durationMs, last && file.duration == null ? last.path : ['duration']);
  if (last && last.atMs > durationMs) {
    const times = `is at ${formatDuration(last.atMs)}, after the duration of ${formatDuration(durationMs)}`;
    throw invalid(`this event ${times}. Make the duration longer.`, last.path);
  }

  const traffic = readTraffic(group, group.topics);
  const plan: Plan = {
    topics: new Map(Object.entries(group.topics)),
    racks: group.racks,
    ...traffic,
    keys: asKeys(file.keys, group.topics, traffic.produce),
    settings: planner.groupSettings,
    actions: withThreads(script.actions),
    durationMs,
    seed: asWholeNumber(file.seed ?? 1, ['seed']),
  };
  checkSize(plan);
  return plan;
}

/** Checks any value, such as a parsed file. Settings that a run passes over are dropped, and so is any login among them. */
export function parseScenario(value: unknown, custom: readonly Assignor[] = []): Scenario {
  planScenario(value as Scenario, custom);
  return withoutUnusedSettings(value as Scenario);
}
