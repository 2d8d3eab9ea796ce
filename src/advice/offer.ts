import { COMMON_PROFILES, profileOf } from '../profiles/clients.ts';
import { JAVA } from '../profiles/java.ts';
import { type Key, STRATEGY, type Value, type Values } from '../profiles/keys.ts';
import type { Client, Profile } from '../profiles/profile.ts';
import {
  isBrokerKey,
  kafkaKeyOf,
  keyInAnyClient,
  meaningOrKafkaKey,
  meaningsIn,
  type Notation,
  nameOf,
  type Settings,
  settingOf,
  unreadSettings,
  withValues,
} from '../profiles/settings.ts';
import { lowerFirst } from '../text/words.ts';
import { changeFor } from './changes.ts';
import type { Finding, Offer, Problem } from './finding.ts';
import { refusalsOf } from './refusals.ts';
import type { Remedy } from './remedy.ts';

const listed = (parts: string[]): string =>
  parts.length > 1 ? `${parts.slice(0, -1).join(', ')} and ${parts.at(-1)}` : parts[0];

/** Undefined for a value that the client would not take under that name. */
function written(profile: Profile, name: string, key: Key, value: Value): string | undefined {
  const { syntax } = meaningOrKafkaKey(profile, name) ?? meaningsIn(JAVA).get(name) ?? settingOf(profile, key) ?? {};
  const text = syntax?.write?.(value) ?? String(value);
  return settingOf(profile, key) && syntax?.read(text) !== undefined ? text : undefined;
}

function asTyped(settings: Settings, key: Key, value: Value): string {
  const text = written(settings.profile, nameOf(settings, key), key, value) as string;
  return (
    settings.write?.(key, text) ??
    (Array.isArray(value) && settings.profile.keyStyle === 'options' ? `[${text}]` : text)
  );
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

/** An offer's `set` as lines of the user's file. */
export function linesFor(set: NonNullable<Offer['set']>, settings: Settings): string[] {
  return Object.entries(set).map(([name, value]) => {
    const key = keyInAnyClient(name) as Key;
    const text = asTyped(settings, key, key === STRATEGY ? String(value).split(',') : value);
    const isOption =
      settings.profile.keyStyle === 'options' && !isBrokerKey(key) && !nameOf(settings, key).includes('.');
    const [own, { notation }] = [nameOf(settings, key), settings];
    if (notation && !isBrokerKey(key) && !(isOption && notation === 'json')) return LINES[notation](own, text);
    return isOption ? `${own}: ${text},` : `${own}=${text}`;
  });
}

/** A remedy in one consumer's words. Undefined if the client lacks it, has it in force or would refuse it. */
export function offer(remedy: Remedy, settings: Settings): Offer | undefined {
  const change = changeFor(remedy, settings);
  if (!change) return undefined;
  const { profile, values, unknown, given } = settings;
  const entries = (Object.entries(change.set ?? {}) as [Key, Value][]).filter(
    ([key, value]) => unknown.has(key) || String(value) !== String(values[key]),
  );
  const unset = (change.unset ?? []).filter((key) => given.has(key));
  if ((change.set || change.unset) && entries.length + unset.length === 0) return undefined;

  if (entries.some(([key, value]) => written(profile, nameOf(settings, key), key, value) === undefined))
    return undefined;
  if (addsRefusal(settings, withValues(settings, Object.fromEntries(entries) as Partial<Values>, unset)))
    return undefined;

  const told = entries.map(([key, value]) => `${nameOf(settings, key)} to ${asTyped(settings, key, value)}`);
  const sentences = [
    told.length > 0 &&
      `${entries.every(([key]) => isBrokerKey(key)) ? 'On every broker, set' : 'Set'} ${listed(told)}.`,
    unset.length > 0 && `Remove ${listed(unset.map((key) => nameOf(settings, key)))}.`,
    change.text,
  ];
  const asSettings = entries.map(([key, value]) => {
    const name = kafkaKeyOf(profile, key);
    return [name, typeof value === 'number' || typeof value === 'boolean' ? value : written(profile, name, key, value)];
  });
  return {
    remedy,
    text: sentences.filter(Boolean).join(' '),
    ...(entries.length > 0 && { set: Object.fromEntries(asSettings) }),
    ...(unset.length > 0 && { unset: unset.map((key) => kafkaKeyOf(profile, key)) }),
  };
}

function addsRefusal(before: Settings, after: Settings): boolean {
  const had = new Set(refusalsOf(before).map(({ code }) => code));
  return refusalsOf(after).some(({ code }) => !had.has(code));
}

/** Where the evidence leaves several clients open, a remedy that is not the same in all says whom it is for. */
function offerToAny(remedy: Remedy, candidates: readonly Settings[]): Offer[] {
  if (remedy.kind === 'act') return [{ remedy, text: remedy.text }];
  const byText = new Map<string, { offered: Offer; titles: string[] }>();
  for (const settings of candidates) {
    const offered = offer(remedy, settings);
    if (offered)
      byText.set(offered.text, {
        offered,
        titles: [...(byText.get(offered.text)?.titles ?? []), settings.profile.title],
      });
  }
  return [...byText.values()].map(({ offered, titles }) => {
    if (titles.length === candidates.length) return offered;
    return { remedy, text: `In ${listed(titles)}: ${lowerFirst(offered.text)}` };
  });
}

/** The one way from a problem to a finding. `candidates` are the consumers that it may be about. */
export function advise({ remedies: all, ...problem }: Problem, candidates: readonly Settings[]): Finding {
  const offers = all.flatMap((remedy) => offerToAny(remedy, candidates));
  const remedies = offers.filter(({ text }, at) => offers.findIndex((each) => each.text === text) === at);
  // The alternatives for one client stand together, under one mention of it.
  const whom = ({ text }: Offer): string => text.match(/^In [^:]+: /)?.[0] ?? '';
  const firstFor = (each: Offer): number =>
    whom(each) ? remedies.findIndex((other) => whom(other) === whom(each)) : remedies.indexOf(each);
  const fix = remedies
    .toSorted((left, right) => firstFor(left) - firstFor(right))
    .map((each, at, sorted) => {
      const isAlternative =
        at > 0 && [sorted[at - 1], each].every((one) => one.remedy.kind !== 'act' && whom(one) === whom(each));
      return isAlternative ? `Or ${lowerFirst(each.text.slice(whom(each).length))}` : each.text;
    })
    .join(' ');
  const { code, severity, subject, message, evidence, members, partitions, from, to, topic, partition, offset } =
    problem;
  const set = remedies.find((each) => each.set)?.set;
  return {
    code,
    severity,
    subject,
    message,
    fix: fix || (all.length > 0 ? 'No setting of this client fixes it.' : 'Nothing needs changing.'),
    ...(set && { set }),
    remedies,
    ...(evidence && { evidence }),
    ...(members && { members }),
    ...(partitions && { partitions }),
    ...(from !== undefined && { from, to }),
    ...(topic !== undefined && { topic, partition, offset }),
  };
}

/** Advice for the clients that wrote a log, which may be none that is known. */
export function adviseClients(problem: Problem, clients: Client[], hasPlugin: boolean): Finding {
  const profiles = clients.length > 0 ? clients.map(profileOf) : COMMON_PROFILES;
  return advise(
    problem,
    profiles.map((profile) => unreadSettings((hasPlugin && profile.withPlugin) || profile)),
  );
}
