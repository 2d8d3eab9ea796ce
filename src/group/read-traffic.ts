import { invalid, type Path } from '../text/error.ts';
import { asMapping, asWholeNumber, type Mapping, mustBe } from '../text/shape.ts';
import { plural } from '../text/words.ts';
import { knownTopic } from './topics.ts';
import type { TrafficByTopic } from './traffic.ts';

const MAX_RATE = 1e9;
export const MAX_FACTOR = 1e6;

/** YAML leaves `1e3` and `2.0` as text. */
const asNumber = (value: unknown): unknown =>
  typeof value === 'string' && /^\d+(\.\d+)?(e\d+)?$/i.test(value) ? Number(value) : value;

/** A `cost` or a `capacity`. */
export function asFactor(value: unknown, path: Path): number {
  const factor = asNumber(value);
  if (typeof factor === 'number' && factor >= 1 / MAX_FACTOR && factor <= MAX_FACTOR) return factor;
  throw mustBe('a number from a millionth to a million, such as 2', value, path);
}

/** `produce` and `backlog`: one amount per topic, or a list with one per partition. */
export function asAmounts(value: unknown, path: Path, topics: Mapping): Map<string, number | number[]> {
  const key = path[path.length - 1];
  const isAmount = (amount: unknown): boolean =>
    typeof amount === 'number' && amount >= 0 && (key === 'backlog' ? Number.isInteger(amount) : amount <= MAX_RATE);
  const asAmount = (typed: unknown, place: Path): number => {
    const amount = asNumber(typed);
    if (isAmount(amount) || key === 'backlog') return isAmount(amount) ? Number(amount) : asWholeNumber(amount, place);
    throw mustBe('a number of records a second, from 0 to a billion', amount, place);
  };
  const entries = Object.entries(asMapping(value ?? {}, path, '{ orders: 50 }')).map(([topic, amount]) => {
    const place = [...path, topic];
    knownTopic(topic, topics, `${key} names`, place);
    if (!Array.isArray(amount)) return [topic, asAmount(amount, place)] as const;
    if (amount.length !== topics[topic]) {
      const has = `${plural(amount.length, 'number')} for ${plural(Number(topics[topic]), 'partition')}`;
      throw invalid(`${key}.${topic} has ${has}. Give one per partition, or one for the topic.`, place);
    }
    const list = amount.every(isAmount) ? amount : amount.map((each, at) => asAmount(each, [...place, at]));
    return [topic, list as number[]] as const;
  });
  return new Map<string, number | number[]>(entries);
}

/** Without `topics`, any name will do. */
export function asCosts(value: unknown, topics?: Mapping): Map<string, number> {
  const entries = Object.entries(asMapping(value ?? {}, ['cost'], '{ orders: 5 }'));
  for (const [topic] of entries) if (topics) knownTopic(topic, topics, 'cost names', ['cost', topic]);
  return new Map(entries.map(([topic, cost]) => [topic, asFactor(cost, ['cost', topic])]));
}

export function readTraffic(file: Partial<Record<keyof TrafficByTopic, unknown>>, topics: Mapping): TrafficByTopic {
  return {
    produce: asAmounts(file.produce, ['produce'], topics),
    backlog: asAmounts(file.backlog, ['backlog'], topics),
    cost: asCosts(file.cost, topics),
  };
}
