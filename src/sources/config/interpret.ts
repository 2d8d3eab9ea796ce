import { about, type Evidence, type Problem } from '../../advice/finding.ts';
import { act } from '../../advice/remedy.ts';
import type { Origin } from '../../diagnose/settings/consumer-config.ts';
import { type Key, STRATEGY } from '../../profiles/keys.ts';
import type { Profile } from '../../profiles/profile.ts';
import {
  defaultSettings,
  isBrokerKey,
  KEYS,
  keyInAnyClient,
  meaningOrKafkaKey,
  meaningsIn,
  profileWith,
  type Settings,
  settingOf,
  strategyIn,
} from '../../profiles/settings.ts';
import { butIsSetTo, count, plainName } from '../../text/words.ts';
import { asVariable, type Dialect, type Placed } from './dialects/dialect.ts';
import { type Entry, PLUGIN_SECTION, type Unit } from './unit.ts';

export type PlacedEntry = Entry & Placed & { file: string };

export interface Interpretation {
  settings: Settings;
  places: Map<Key, Evidence>;
  origins: Map<Key, Origin>;
  problems: Problem[];
}

const CLASSIC_KEYS: Key[] = ['session.timeout.ms', 'heartbeat.interval.ms', STRATEGY];

/** A setting's name with its value, if that is a number or one of Kafka's own words. Any other text could be a secret. */
export function withValue(name: string, value = ''): string {
  if (/^-?\d{1,10}$/.test(value)) return `${name} (${count(Number(value))})`;
  return /^(true|false|earliest|latest|none|classic|consumer|range|roundrobin|(cooperative-)?sticky)$/i.test(value)
    ? `${name} (${value})`
    : name;
}

export type Verdict = [code: Problem['code'], severity: Problem['severity'], message: string, fix: string];

/** A fault in the way that one setting is written. */
export function problemWith(name: string, evidence: Evidence[], ...[code, severity, message, fix]: Verdict): Problem {
  return { code, severity, subject: about('setting', name), message, remedies: [act(fix)], evidence };
}

/** More of its settings stand somewhere that was not read. */
export const isOpen = ({ code, missingBase }: Unit): boolean => Boolean(code?.open || missingBase);

