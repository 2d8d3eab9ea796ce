import type { Assignor } from '../assignors/assignor.ts';
import { range, resolveStrategy, roundRobin, sticky } from '../assignors/strategies.ts';
import { invalid, KafkaRebalanceError, type Path } from '../group/error.ts';
import type { Member } from '../group/group.ts';
import { isMapping, type Mapping, mustBe } from '../group/shape.ts';
import { quoteName } from '../group/words.ts';
import { REFUSALS } from '../settings/refusals.ts';
import {
  isBrokerKey,
  KAFKAJS_ASSIGNER,
  type Key,
  resolveSettings,
  type Settings,
  usesNewProtocol,
} from '../settings/settings.ts';
import { asClient, asConfig, asProcessing } from './parse-values.ts';
import type { MemberPlan } from './scenario.ts';

export const PLAN_KEYS = ['client', 'processing', 'config'];
const STRATEGY = 'partition.assignment.strategy';

/** What replaces the file's values for every member. */
export interface Overrides {
  client?: unknown;
  processing?: unknown;
  config: Mapping;
  assignor?: Assignor;
}

/** The settings of a member, from the file's, its own at `path` and the overrides. */
export function parseSettings(file: Mapping, own: Mapping, path: Path, overrides: Overrides): Settings {
  const client = asClient(
    overrides.client ?? own.client ?? file.client ?? 'java',
    own.client ? [...path, 'client'] : ['client'],
  );
  const ownConfig = asConfig(own.config, client, [...path, 'config']);
  const groupWide = Object.keys(ownConfig).find((key) => isBrokerKey(key) || key === 'group.protocol');
  if (groupWide) {
    throw invalid(`${groupWide} holds for the whole group here. Move it to the top config.`, [
      ...path,
      'config',
      groupWide,
    ]);
  }
  return resolveSettings(client, {
    ...asConfig(file.config, client, ['config']),
    ...ownConfig,
    ...(own.instanceId != null && { 'group.instance.id': String(own.instanceId) }),
    ...asConfig(overrides.config, client, ['--set']),
    ...(overrides.assignor && { [STRATEGY]: [overrides.assignor.name] }),
  });
}

export function parsePlan(member: Member, raw: unknown, path: Path, file: Mapping, overrides: Overrides): MemberPlan {
  const own = isMapping(raw) ? raw : {};
  const settings = parseSettings(file, own, path, overrides);
  const placeOf = (key: Key): Path =>
    isMapping(own.config) && key in own.config ? [...path, 'config', key] : ['config', key];
  for (const { keys, judge } of REFUSALS) {
    const verdict = judge(settings);
    if (verdict)
      throw invalid(
        `${verdict.message} ${verdict.fix}`,
        placeOf(keys.find((key) => settings.given.has(key)) ?? keys[0]),
      );
  }
  const reset = settings.values['auto.offset.reset'];
  if (reset !== 'earliest' && reset !== 'latest')
    throw mustBe('earliest or latest here', reset, placeOf('auto.offset.reset'));
  const processing = overrides.processing ?? own.processing ?? file.processing ?? 0;
  return {
    ...member,
    instanceId: settings.values['group.instance.id'] || undefined,
    topics: member.topics ?? Object.keys(file.topics as Mapping),
    settings,
    processing: asProcessing(processing, own.processing ? [...path, 'processing'] : ['processing']),
    assignors: overrides.assignor ? [overrides.assignor] : assignorsOf(settings, placeOf),
  };
}

function assignorsOf(settings: Settings, placeOf: (key: Key) => Path): Assignor[] {
  if (usesNewProtocol(settings)) {
    // The broker's uniform assignor aims at what sticky does.
    const name = settings.values['group.remote.assignor'];
    if (name !== 'uniform' && name !== 'range')
      throw mustBe('uniform or range', name, placeOf('group.remote.assignor'));
    return [name === 'range' ? range : { ...sticky, name }];
  }
  return settings.values[STRATEGY].map((name) => {
    if (name === KAFKAJS_ASSIGNER) return { ...roundRobin, name };
    try {
      return resolveStrategy(name);
    } catch (error) {
      if (!(error instanceof KafkaRebalanceError)) throw error;
      throw invalid(`${STRATEGY}: ${error.message}`, placeOf(STRATEGY));
    }
  });
}

/** The broker refuses a member that shares no strategy with the others, or takes another's instance id. */
export class Admission {
  readonly #listings = new Map<string, number>();
  readonly #present = new Map<string, MemberPlan>();
  readonly #instances = new Map<string, string>();

  get present(): ReadonlyMap<string, MemberPlan> {
    return this.#present;
  }

  admit(plan: MemberPlan, path: Path): void {
    const { id, instanceId, assignors } = plan;
    if (this.#present.has(id)) throw invalid(`${quoteName(id)} is already running at that time. Use another id.`, path);
    if (this.#present.size > 0 && !assignors.some(({ name }) => this.#listings.get(name) === this.#present.size)) {
      const key = usesNewProtocol(plan.settings) ? 'group.remote.assignor' : STRATEGY;
      throw invalid(`${key} of ${quoteName(id)} has no strategy that all other members list. Add one of theirs.`, path);
    }
    if (instanceId && this.#present.has(this.#instances.get(instanceId) ?? '')) {
      throw invalid(
        `two members have the group.instance.id ${quoteName(instanceId)}. Give each its own instanceId.`,
        path,
      );
    }
    if (instanceId) this.#instances.set(instanceId, id);
    this.#present.set(id, plan);
    this.#tally(plan, 1);
  }

  release(plan: MemberPlan): void {
    this.#present.delete(plan.id);
    this.#tally(plan, -1);
  }

  #tally(plan: MemberPlan, change: number): void {
    for (const name of new Set(plan.assignors.map((each) => each.name))) {
      this.#listings.set(name, (this.#listings.get(name) ?? 0) + change);
    }
  }
}
