import type { Problem } from '../../advice/finding.ts';
import { about } from '../../advice/finding.ts';
import { act } from '../../advice/remedy.ts';
import type { ConsumerConfig } from '../../diagnose/check.ts';
import { profileOf } from '../../profiles/clients.ts';
import { JAVA } from '../../profiles/java.ts';
import { KAFKAJS } from '../../profiles/kafkajs.ts';
import type { Key } from '../../profiles/keys.ts';
import { STRATEGY } from '../../profiles/keys.ts';
import { LIBRDKAFKA } from '../../profiles/librdkafka.ts';
import type { Client, Profile } from '../../profiles/profile.ts';
import { defaultSettings, meaningOrKafkaKey, meaningsIn, settingOf } from '../../profiles/settings.ts';
import { parseDuration } from '../../text/duration.ts';
import { invalidAt } from '../../text/error.ts';
import { kindOfValue, plainName } from '../../text/words.ts';
import { type Entries, readEntries } from './entries.ts';
import { meaningOf } from './names.ts';

interface Entry {
  written: string;
  value: string;
  kafkaName: string;
  rank: number;
  takesUnits?: boolean;
  spring?: boolean;
}

const PLACEHOLDER = /\$\{|^\$\w|\$\(|\{\{|#\{|^@[\w.]+@$/;
const PROFILE = /^spring\.(config\.activate\.on-profile|profiles)$/;

/** The consumer's settings in a file: once, and again for each Spring profile that the file has. */
export function readConsumerConfigs(text: string, file: string, client?: Client): ConsumerConfig[] {
  if (text.trim() === '')
    throw invalidAt(file, undefined, "this is empty. Give a consumer's properties, env, YAML or JSON file.");
  const documents = readEntries(text, file).map((entries) => ({
    entries,
    profile: entries.find(([name]) => PROFILE.test(name))?.[1],
  }));
  const base = gather(documents.flatMap(({ entries, profile }) => (profile ? [] : entries)));
  const profiles = documents.flatMap(({ entries, profile }) => {
    if (!profile) return [];
    const own = gather(entries, base.entries);
    return { ...interpret(own, client), profile: profile.split(/ *, */).map(plainName).join() };
  });
  return [interpret(base, client), ...profiles];
}

function guessClient(entries: Entry[]): Profile {
  const knows = (profile: Profile, name: string): boolean =>
    meaningsIn(profile).has(name) || profile.otherKeys.includes(name);
  const only = (profile: Profile, other: Profile): string[] =>
    entries.map(({ kafkaName }) => kafkaName).filter((name) => knows(profile, name) && !knows(other, name));
  const strategies = entries.find(({ kafkaName }) => kafkaName === STRATEGY)?.value ?? '';
  // Applications on any client name their login the same way, so those keys weigh least.
  if (only(LIBRDKAFKA, JAVA).some((name) => !/^(sasl|ssl)\./.test(name))) return LIBRDKAFKA;
  if (entries.some(({ spring }) => spring) || only(JAVA, LIBRDKAFKA).length > 0 || strategies.includes('.'))
    return JAVA;
  if (only(KAFKAJS, JAVA).length > 0) return KAFKAJS;
  return only(LIBRDKAFKA, JAVA).length > 0 || /^[a-z, -]+$/.test(strategies) ? LIBRDKAFKA : JAVA;
}

interface Gathered {
  /** For each of Kafka's names, the entry that wins. So a profile costs the same on top of any file. */
  entries: Entry[];
  findings: Problem[];
}

function gather(all: Entries, inherited: Entry[] = []): Gathered {
  const findings: Problem[] = [];
  const winners = new Map(inherited.map((entry) => [entry.kafkaName, entry]));
  for (const [name, text] of all) {
    const meaning = meaningOf(name);
    if (!meaning) continue;
    const [written, value] = [plainName(name), text.trim()];
    if ('meant' in meaning) {
      const message = `${written} is not a key that the client knows, so it has no effect.`;
      findings.push({
        code: 'misspelt-key',
        severity: 'warning',
        subject: about('setting', written),
        message,
        remedies: [act(`Write it as ${meaning.meant}.`)],
      });
      continue;
    }
    const rival = winners.get(meaning.kafkaName);
    if (!rival?.value || (value !== '' && meaning.rank >= rival.rank))
      winners.set(meaning.kafkaName, { written, value, ...meaning });
  }
  return { entries: [...winners.values()], findings };
}

/** Only well-formed values of settings that bear on rebalancing are ever shown, so no password can be. */
function interpret({ entries, findings }: Gathered, chosen: Client | undefined): ConsumerConfig {
  if (entries.length === 0 && findings.length === 0) {
    const fix = "Check that this is the file with the consumer's settings.";
    findings.push({
      code: 'no-settings',
      severity: 'info',
      message: 'No consumer setting was found, so the defaults are judged.',
      subject: about('input'),
      remedies: [act(fix)],
    });
  }

  const profile = chosen ? profileOf(chosen) : guessClient(entries);
  const { values } = defaultSettings(profile);
  const [given, unknown] = [new Map<Key, string>(), new Set<Key>()];
  for (const { written, value, kafkaName, takesUnits } of entries.toSorted((left, right) => left.rank - right.rank)) {
    const meaning = meaningOrKafkaKey(profile, kafkaName);
    if (!meaning || value === '') continue;
    const subject = about('setting', written);
    const [, fallback] = value.match(/^\$\{[\w.-]+:-?([^${}]+)\}$/) ?? [];
    const text = PLACEHOLDER.test(value) ? fallback : value;
    if (text !== value) {
      const message = `${written} is a placeholder, so ${text ? 'its default is judged' : 'the rules that need it are skipped'}.`;
      findings.push({
        code: 'placeholder',
        severity: 'info',
        subject,
        message,
        remedies: [act('Check a copy that has the real value.')],
      });
    }
    const parsed =
      text === undefined ? undefined : meaning.syntax.read(String((takesUnits && parseDuration(text)) || text));
    given.set(meaning.key, settingOf(profile, meaning.key)?.name ?? kafkaName);
    // A static member is static whatever its id turns out to be.
    if (parsed !== undefined || meaning.key === 'group.instance.id')
      Object.assign(values, { [meaning.key]: parsed ?? value });
    else unknown.add(meaning.key);
    if (text === undefined || parsed !== undefined) continue;
    const message = `${written} must be ${meaning.syntax.expected}, but is ${kindOfValue(text)}.`;
    findings.push({
      code: 'invalid-value',
      severity: 'error',
      subject,
      message,
      remedies: [act('Write the plain value, with no unit, quotes or comment after it.')],
    });
  }
  return { settings: { profile, values, given, unknown }, problems: findings };
}
