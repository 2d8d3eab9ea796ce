// Settings as the user's own file or code has them.

import { hasProcessing } from '../profiles/concurrency.ts';
import { JAVA } from '../profiles/java.ts';
import { type Key, STRATEGY, type Value } from '../profiles/keys.ts';
import { isProcessingKey } from '../profiles/processing-option.ts';
import type { Profile } from '../profiles/profile.ts';
import {
  isBrokerKey,
  keyInAnyClient,
  meaningOrKafkaKey,
  meaningsIn,
  type Notation,
  nameOf,
  type Settings,
  settingOf,
} from '../profiles/settings.ts';
import type { Offer } from './finding.ts';

/** Undefined for a value that the client would not take under that name. */
export function written(profile: Profile, name: string, key: Key, value: Value): string | undefined {
  const { syntax } = meaningOrKafkaKey(profile, name) ?? meaningsIn(JAVA).get(name) ?? settingOf(profile, key) ?? {};
  const text = syntax?.write?.(value) ?? String(value);
  return settingOf(profile, key) && syntax?.read(text) !== undefined ? text : undefined;
}

export function asTyped(settings: Settings, key: Key, value: Value): string {
  const [{ profile }, name] = [settings, nameOf(settings, key)];
  const text = written(profile, name, key, value) as string;
  const isInCode = Array.isArray(value) && profile.keyStyle === 'options';
  return settings.write?.(key, text) ?? (isInCode ? (profile.writeStrategies?.(value, name) ?? `[${text}]`) : text);
}

/** Kubernetes takes only strings as variables, and YAML reads a bracket or a comma by its own rules. */
const yamlValue = (name: string, text: string): string =>
  /^[\w.-]+$/.test(text) && !/^[A-Z\d_]+$/.test(name) ? text : JSON.stringify(text);

const LINES: Record<Notation, (name: string, text: string) => string> = {
  yaml: (name, text) => `${name}: ${yamlValue(name, text)}`,
  json: (name, text) => `${JSON.stringify(name)}: ${/^(\d+|true|false)$/.test(text) ? text : JSON.stringify(text)},`,
  list: (name, text) => `- ${name}=${text}`,
  'name-and-value': (name, text) => `- { name: ${name}, value: ${JSON.stringify(text)} }`,
};

export const lineIn = ({ notation }: Settings, name: string, text: string): string =>
  notation ? LINES[notation](name, text) : `${name}=${text}`;

/** An offer's `set` as lines of the user's file. */
export function linesFor(set: NonNullable<Offer['set']>, settings: Settings): string[] {
  const entries = Object.entries(set);
  const parts = entries.flatMap(([name, value]) =>
    isProcessingKey(name)
      ? `${name.replace('processing.', '')}: ${typeof value === 'string' ? `'${value}'` : value}`
      : [],
  );
  const others = entries.filter(([name]) => !isProcessingKey(name));
  const { takesProcessing, withPlugin } = settings.profile;
  if (parts.length === 0 || !takesProcessing || hasProcessing(settings))
    return [...plainLinesFor(others, settings), ...parts.map((part) => `${part},`)];
  if (settings.hasPluginOptions) return [`processing: { ${parts.join(', ')} },`, ...plainLinesFor(others, settings)];
  // One line has the plug-in and its option. The old strategy stays in it, or a running group would refuse the new member.
  const strategies = [
    ...new Set([...(STRATEGY in set ? String(set[STRATEGY]).split(',') : []), ...settings.values[STRATEGY]]),
  ];
  const isInLine = (name: string): boolean =>
    name === STRATEGY && (withPlugin ?? settings.profile).play?.hasOwnMembership === true;
  return [
    takesProcessing.line(`{ ${parts.join(', ')} }`, strategies),
    ...plainLinesFor(
      others.filter(([name]) => !isInLine(name)),
      settings,
    ),
  ];
}

function plainLinesFor(entries: [string, string | number | boolean][], settings: Settings): string[] {
  return entries.map(([name, value]) => {
    const key = keyInAnyClient(name) as Key;
    const text = asTyped(settings, key, key === STRATEGY ? String(value).split(',') : value);
    if (key === 'num.stream.threads' && settings.threadsLine) return settings.threadsLine(text);
    const isOption =
      (settings.profile.keyStyle === 'options' || key === 'partitionsConsumedConcurrently') &&
      !isBrokerKey(key) &&
      !nameOf(settings, key).includes('.');
    const [own, { notation }] = [nameOf(settings, key), settings];
    if (notation && !isBrokerKey(key) && !(isOption && notation === 'json')) return LINES[notation](own, text);
    return isOption ? `${own}: ${text},` : `${own}=${text}`;
  });
}
