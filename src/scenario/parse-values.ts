import { PROFILES } from '../profiles/clients.ts';
import type { Profile } from '../profiles/profile.ts';
import { parseDuration } from '../text/duration.ts';
import { invalid, type Path } from '../text/error.ts';
import { asMapping, asWholeNumber, checkKeys, isMapping, type Mapping, mustBe } from '../text/shape.ts';
import { plural } from '../text/words.ts';
import { knownTopic } from './parse-group.ts';
import type { Processing } from './plan.ts';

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

export function asProfile(value: unknown, path: Path): Profile {
  const playable = PROFILES.filter(({ play }) => play).map(({ name }) => name);
  const profile = PROFILES.find(({ name }) => typeof value === 'string' && name === value.toLowerCase());
  if (!profile) throw mustBe(`one of ${playable.join(', ')}`, value, path);
  if (!profile.play)
    throw invalid(`the simulator has no model of ${profile.title}. It plays ${playable.join(', ')}.`, path);
  return profile;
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
