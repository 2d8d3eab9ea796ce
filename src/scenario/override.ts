import type { Assignor } from '../assignors/assignor.ts';
import { BUILT_IN, resolveStrategy, type Strategy } from '../assignors/strategies.ts';
import { BROKER } from '../profiles/broker.ts';
import { PROFILES } from '../profiles/clients.ts';
import { STRATEGY } from '../profiles/keys.ts';
import { keyInAnyClient } from '../profiles/settings.ts';
import { parseDuration } from '../text/duration.ts';
import { checkLimit, KafkaRebalanceError, type Path } from '../text/error.ts';
import { asWholeNumber, isMapping, type Mapping } from '../text/shape.ts';
import { readConfig, takesEffect } from './config.ts';
import { checkDuration, MAX_SIMULATED_MEMBERS } from './limits.ts';
import { resized } from './members.ts';
import { asDuration, asProcessing, asProfile } from './parse-values.ts';
import type { Scenario } from './scenario.ts';

/** What replaces a scenario's values for every member. */
export interface Overrides {
  /** Settings, `members`, `processing`, `client` and `duration`. An empty text removes one. */
  set?: Readonly<Record<string, unknown>>;
  /** Replaces `partition.assignment.strategy`, or under the new protocol `group.remote.assignor`. */
  strategy?: Strategy;
}

function asSize(value: unknown, path: Path): number {
  const size = asWholeNumber(/^\d+$/.test(String(value)) ? Number(value) : value, path);
  checkLimit(size, MAX_SIMULATED_MEMBERS, 'members in a scenario');
  return size;
}

const asLength = (value: unknown, path: Path): void => checkDuration(asDuration(value, path), path);

const DIRECT = { client: asProfile, processing: asProcessing, duration: asLength, members: asSize };

/** Whether a run reads this key of `set`. */
export const isUsed = (name: string): boolean => Object.hasOwn(DIRECT, name) || keyInAnyClient(name) !== undefined;

const isRemoval = ([name, value]: [string, unknown]): boolean => value === '' && name !== 'members';

/** Under any client's name for them, at the top and in every member. */
function withoutKeys(file: Mapping, names: string[]): Mapping {
  const keys = names.map(keyInAnyClient).filter(Boolean);
  const cleared = <Holder>(holder: Holder): Holder => {
    if (!isMapping(holder)) return holder;
    const kept = without(
      holder,
      (name) =>
        (names.includes(name) && Object.hasOwn(DIRECT, name)) ||
        (name === 'instanceId' && keys.includes('group.instance.id')),
    );
    if (isMapping(kept.config))
      kept.config = without(kept.config, (name) => names.includes(name) || keys.includes(keyInAnyClient(name)));
    return kept as Holder;
  };
  const { members, events } = file;
  return {
    ...cleared(file),
    ...(Array.isArray(members) && { members: members.map(cleared) }),
    ...(Array.isArray(events) && {
      events: events.map((event) => (isMapping(event?.join) ? { ...event, join: cleared(event.join) } : event)),
    }),
  };
}

/** The assignors that a run of the overridden scenario needs beside it, since a scenario holds only their names. */
export function customAssignors({ strategy }: Overrides): Assignor[] {
  return typeof strategy === 'object' && !BUILT_IN.includes(strategy) ? [resolveStrategy(strategy)] : [];
}

/** Throws an error with the code INVALID_OVERRIDE, and no path into the scenario, for a value that none could take. */
function checkSet(set: Mapping): void {
  try {
    for (const [name, value] of Object.entries(set)) {
      if (isRemoval([name, value])) {
        if (!isUsed(name)) readConfig({ [name]: value }, []);
      } else if (Object.hasOwn(DIRECT, name)) DIRECT[name as keyof typeof DIRECT](value, [name]);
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
export function override(scenario: Scenario, { set = {}, strategy }: Overrides): Scenario {
  checkSet(set);
  if (!isMapping(scenario) || (scenario.config != null && !isMapping(scenario.config))) return scenario;
  const { members: size, ...given } = Object.fromEntries(Object.entries(set).filter((entry) => !isRemoval(entry)));
  const sized = size === undefined ? scenario : { ...scenario, members: resized(scenario, Number(size)) };
  const file = withoutKeys(
    { ...sized },
    Object.entries(set)
      .filter(isRemoval)
      .map(([name]) => name),
  );
  const direct = Object.entries(given).filter(([name]) => Object.hasOwn(DIRECT, name));
  const settings = Object.fromEntries(Object.entries(given).filter(([name]) => !Object.hasOwn(DIRECT, name)));
  if (strategy !== undefined)
    Object.assign(settings, strategySetting(strategy, { ...(file.config as Mapping), ...settings }));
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
  if (Object.keys(settings).length > 0)
    result.config = {
      ...without((file.config ?? {}) as Mapping, (name) => Object.hasOwn(settings, name)),
      ...settings,
    };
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
