import { resolveStrategy, type Strategy } from '../assignors/strategies.ts';
import { invalid } from '../group/error.ts';
import { checkLimit } from '../group/limits.ts';
import { parseGroup } from '../group/parse-group.ts';
import { type Mapping, mustBe } from '../group/shape.ts';
import { formatDuration } from '../settings/duration.ts';
import { checkSize, MAX_SIMULATED_MEMBERS } from './limits.ts';
import { Script } from './parse-events.ts';
import { type Overrides, PLAN_KEYS, parsePlan, parseSettings } from './parse-plan.ts';
import { asAmounts, asDuration } from './parse-values.ts';
import type { Scenario } from './scenario.ts';

/** What a scenario file has beyond a group file. */
export const SCENARIO_EXTRAS = {
  groupKeys: [...PLAN_KEYS, 'produce', 'backlog', 'events', 'duration'],
  memberKeys: PLAN_KEYS,
};

/** How long a scenario without a duration runs on after its last event. */
const DEFAULT_TAIL_MS = 600_000;

export interface ScenarioOptions {
  /** Replaces every member's `partition.assignment.strategy`. */
  strategy?: Strategy;
  /** Replaces settings for every member. `processing`, `client` and `duration` can be set too. */
  set?: Readonly<Record<string, unknown>>;
}

export function parseScenario(value: unknown, options: ScenarioOptions = {}): Scenario {
  const group = parseGroup(value, SCENARIO_EXTRAS);
  checkLimit(group.members.length, MAX_SIMULATED_MEMBERS, 'members in a scenario', ['members']);
  const file: Mapping = { ...(value as Mapping), topics: group.topics };
  const { client, processing, duration = file.duration, ...config } = options.set ?? {};
  const assignor = options.strategy === undefined ? undefined : resolveStrategy(options.strategy);
  const overrides: Overrides = { client, processing, config, assignor };

  const script = new Script(file, overrides);
  group.members.forEach((member, position) => {
    const path = ['members', position];
    script.join(
      parsePlan(member, Array.isArray(file.members) && file.members[position], path, file, overrides),
      0,
      path,
    );
  });
  const last = script.readEvents();
  const durationMs = duration == null ? (last?.atMs ?? 0) + DEFAULT_TAIL_MS : asDuration(duration, ['duration']);
  if (durationMs === 0) throw mustBe('more than 0', duration, ['duration']);
  if (last && last.atMs > durationMs && options.set?.duration === undefined) {
    const times = `is at ${formatDuration(last.atMs)}, after the duration of ${formatDuration(durationMs)}`;
    throw invalid(`this event ${times}. Make the duration longer.`, last.path);
  }

  const scenario: Scenario = {
    topics: new Map(Object.entries(group.topics)),
    racks: group.racks,
    produce: asAmounts(file.produce, 'produce', group.topics),
    backlog: asAmounts(file.backlog, 'backlog', group.topics),
    settings: parseSettings(file, {}, [], overrides),
    actions: script.actions,
    durationMs,
  };
  checkSize(scenario);
  return scenario;
}
