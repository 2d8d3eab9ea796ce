import { advise } from '../advice/advise.ts';
import type { Problem } from '../advice/finding.ts';
import { about } from '../advice/finding.ts';
import { refusalsOf, type SettingProblem } from '../advice/refusals.ts';
import { act } from '../advice/remedy.ts';
import type { Assignor } from '../assignors/assignor.ts';
import { findBuiltIn, loadAware, resolveStrategy } from '../assignors/strategies.ts';
import type { Member } from '../group/group.ts';
import { asCosts } from '../group/read-traffic.ts';
import { BROKER } from '../profiles/broker.ts';
import { type Key, STRATEGY } from '../profiles/keys.ts';
import { isProcessingKey } from '../profiles/processing-option.ts';
import type { Profile } from '../profiles/profile.ts';
import {
  isBrokerKey,
  profileWith,
  type Settings,
  settingOf,
  strategyIn,
  usesNewProtocol,
  withValues,
} from '../profiles/settings.ts';
import { invalid, KafkaRebalanceError, type Path } from '../text/error.ts';
import { isMapping, type Mapping, mustBe } from '../text/shape.ts';
import { caveatsOn } from './caveats.ts';
import { type ConfigEntry, notSimulated, readConfig, settingsFrom, withoutEffectIn } from './config.ts';
import { asProcessing, asProfile } from './parse-values.ts';
import type { MemberPlan } from './plan.ts';

export const PLAN_KEYS = ['client', 'processing', 'config'];

/** What a client has no means for, with its name. */
const FEATURES: [Key, string, string][] = [
  ['processing.concurrency', 'processing option', ''],
  ['group.instance.id', 'static membership', ''],
  ['group.protocol', 'new consumer protocol', 'classic'],
];

const lacksLoadAware = ({ title }: Profile): Problem => ({
  code: 'strategy-not-in-client',
  severity: 'warning',
  subject: about('setting', STRATEGY),
  message: `${title} has no load-aware strategy. This run shows what one would do there.`,
  remedies: [act('It comes with the plug-ins for KafkaJS and @platformatic/kafka.')],
});

/** Any part of the `processing` option turns it on. */
function withProcessingOn(entries: ConfigEntry[]): ConfigEntry[] {
  const part = entries.find(({ key }) => isProcessingKey(key));
  const key = 'processing.concurrency';
  return part ? [{ name: key, key, text: '1', value: 1, path: part.path }, ...entries] : entries;
}

type Behaviour = Omit<MemberPlan, keyof Member | 'slowestRecordMs'>;

/** Turns a scenario's members into plans. */
export class Planner {
  readonly #file: Mapping;
  readonly #shared: ConfigEntry[];
  readonly #custom: readonly Assignor[];
  readonly #highestCost: number;
  #plain: Behaviour | undefined;

