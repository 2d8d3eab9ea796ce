import { invalid, type Path } from '../group/error.ts';
import { knownTopic } from '../group/parse-group.ts';
import { asMapping, asWholeNumber, checkKeys, isMapping, type Mapping, mustBe } from '../group/shape.ts';
import { didYouMean } from '../group/suggest.ts';
import { plural, quoteName } from '../group/words.ts';
import { parseDuration } from '../settings/duration.ts';
import { OTHER_KEYS } from '../settings/other-keys.ts';
import { CLIENTS, type Client, KEYS, keyFor, parseValue, type Values } from '../settings/settings.ts';
import type { Processing } from './scenario.ts';

const MAX_RATE = 1e9;

export function asDuration(value: unknown, path: Path): number {
  const ms = typeof value === 'object' ? undefined : parseDuration(String(value));
  if (ms === undefined) throw mustBe('a time with its unit, such as 20ms, 30s or 1m30s', value, path);
  return ms;
}

export function asProcessing(value: unknown, path: Path): Processing {
  if (!isMapping(value)) return { minMs: asDuration(value, path), maxMs: asDuration(value, path) };
  checkKeys(value, ['min', 'max'], path);
  const [minMs, maxMs] = ['min', 'max'].map((key) => asDuration(value[key], [...path, key]));
  if (minMs > maxMs) throw invalid('processing has a min above its max. Swap them.', path);
  return { minMs, maxMs };
}

export function asClient(value: unknown, path: Path): Client {
  const client = CLIENTS.find((name) => name === String(value).toLowerCase());
  if (!client) throw mustBe(`one of ${CLIENTS.join(', ')}`, value, path);
  return client;
}

/** `produce` and `backlog`: one amount per topic, or a list with one per partition. */
export function asAmounts(value: unknown, key: 'produce' | 'backlog', topics: Mapping): Map<string, number | number[]> {
  const asAmount = (amount: unknown, path: Path): number => {
    if (typeof amount === 'string' && /^\d+(\.\d+)?(e\d+)?$/i.test(amount)) return asAmount(Number(amount), path);
    if (key === 'backlog') return asWholeNumber(amount, path);
    if (typeof amount === 'number' && amount >= 0 && amount <= MAX_RATE) return amount;
    throw mustBe('a number of records a second, from 0 to a billion', amount, path);
  };
  const entries = Object.entries(asMapping(value ?? {}, [key], '{ orders: 50 }')).map(([topic, amount]) => {
    const path = [key, topic];
    knownTopic(topic, topics, `${key} names`, path);
    if (!Array.isArray(amount)) return [topic, asAmount(amount, path)] as const;
    if (amount.length !== topics[topic]) {
      const has = `${plural(amount.length, 'number')} for ${plural(Number(topics[topic]), 'partition')}`;
      throw invalid(`${key}.${topic} has ${has}. Give one per partition, or one for the topic.`, path);
    }
    return [topic, amount.map((each, partition) => asAmount(each, [...path, partition]))] as const;
  });
  return new Map<string, number | number[]>(entries);
}

/** Kafka's other consumer keys are passed over, so that a real configuration can be pasted in. */
export function asConfig(value: unknown, client: Client, path: Path): Partial<Values> {
  const config: Record<string, unknown> = {};
  for (const [name, raw] of Object.entries(asMapping(value ?? {}, path, '{ session.timeout.ms: 10000 }'))) {
    const key = keyFor(client, name);
    if (key === undefined) {
      if (OTHER_KEYS.includes(name) || /^(ssl|sasl)\./.test(name)) continue;
      const hint = didYouMean(name, KEYS, 'docs/simulator.md lists the settings.');
      throw invalid(`unknown setting ${quoteName(name)}. ${hint}`, [...path, name]);
    }
    const parsed = parseValue(key, raw, true);
    if ('fault' in parsed) throw invalid(`${name} ${parsed.fault}.`, [...path, name]);
    config[key] = parsed.value;
  }
  return config;
}
