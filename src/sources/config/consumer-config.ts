import type { ConsumerConfig } from '../../diagnose/check.ts';
import type { Finding } from '../../diagnose/finding.ts';
import { invalidAt } from '../../group/error.ts';
import { plainName } from '../../group/words.ts';
import { JAVA_ONLY_KEYS, KAFKAJS_OPTIONS, LIBRDKAFKA_ONLY_KEYS } from '../../settings/other-keys.ts';
import { CLIENTS, type Client, type Key, keyFor, parseValue, resolveSettings } from '../../settings/settings.ts';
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

function guessClient(entries: Entry[]): Client {
  const has = (names: string[]): boolean => entries.some(({ kafkaName }) => names.includes(kafkaName));
  const strategies = entries.find(({ kafkaName }) => kafkaName === 'partition.assignment.strategy')?.value ?? '';
  if (entries.some(({ spring }) => spring) || has(JAVA_ONLY_KEYS)) return 'java';
  // Applications on any client name their login this way, so those keys weigh least.
  if (has(LIBRDKAFKA_ONLY_KEYS.filter((name) => !/^(sasl|ssl)\./.test(name)))) return 'librdkafka';
  if (has(['max.poll.records']) || strategies.includes('.')) return 'java';
  if (has(KAFKAJS_OPTIONS)) return 'kafkajs';
  return has(LIBRDKAFKA_ONLY_KEYS) || /^[a-z, -]+$/.test(strategies) ? 'librdkafka' : 'java';
}

interface Gathered {
  /** For each of Kafka's names, the entry that wins. So a profile costs the same on top of any file. */
  entries: Entry[];
  findings: Finding[];
}

function gather(all: Entries, inherited: Entry[] = []): Gathered {
  const findings: Finding[] = [];
  const winners = new Map(inherited.map((entry) => [entry.kafkaName, entry]));
  for (const [name, text] of all) {
    const meaning = meaningOf(name);
    if (!meaning) continue;
    const [written, value] = [plainName(name), text.trim()];
    if ('meant' in meaning) {
      const message = `${written} is not a key that the client knows, so it has no effect.`;
      findings.push({ code: 'misspelt-key', severity: 'warning', message, fix: `Write it as ${meaning.meant}.` });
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
      fix,
    });
  }

  const client = chosen ?? guessClient(entries);
  const winners = new Map<Key, Entry>();
  for (const entry of entries.sort((left, right) => left.rank - right.rank)) {
    const key = CLIENTS.map((each) => keyFor(each, entry.kafkaName)).find(Boolean);
    if (key && entry.value !== '') winners.set(key, entry);
  }
  const given: Record<string, unknown> = {};
  const unknown = new Set<Key>();
  for (const [key, { written, value, takesUnits = false }] of winners) {
    const [, fallback] = value.match(/^\$\{[\w.-]+:-?([^${}]+)\}$/) ?? [];
    const isPlaceholder = PLACEHOLDER.test(value);
    const parsed = isPlaceholder && fallback === undefined ? undefined : parseValue(key, fallback ?? value, takesUnits);
    if (isPlaceholder) {
      const outcome = parsed ? 'its default is judged' : 'the rules that need it are skipped';
      const message = `${written} is a placeholder, so ${outcome}.`;
      findings.push({ code: 'placeholder', severity: 'info', message, fix: 'Check a copy that has the real value.' });
    }
    if (parsed && 'value' in parsed) given[key] = parsed.value;
    // A static member is static whatever its id turns out to be.
    else if (key === 'group.instance.id') given[key] = value;
    else unknown.add(key);
    if (parsed && 'fault' in parsed) {
      const fix = 'Write the plain value, with no unit, quotes or comment after it.';
      findings.push({ code: 'invalid-value', severity: 'error', message: `${written} ${parsed.fault}.`, fix });
    }
  }
  const settings = resolveSettings(client, given);
  return { settings: { ...settings, given: new Set(winners.keys()) }, unknown, findings };
}
