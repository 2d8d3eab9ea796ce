import { about, type Problem } from '../advice/finding.ts';
import { act } from '../advice/remedy.ts';
import { findBuiltIn } from '../assignors/strategies.ts';
import { PROFILES } from '../profiles/clients.ts';
import { JAVA } from '../profiles/java.ts';
import { type Key, STRATEGY, type Value } from '../profiles/keys.ts';
import type { Profile } from '../profiles/profile.ts';
import {
  defaultSettings,
  KEYS,
  keyInAnyClient,
  meaningOrKafkaKey,
  meaningsIn,
  type Settings,
  settingOf,
  strategyIn,
} from '../profiles/settings.ts';
import { type Syntax, whole } from '../profiles/syntax.ts';
import { parseDuration } from '../text/duration.ts';
import { invalid, type Path } from '../text/error.ts';
import { asMapping } from '../text/shape.ts';
import { didYouMean } from '../text/suggest.ts';
import { butIsSetTo, listSome, plainName, quoteName } from '../text/words.ts';

/** One entry of a scenario's `config`, read in no client's terms yet. */
export interface ConfigEntry {
  name: string;
  key: Key;
  text: string;
  value: Value;
  path: Path;
}

/** Below these a run would stand still. */
const LEAST: Partial<Record<Key, number>> = {
  'auto.commit.interval.ms': 0,
  'fetch.max.wait.ms': 0,
  'metadata.max.age.ms': -1,
  'group.initial.rebalance.delay.ms': 0,
};

const PASSED_OVER = new Set([
  ...PROFILES.flatMap(({ otherKeys }) => otherKeys),
  'key.serializer',
  'value.serializer',
  'metadata.max.idle.ms',
  ...['attempts', 'backoffMs', 'timeoutMs', 'bufferRecords', 'bufferBytes'].map((name) => `processing.${name}`),
]);

/** A scenario takes times with units, and any client's word for a value. */
function playableValue(name: string, key: Key, text: string): Value | Syntax<Value> {
  const isNumber = typeof defaultSettings(JAVA).values[key] === 'number';
  const named = [JAVA, ...PROFILES].flatMap((profile) => meaningsIn(profile).get(name)?.syntax ?? []);
  const syntaxes: Syntax<Value>[] = isNumber ? [whole(LEAST[key] ?? 1)] : named;
  return (
    [text, text.toLowerCase()]
      .flatMap((each) => syntaxes.flatMap((syntax) => [syntax.read(each)]))
      .find((value) => value !== undefined) ?? syntaxes[0]
  );
}

/** They say who connects, to where and how, or what the handler is. */
const NO_BEARING =
  /^(ssl|sasl|security|bootstrap|config|metadata\.broker)\.|serializers?$|^(group|client)\.?id$|^(bootstrapB|b)rokers$|^(eachMessage|topics)$/i;

export const couldChangeARealRun = (name: string): boolean => !NO_BEARING.test(name);

/** A finding on those of these settings that could change a real run. */
export function notSimulated(names: readonly string[]): Problem[] {
  const left = [...new Set(names)].filter(couldChangeARealRun).map(plainName);
  if (left.length === 0) return [];
  return [
    {
      code: 'not-simulated',
      severity: 'info',
      subject: about('setting', left[0]),
      message: `The simulator has no model of ${listSome(left, 20)}, so the figures are those without ${left.length > 1 ? 'these settings' : 'that setting'}.`,
      remedies: [act('Measure what that changes on the real group.')],
    },
  ];
}

/** The settings of a consumer that a run takes, and goes the same without. */
export const withoutEffectIn = ({ given, profile }: Settings): string[] =>
  [...given].flatMap(([key, name]) =>
    key === 'processing.deadLetterTopic' || (key === 'fetch.max.wait.ms' && profile.play?.loop !== 'fetches')
      ? name
      : [],
  );

