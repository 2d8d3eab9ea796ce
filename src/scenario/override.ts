import type { Assignor } from '../assignors/assignor.ts';
import { BUILT_IN, resolveStrategy, type Strategy } from '../assignors/strategies.ts';
import { BROKER } from '../profiles/broker.ts';
import { PROFILES } from '../profiles/clients.ts';
import { STRATEGY } from '../profiles/keys.ts';
import { keyInAnyClient } from '../profiles/settings.ts';
import { parseDuration } from '../text/duration.ts';
import { KafkaRebalanceError } from '../text/error.ts';
import { isMapping, type Mapping } from '../text/shape.ts';
import { readConfig, takesEffect } from './config.ts';
import { asDuration, asProcessing, asProfile } from './parse-values.ts';
import type { Scenario } from './scenario.ts';

/** What replaces a scenario's values for every member. */
export interface Overrides {
  /** Settings, `processing`, `client` and `duration`. */
  set?: Readonly<Record<string, unknown>>;
  /** Replaces `partition.assignment.strategy`, or under the new protocol `group.remote.assignor`. */
  strategy?: Strategy;
}

const DIRECT = { client: asProfile, processing: asProcessing, duration: asDuration };

/** The assignors that a run of the overridden scenario needs beside it, since a scenario holds only their names. */
export function customAssignors({ strategy }: Overrides): Assignor[] {
  return typeof strategy === 'object' && !BUILT_IN.includes(strategy) ? [resolveStrategy(strategy)] : [];
}

/** Throws an error with the code INVALID_OVERRIDE, and no path into the scenario, for a value that none could take. */
function checkSet(set: Mapping): void {
  try {
    for (const [name, value] of Object.entries(set)) {
      if (Object.hasOwn(DIRECT, name)) DIRECT[name as keyof typeof DIRECT](value, [name]);
      else readConfig({ [name]: value }, []);
    }
  } catch (error) {
    throw error instanceof KafkaRebalanceError ? overrideFault(error.message) : error;
  }
}

const overrideFault = (message: string): Error => new KafkaRebalanceError('INVALID_OVERRIDE', message);

function strategySetting(strategy: Strategy, config: unknown): Mapping {
  const protocol = readConfig(config, ['config']).findLast(({ key }) => key === 'group.protocol')?.value;
  const typed = typeof strategy === 'string' ? strategy.toLowerCase() : strategy.name;
  if (protocol !== 'consumer') return { [STRATEGY]: resolveStrategy(strategy).name };
  const names = BROKER.assignors.map(({ name }) => name);
  if (names.includes(typed)) return { 'group.remote.assignor': typed };
  throw overrideFault(`under the new protocol the broker assigns, so the strategy must be ${names.join(' or ')}.`);
}

/**
 * The scenario with the overrides written into it. Keys and members keep their places, so that an error in the result
 * can be found in the file. Whatever is malformed in the scenario stays so, for `planScenario` to refuse.
 */
export function override(scenario: Scenario, { set: given = {}, strategy }: Overrides): Scenario {
  checkSet(given);
  const file = scenario as unknown as Mapping;
  if (!isMapping(file) || (file.config != null && !isMapping(file.config))) return scenario;
  const direct = Object.entries(given).filter(([name]) => Object.hasOwn(DIRECT, name));
  const settings = Object.fromEntries(Object.entries(given).filter(([name]) => !Object.hasOwn(DIRECT, name)));
  if (strategy !== undefined) Object.assign(settings, strategySetting(strategy, { ...file.config, ...settings }));
  const entries = readConfig(settings, []);

  const overrideMember = (member: unknown): unknown => {
    if (!isMapping(member)) return member;
    const kept = without(member, (name) => direct.some(([each]) => each === name));
    const client = String(kept.client ?? given.client ?? file.client ?? 'java').toLowerCase();
    const profile = PROFILES.find(({ name }) => name === client);
    const replaced = entries.filter((entry) => profile && takesEffect(entry, profile)).map(({ key }) => key as unknown);
    if (replaced.includes('group.instance.id')) delete kept.instanceId;
    if (isMapping(kept.config)) kept.config = without(kept.config, (name) => replaced.includes(keyInAnyClient(name)));
    return kept;
  };

  const result: Mapping = { ...file, ...Object.fromEntries(direct) };
  // They go last, so that they also win over another name for the same key.
  if (entries.length > 0)
    result.config = { ...without(file.config ?? {}, (name) => Object.hasOwn(settings, name)), ...settings };
  if (Array.isArray(file.members)) result.members = file.members.map(overrideMember);
  if (Array.isArray(file.events)) {
    const endMs = given.duration === undefined ? Infinity : asDuration(given.duration, []);
    result.events = file.events
      .filter((event) => !((parseDuration(String(event?.at)) ?? 0) > endMs))
      .map((event) => (isMapping(event?.join) ? { ...event, join: overrideMember(event.join) } : event));
  }
  return result as unknown as Scenario;
}

function without(mapping: Mapping, drops: (name: string) => boolean): Mapping {
  return Object.fromEntries(Object.entries(mapping).filter(([name]) => !drops(name)));
}
