import { mostOf } from '../algorithms/aggregates.ts';
import type { Keys } from '../group/keys.ts';
import { knownTopic } from '../group/topics.ts';
import { type Amount, totalOf } from '../group/traffic.ts';
import { invalid, type Path } from '../text/error.ts';
import { asMapping, asWholeNumber, checkKeys, isMapping, type Mapping, mustBe } from '../text/shape.ts';
import { parseFraction, percent, plural } from '../text/words.ts';

/** A share that was rounded to a whole percent still fits. */
const ROUNDING = 0.005;

/** A scenario's `keys`: for each topic a number of keys, or `{ count, busiest }`. */
export function asKeys(value: unknown, topics: Mapping, produce: ReadonlyMap<string, Amount>): Map<string, Keys> {
  const entries = Object.entries(asMapping(value ?? {}, ['keys'], '{ orders: { count: 1000, busiest: 5% } }'));
  return new Map(
    entries.map(([topic, given]) => {
      const path = ['keys', topic];
      knownTopic(topic, topics, 'keys names', path);
      return [topic, keysIn(isMapping(given) ? given : { count: given }, produce.get(topic) ?? 0, path)];
    }),
  );
}

function keysIn(given: Mapping, rates: Amount, path: Path): Keys {
  checkKeys(given, ['count', 'busiest'], path);
  const count = given.count === undefined ? Infinity : asWholeNumber(given.count, [...path, 'count']);
  if (given.busiest === undefined) return { count, busiest: 1 / Math.max(1, count) };
  const place = [...path, 'busiest'];
  const busiest = parseFraction(String(given.busiest));
  if (busiest === undefined || busiest > 1) throw mustBe('a share of the records, such as 5%', given.busiest, place);
  if (count === 0) throw invalid('records without a key have no busiest key. Remove busiest, or raise count.', place);
  if (busiest + ROUNDING < 1 / count)
    throw invalid(
      `the busiest of ${plural(count, 'key')} has at least ${percent(1 / count)} of the records. Raise busiest or count.`,
      place,
    );
  const most = typeof rates === 'number' ? 1 : (mostOf(Array.from(rates), Number) ?? 0) / totalOf(rates);
  if (busiest - ROUNDING > most)
    throw invalid(
      `a key goes to one partition, and under produce the busiest has only ${percent(most)} of the records. Lower busiest, or give one rate for the topic.`,
      place,
    );
  return { count, busiest: Math.max(busiest, 1 / count) };
}