/** Kafka's other consumer keys are passed over, so that a real configuration can be pasted in. */
export function readConfig(config: unknown, path: Path): ConfigEntry[] {
  return Object.entries(asMapping(config ?? {}, path, '{ session.timeout.ms: 10000 }')).flatMap(([name, raw]) => {
    const key = keyInAnyClient(name);
    if (key === undefined) {
      if (PASSED_OVER.has(name) || /^(ssl|sasl)\./.test(name)) return [];
      // Between braces, YAML takes what follows a comma in a password for a key without a value.
      if (raw === null)
        throw invalid('a setting has no value. If the value before it has a comma, put that in quotes.', [
          ...path,
          name,
        ]);
      const hint = didYouMean(name, KEYS, 'docs/simulator.md lists the settings.');
      throw invalid(`unknown setting ${quoteName(name)}. ${hint}`, [...path, name]);
    }
    const typed = [raw ?? '']
      .flat()
      .map((each) => (typeof each === 'object' ? '{}' : each))
      .join()
      .trim();
    const text = key.endsWith('.ms') ? String(parseDuration(typed) ?? typed) : typed;
    const value = playableValue(name, key, text);
    if (typeof value === 'object' && 'expected' in value) {
      // Stored scenarios have any value here, such as a placeholder, and must open. The run reports it.
      if (key === 'partitionsConsumedConcurrently' && path.length > 0) return [];
      throw invalid(`${name} must be ${value.expected}${butIsSetTo(typed)}.`, [...path, name]);
    }
    return { name, key, text, value, path: [...path, name] };
  });
}

/** Whether an entry sets its key in a member of this client. */
export function takesEffect({ name, key }: Pick<ConfigEntry, 'name' | 'key'>, profile: Profile): boolean {
  if (meaningOrKafkaKey(profile, name)) return true;
  // For a client that takes whole fetches, a scenario says by this key how many records one holds.
  return key === 'max.poll.records' && profile.play?.loop === 'fetches';
}

/** Later entries win. What the real client would refuse or ignore is played as far as it can be, and is a problem. */
export function settingsFrom(profile: Profile, entries: ConfigEntry[]): { settings: Settings; problems: Problem[] } {
  const { values, unknown } = defaultSettings(profile);
  if (profile.play?.strategy) values[STRATEGY] = [profile.play.strategy];
  const given = new Map<Key, string>();
  const problems = new Map<string, Problem>();
  for (const entry of entries) {
    const { name, key, text } = entry;
    const report = (code: Problem['code'], severity: Problem['severity'], message: string, fix: string): void =>
      void problems.set(name, { code, severity, subject: about('setting', name), message, remedies: [act(fix)] });
    problems.delete(name);
    if (!takesEffect(entry, profile)) {
      const own = settingOf(profile, key)?.name;
      const fix = own ? `Write ${own} in its place.` : 'Remove it.';
      if (Object.hasOwn(profile.falseFriends, name)) {
        report('no-effect', 'warning', `In ${profile.title}, ${name} ${profile.falseFriends[name]}.`, fix);
      } else if (profile.refuses.unknownKeys) {
        report(
          'not-in-client',
          'error',
          `${profile.title} has no ${name}, and refuses keys that it does not know.`,
          fix,
        );
      } else report('no-effect', 'warning', `${profile.title} has no ${name}, so it has no effect.`, fix);
      continue;
    }
    const value = key === STRATEGY ? (entry.value as string[]).map((each) => spelt(profile, each)) : entry.value;
    Object.assign(values, { [key]: value });
    given.set(key, settingOf(profile, key)?.name ?? name);
    const syntax = meaningOrKafkaKey(profile, name)?.syntax;
    if (syntax && syntax.read(text) === undefined && text !== '') {
      report(
        'invalid-value',
        'error',
        `${profile.title} refuses this value of ${name}, and does not start.`,
        `Make it ${syntax.expected}.`,
      );
    }
  }
  return { settings: { profile, values, given, unknown }, problems: [...problems.values()] };
}

/** A scenario names a strategy in any way that `findBuiltIn` knows. */
function spelt(profile: Profile, name: string): string {
  return strategyIn(profile, name)?.spelling ?? findBuiltIn(name)?.name ?? name;
}