  constructor(file: Mapping, custom: readonly Assignor[]) {
    this.#file = file;
    this.#shared = readConfig(file.config, ['config']);
    this.#custom = custom;
    const costs = asCosts(file.cost);
    this.#highestCost = Object.keys(file.topics as Mapping).reduce(
      (most, topic) => Math.max(most, costs.get(topic) ?? 1),
      0,
    );
  }

  /** For the broker's keys and the protocol. */
  get groupSettings(): Settings {
    return settingsFrom(asProfile(this.#file.client ?? 'java', ['client']), this.#shared).settings;
  }

  plan(member: Member, raw: unknown, path: Path): MemberPlan {
    const own = isMapping(raw) ? raw : {};
    const isPlain = member.instanceId === undefined && PLAN_KEYS.every((key) => own[key] === undefined);
    const behaviour = (isPlain && this.#plain) || this.#behaviour(member, own, path);
    if (isPlain) this.#plain = behaviour;
    const instanceId = behaviour.settings.values['group.instance.id'] || undefined;
    const { capacity = 1, topics = Object.keys(this.#file.topics as Mapping) } = member;
    const processing = { minMs: behaviour.processing.minMs / capacity, maxMs: behaviour.processing.maxMs / capacity };
    return {
      ...member,
      ...behaviour,
      instanceId,
      topics,
      processing,
      slowestRecordMs: processing.maxMs * this.#highestCost,
    };
  }

  #behaviour({ instanceId }: Member, own: Mapping, path: Path): Behaviour {
    const file = this.#file;
    const client = asProfile(own.client ?? file.client ?? 'java', own.client ? [...path, 'client'] : ['client']);
    const ownEntries = readConfig(own.config, [...path, 'config']);
    const groupWide = ownEntries.find(({ key }) => isBrokerKey(key) || key === 'group.protocol');
    if (groupWide)
      throw invalid(
        `${groupWide.key} applies to the whole group in a scenario. Move it to the top config.`,
        groupWide.path,
      );
    const entries = withProcessingOn([...this.#shared, ...ownEntries]);
    const profile = profileWith(client, (entries.findLast(({ key }) => key === STRATEGY)?.value ?? []) as string[]);
    const placeOf = (key: Key): Path => entries.findLast((entry) => entry.key === key)?.path ?? path;

    for (const [key, feature, without] of FEATURES) {
      const wanted =
        (key === 'group.instance.id' && instanceId) || entries.findLast((entry) => entry.key === key)?.value;
      if (wanted && wanted !== without && !settingOf(profile, key)) {
        throw invalid(
          `${profile.title} has no ${feature}, so ${key} cannot work. Remove it, or use ${profile.withPlugin && settingOf(profile.withPlugin, key) ? `a strategy of the plug-in's` : 'another client'}.`,
          placeOf(key),
        );
      }
    }
    const read = settingsFrom(profile, entries);
    const settings = instanceId ? withValues(read.settings, { 'group.instance.id': instanceId }) : read.settings;
    const refusals = refusalsOf(settings).filter((problem) => !this.#isWhatIf(problem, settings));
    const assignors = this.#assignorsOf(settings, placeOf);
    const unplayable = refusals.find(({ code }) => code !== 'broker-refuses');
    if (unplayable)
      throw invalid(`${unplayable.message} ${advise(unplayable, [settings]).fix}`, placeOf(unplayable.keys[0]));
    const reset = settings.values['auto.offset.reset'];
    if (reset !== 'earliest' && reset !== 'latest')
      throw mustBe('earliest or latest here', reset, placeOf('auto.offset.reset'));

    const processing = asProcessing(
      own.processing ?? file.processing ?? 0,
      own.processing ? [...path, 'processing'] : ['processing'],
    );
    const isLacking = assignors.includes(loadAware) && !strategyIn(profile, loadAware.name);
    return {
      settings,
      processing,
      assignors,
      problems: [
        ...read.problems,
        ...refusals,
        ...(isLacking ? [lacksLoadAware(profile)] : []),
        ...caveatsOn(settings, processing.maxMs * this.#highestCost),
        ...notSimulated([
          ...[file.config, own.config]
            .flatMap((each) => Object.keys(each ?? {}))
            .filter((name) => entries.every((entry) => entry.name !== name)),
          ...withoutEffectIn(settings),
        ]),
      ],
    };
  }

  /** `random`, `load-aware` and custom assignors stand for code that the user would write, whatever the client. */
  #isWhatIf({ code }: SettingProblem, { profile, values }: Settings): boolean {
    const isCode = (name: string): boolean =>
      findBuiltIn(name) === loadAware || name === 'random' || this.#custom.some((each) => each.name === name);
    const lacksOnlyCode = values[STRATEGY].every((name) => isCode(name) || strategyIn(profile, name));
    return code === 'strategy-not-in-client' && lacksOnlyCode;
  }

  #assignorsOf(settings: Settings, placeOf: (key: Key) => Path): Assignor[] {
    if (usesNewProtocol(settings)) {
      const name = settings.values['group.remote.assignor'];
      const named = BROKER.assignors.filter((assignor) => assignor.name === name);
      if (name && named.length === 0) throw mustBe('uniform or range', name, placeOf('group.remote.assignor'));
      return named;
    }
    return settings.values[STRATEGY].map((name) => {
      try {
        const custom = this.#custom.find((assignor) => assignor.name === name);
        return custom ?? strategyIn(settings.profile, name)?.assignor ?? resolveStrategy(name);
      } catch (error) {
        if (!(error instanceof KafkaRebalanceError)) throw error;
        throw invalid(`${STRATEGY}: ${error.message}`, placeOf(STRATEGY));
      }
    });
  }
}
