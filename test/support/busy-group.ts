import { seededRandom } from '../../src/algorithms/seeded-random.ts';
import { assign } from '../../src/index.ts';
import { owning } from './random-group.ts';

/** Log-normal rates. With `mixed`, a member reads each topic with those odds, and at least one. */
export function busyGroup(
  seed,
  { topics = 3, size = 4, members = 4, sigma = 1, mixed = 0.7, capacities = [1, 1, 2] } = {},
) {
  const random = seededRandom(seed);
  const below = (limit) => Math.floor(random() * limit);
  const rate = () => 10 * Math.exp(sigma * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random()));
  const names = Array.from({ length: topics }, (_, at) => `t${at}`);
  const member = (at) => {
    const sure = names[at % topics];
    return {
      id: `m${at}`,
      topics: names.filter((name) => name === sure || random() < mixed),
      capacity: capacities[below(capacities.length)],
    };
  };
  const group = {
    topics: Object.fromEntries(names.map((name) => [name, size])),
    produce: Object.fromEntries(names.map((name) => [name, Array.from({ length: size }, rate)])),
    members: Array.from({ length: members }, (_, at) => member(at)),
  };
  return { group, random, member };
}

export const keysIn = (held = {}) =>
  Object.entries(held).flatMap(([topic, list]) => list.map((at) => `${topic}-${at}`));

/** Partitions that a member of `group` owns and no longer has in `result`. */
export const revoked = (group, result) =>
  group.members.flatMap(({ id, owned }) => keysIn(owned).filter((key) => !keysIn(result[id]).includes(key)));

/** Both rounds. */
export function settled(group, options) {
  const first = assign(group, 'load-aware', options).toJSON();
  const between = owning(group, first, 9);
  const result = assign(between, 'load-aware', options).toJSON();
  return { result, moves: revoked(group, first).length, revokedInFollowUp: revoked(between, result) };
}

const workOf = (group, topic, at) => (group.produce[topic]?.[at] ?? 0) * (group.cost?.[topic] ?? 1);

export function peakOf(group, result) {
  const strainOf = ({ id, capacity = 1 }) =>
    Object.entries(result[id] ?? {}).reduce(
      (sum, [topic, list]) => list.reduce((more, at) => more + workOf(group, topic, at), sum),
      0,
    ) / capacity;
  return Math.max(...group.members.map(strainOf));
}

function itemsOf(group) {
  return Object.entries(group.topics).flatMap(([topic, length]) =>
    Array.from({ length }, (_, at) => ({ topic, work: workOf(group, topic, at) })),
  );
}

/** The best peak there is, over subsets of partitions: what the first k members can do with each subset. */
export function exactPeak(group) {
  const items = itemsOf(group);
  const all = 2 ** items.length - 1;
  const sums = new Float64Array(all + 1);
  for (let set = 1; set <= all; set++) sums[set] = sums[set & (set - 1)] + items[31 - Math.clz32(set & -set)].work;
  let best = sums.map((_, set) => (set === 0 ? 0 : Infinity));
  for (const { topics, capacity } of group.members) {
    const allowed = items.reduce((set, { topic }, at) => (topics.includes(topic) ? set | (1 << at) : set), 0);
    const before = best;
    best = before.map((least, set) => {
      for (let part = set & allowed; part > 0; part = (part - 1) & set & allowed)
        least = Math.min(least, Math.max(before[set ^ part], sums[part] / capacity));
      return least;
    });
  }
  return best[all];
}

/** Any set of topics must fit on its subscribers, and any partition on one of them. */
export function lowerBound(group) {
  const names = Object.keys(group.topics);
  const items = itemsOf(group);
  const capacitiesFor = (some) =>
    group.members.filter(({ topics }) => topics.some((each) => some.includes(each))).map(({ capacity }) => capacity);
  const sum = (amounts) => amounts.reduce((total, each) => total + each, 0);
  const ofSets = Array.from({ length: 2 ** names.length - 1 }, (_, set) => {
    const some = names.filter((_name, at) => (set + 1) & (1 << at));
    return sum(items.filter(({ topic }) => some.includes(topic)).map(({ work }) => work)) / sum(capacitiesFor(some));
  });
  return Math.max(...ofSets, ...items.map(({ topic, work }) => work / Math.max(...capacitiesFor([topic]))));
}