/** What one consumer's entries come to in its client. Only well-formed values of judged keys are ever shown. */
export function interpret(
  entries: PlacedEntry[],
  profile: Profile,
  dialect: Dialect,
  scope: string,
  unit: Unit,
): Interpretation {
  const values = { ...defaultSettings(profile).values, ...unit.code?.defaults, ...dialect.presets?.(unit) };
  const given = new Map<Key, string>();
  const unknown = new Set<Key>(isOpen(unit) ? KEYS.filter((key) => !isBrokerKey(key) && settingOf(profile, key)) : []);
  // Only code can set it, since Kafka has no key for it.
  if (!unit.code && settingOf(profile, 'socket.timeout.ms')) unknown.add('socket.timeout.ms');
  const places = new Map<Key, Evidence>();
  const origins = new Map<Key, Origin>();
  const others = new Set<string>();
  const problems = new Map<unknown, Problem>();

  for (const entry of entries.toSorted((left, right) => left.rank - right.rank)) {
    const { key: name = '', value, file, line } = entry;
    const isOfPlugin = entry.section === PLUGIN_SECTION;
    if (!keyInAnyClient(name) && value !== '' && (isOfPlugin || profile.otherKeys.includes(name))) others.add(name);
    if (!keyInAnyClient(name) || value === '') continue;
    const written = plainName(dialect.title === '' && !entry.isVariable && !entry.spelling ? name : entry.written);
    const valued = withValue(written, value);
    const from = entry.origin?.at;
    const evidence = [{ file, line }, ...(from && (from.file !== file || from.line !== line) ? [from] : [])];
    const report = (slot: unknown, ...verdict: Verdict): void =>
      void problems.set(slot, problemWith(written, evidence, ...verdict));

    // In code an option is what it says. In a file, the application may fill it from Kafka's key.
    const meaning = isOfPlugin
      ? meaningOrKafkaKey(profile.withPlugin ?? profile, name)
      : unit.code
        ? meaningsIn(profile).get(name)
        : meaningOrKafkaKey(profile, name);
    const rightPlace = meaning && wrongCall(entry, profile, unit);
    if (!meaning || rightPlace) {
      if (rightPlace)
        report(
          entry,
          'misplaced-key',
          profile.refuses.misplacedOptions ? 'error' : 'warning',
          profile.refuses.misplacedOptions
            ? `${profile.title} throws if it is given ${valued} there.`
            : `${valued} has no effect in this place.`,
          `Move it to ${profile.withoutBlock && rightPlace.includes('consumer') ? `the ${profile.withoutBlock.name} block in ` : ''}${rightPlace}.`,
        );
      else if (entry.spelling !== 'own') report(entry, ...foreignKey(name, valued, profile, dialect, scope));
      continue;
    }

    const { key, syntax } = meaning;
    given.set(key, written);
    places.set(key, { file, line });
    problems.delete(key);
    origins.delete(key);
    if (entry.origin) origins.set(key, entry.origin);
    if (value === undefined || entry.isDefault) {
      const message =
        value === undefined
          ? `The value of ${written} could not be worked out, so the checks that need it are skipped.`
          : `${valued} comes from ${entry.origin?.text ?? 'a default'}. That value is checked, and another can be given at run time.`;
      report(key, 'placeholder', 'info', message, 'Check a copy that has the real value.');
    } else if (entry.caveat)
      report(key, 'assumed', 'info', `${valued} ${entry.caveat}.`, 'Check which version you run.');

    const text = value === undefined || !entry.convert ? value : entry.convert.read(value);
    const parsed = text === undefined ? undefined : syntax.read(text);
    // A static member is static whatever its id turns out to be.
    const known =
      key === STRATEGY && unit.code && parsed
        ? importedStrategies(parsed as string[], profile)
        : (parsed ?? (key === 'group.instance.id' ? 'unknown' : undefined));
    if (known === undefined) unknown.add(key);
    else unknown.delete(key);
    // The option is on, whatever its concurrency turns out to be.
    Object.assign(values, key === 'processing.concurrency' && { [key]: 1 }, known !== undefined && { [key]: known });
    if (value === undefined || parsed !== undefined) continue;
    if (entry.spelling === 'own' || entry.isFollowed) {
      const message = `${written} is not in a form that the client accepts, so the application may convert it. The checks that need it are skipped.`;
      report(key, 'placeholder', 'info', message, "Check a copy that has the client's own value.");
      continue;
    }
    const inMs = key.endsWith('.ms') && !entry.convert;
    const expected =
      text === undefined
        ? entry.convert?.expected
        : syntax.expected.replace(/^a whole number/, inMs ? '$& of milliseconds' : '$&');
    report(
      key,
      'invalid-value',
      'error',
      `${written} must be ${expected}${butIsSetTo(value)}.`,
      /^-?\d+$/.test(value)
        ? 'Give it a value that the client takes.'
        : 'Write the plain value, with no quotes, unit or comment that the client does not take.',
    );
  }

  // A client that is given one of these runs the classic protocol, or does not start.
  if (!given.has('group.protocol') && CLASSIC_KEYS.some((key) => given.has(key))) unknown.delete('group.protocol');

  const usesVariables = dialect.title !== '' && entries.length > 0 && entries.every(({ isVariable }) => isVariable);
  const spell = (name: string): string => {
    const prefix = entries[0]?.name.startsWith('connect.') ? 'connect.' : '';
    const spelt = (entries.at(-1)?.prefix ?? '') + dialect.spell(name, scope);
    return usesVariables && !dialect.write ? asVariable(prefix + spelt) : spelt;
  };
  const writing = { spell, write: dialect.write, notation: (entries.at(-1) ?? unit.entries.at(-1))?.notation };
  return {
    settings: {
      profile: profileWith(profile, values[STRATEGY]),
      values,
      given,
      unknown,
      others: [...others],
      ...writing,
    },
    places,
    origins,
    problems: [...problems.values()],
  };
}

/** In code a strategy goes by the name of its export. */
function importedStrategies(names: string[], profile: Profile): string[] {
  return names.map((name) => strategyIn(profile, name)?.spelling ?? name);
}

/** The call that takes an option, where it stands in another. */
function wrongCall({ key = '', section = '' }: PlacedEntry, { callOf }: Profile, unit: Unit): string | undefined {
  const wanted = callOf?.(key);
  const isCall = /^(client|run|subscribe)$/.test(section) || (section === 'consumer' && unit.code !== undefined);
  return wanted && isCall && section !== wanted ? `the options of ${wanted}()` : undefined;
}

/** What to say of a setting that the client does not have. `name` is one that some client has for it. */
export function foreignKey(name: string, written: string, profile: Profile, dialect: Dialect, scope: string): Verdict {
  const key = keyInAnyClient(name) as Key;
  const own = settingOf(profile, key)?.name;
  const limit = key === 'max.poll.interval.ms' && profile.workLimit?.key !== key && profile.workLimit;
  const fix =
    (own ? `Write ${dialect.spell(own, scope)} in its place.` : 'Remove it.') +
    (limit
      ? ` That is how long a rebalance waits. What limits a slow handler is ${settingOf(profile, limit.key)?.name}.`
      : '');
  if (Object.hasOwn(profile.falseFriends, name)) {
    // Setting the cache's age is sound, and often done beside the refresh interval.
    return [
      'no-effect',
      own ? 'info' : 'warning',
      `In ${profile.title}, ${written} ${profile.falseFriends[name]}.`,
      fix,
    ];
  }
  if (profile.refuses.unknownKeys && !dialect.dropsUnknownKeys) {
    return [
      'not-in-client',
      'error',
      `${profile.title} has no ${written}, and refuses keys that it does not know.`,
      fix,
    ];
  }
  const isFeature = !own && /^group\.(instance\.id|protocol)$/.test(key);
  return [
    isFeature ? 'not-in-client' : 'no-effect',
    isFeature ? 'error' : 'warning',
    `${profile.title} has no ${written}, so it has no effect.`,
    fix,
  ];
}
