import { describe, expect, test } from 'vitest';
import { assign, defineAssignor } from '../../src/index.ts';
import { busyGroup, exactPeak, keysIn, lowerBound, peakOf, revoked, settled } from '../support/busy-group.ts';
import { dice, owning, randomGroup, seeds } from '../support/random-group.ts';

const LARGE = { topics: 6, size: 20, members: 10 };
const quantile = (values, part) => values.toSorted((a, b) => a - b)[Math.ceil(part * values.length) - 1];
const freshPeak = (group) => peakOf(group, settled(owning(group, {})).result);
const withRates = (group, change) => ({
  ...group,
  produce: Object.fromEntries(Object.entries(group.produce).map(([topic, rates]) => [topic, rates.map(change)])),
});
const countsIn = (result) => Object.values(result).map((held) => keysIn(held).length);

describe.each([
  ['mixed subscriptions and unequal capacities', {}],
  ['few shared topics and capacities from half to three', { mixed: 0.3, capacities: [0.5, 1, 2, 3] }],
  ['very skewed rates', { sigma: 1.5 }],
])('with %s', (_, kind) => {
  const running = seeds(100).map((seed) => {
    const made = busyGroup(seed, { ...LARGE, ...kind });
    const { result } = settled(made.group);
    return { ...made, result, group: owning(made.group, result) };
  });

  test('12 partitions are within 5% of the exact best in 99 of 100', () => {
    const excess = seeds(100).map((seed) => {
      const { group } = busyGroup(seed, { members: 3 + (seed % 3), ...kind });
      return peakOf(group, settled(group).result) / exactPeak(group);
    });
    expect(Math.min(...excess)).toBeGreaterThan(0.999_999);
    expect(quantile(excess, 0.99)).toBeLessThan(1.05);
  });

  test('120 partitions have a median peak within 1% of the lower bound', () => {
    expect(
      quantile(
        running.map(({ group, result }) => peakOf(group, result) / lowerBound(group)),
        0.5,
      ),
    ).toBeLessThan(1.01);
  });

  test('an eleventh member costs at most 11 moves in 9 of 10 groups, and gets work', () => {
    const moves = running.map(({ group, member }) => {
      const joined = { ...group, members: [...group.members, member(10)] };
      const { result, moves } = settled(joined);
      expect(keysIn(result.m10).length).toBeGreaterThan(0);
      expect(peakOf(joined, result)).toBeLessThanOrEqual(1.100_001 * freshPeak(joined));
      return moves;
    });
    expect(quantile(moves, 0.9)).toBeLessThanOrEqual(11);
  });

  test('nothing moves when every rate changes by up to 4%', () => {
    for (const { group, random } of running)
      expect(settled(withRates(group, (rate) => rate * (0.96 + 0.08 * random()))).moves).toBe(0);
  });

  test('after a shift, moves gain more than the tolerance, and the result is within it of a fresh deal', () => {
    const moved = running.filter(({ group, random, result: before }) => {
      const shifted = withRates(group, (rate) => (random() < 0.05 ? 5 * rate * random() : rate));
      const { result, moves, revokedInFollowUp } = settled(shifted);
      expect(revokedInFollowUp).toEqual([]);
      expect(peakOf(shifted, result)).toBeLessThanOrEqual(1.100_001 * freshPeak(shifted));
      if (moves > 0) expect(peakOf(shifted, before) / peakOf(shifted, result)).toBeGreaterThan(1.099_999);
      return moves > 0;
    });
    expect(moved.length).toBeGreaterThan(30);
    expect(moved.length).toBeLessThan(100);
  });
});

function untidyGroup(seed) {
  const { below, pick, chance } = dice(seed + 5000);
  const group = randomGroup(seed, { racks: seed % 3 === 0 });
  const quietOdds = pick([0, 0.3, 0.9, 1]);
  const rate = () => (chance(quietOdds) ? 0 : pick([1, 1, 10, 100]) * (1 + below(9)));
  return {
    ...group,
    members: group.members.map((member) => ({ ...member, capacity: pick([1, 1, 0.2, 3]) })),
    produce: Object.fromEntries(
      Object.entries(group.topics).map(([topic, length]) => [topic, Array.from({ length }, rate)]),
    ),
  };
}

test('on any group the follow-up revokes nothing and ends with one subscriber for each partition', () => {
  for (const seed of seeds(4000)) {
    const group = untidyGroup(seed);
    const { result, revokedInFollowUp } = settled(group);
    expect(revokedInFollowUp, `seed ${seed}`).toEqual([]);
    const expected = Object.values(assign(group, 'sticky').toJSON()).flatMap(keysIn);
    expect(Object.values(result).flatMap(keysIn).sort()).toEqual(expected.sort());
    for (const { id, topics } of group.members)
      expect(topics ?? Object.keys(group.topics)).toEqual(expect.arrayContaining(Object.keys(result[id])));
    expect(peakOf(group, result) || 0, `seed ${seed}`).toBeLessThanOrEqual(Math.max(0, 1.100_001 * freshPeak(group)));
    expect(assign(owning(group, result, 10), 'load-aware').toJSON(), `seed ${seed}`).toEqual(result);
  }
});

test('the order of the input does not matter', () => {
  for (const seed of seeds(500)) {
    const group = untidyGroup(seed);
    const { shuffle } = dice(seed);
    const mixedUp = (mapping) => Object.fromEntries(shuffle(Object.entries(mapping)));
    const members = shuffle(group.members).map((each) => ({ ...each, topics: each.topics && shuffle(each.topics) }));
    const shuffled = { ...group, members, topics: mixedUp(group.topics), produce: mixedUp(group.produce) };
    expect(assign(shuffled, 'load-aware').toJSON()).toEqual(assign(group, 'load-aware').toJSON());
  }
});

test('with no traffic a fresh group is dealt as sticky deals it', () => {
  for (const seed of seeds(300)) {
    const group = owning(randomGroup(seed, { racks: true }), {});
    expect(assign(group, 'load-aware').toJSON()).toEqual(assign(group, 'sticky').toJSON());
  }
});

const members = (...ids) => ids.map((id) => ({ id }));

test('with no traffic owners stay however uneven, and a newcomer gets an even count', () => {
  const group = owning({ topics: { t: 12 }, members: members('a', 'b') }, { a: { t: [0] }, b: { t: seeds(11) } });
  expect(settled(group).moves).toBe(0);
  const even = owning(group, assign(group, 'range').toJSON());
  expect(countsIn(settled({ ...even, members: [...even.members, { id: 'c' }] }).result)).toEqual([4, 4, 4]);
});

test('quiet partitions are spread by count', () => {
  const group = { topics: { hot: 1, quiet: 9 }, produce: { hot: 500 }, members: members('a', 'b', 'c') };
  expect(Object.values(settled(group).result).map(({ quiet }) => quiet.length)).toEqual([3, 3, 3]);
});

test.each([
  ['a rate', { produce: { t: [1, 1, 30, 1], u: 1 } }],
  ['a backlog', { produce: { t: 4, u: 1 }, backlog: { t: [0, 0, 90_000, 0] } }],
])('%s sets a partition apart', (_, traffic) => {
  const { result } = settled({ topics: { t: 4, u: 1 }, members: members('a', 'b'), ...traffic });
  expect(Object.values(result)).toContainEqual({ t: [2] });
});

test('cost and capacity count', () => {
  const group = { topics: { t: 6, u: 1 }, produce: { t: 6, u: 1 }, members: [{ id: 'a', capacity: 6 }, { id: 'b' }] };
  expect(countsIn(settled(group).result)).toEqual([6, 1]);
  expect(settled({ ...group, members: members('a', 'b'), cost: { u: 6 } }).result.a).toEqual({ u: [0] });
});

test('the tolerance decides whether a small gain is worth a move', () => {
  const group = owning(
    { topics: { t: 3 }, produce: { t: [100, 20, 90] }, members: members('a', 'b') },
    { a: { t: [0, 1] }, b: { t: [2] } },
  );
  expect([settled(group).moves, settled(group, { tolerance: 0.05 }).moves]).toEqual([0, 1]);
  expect(() => assign(group, 'load-aware', { tolerance: 10 })).toThrow('tolerance must be a fraction');
});

test('local racks are preferred, but not at the cost of balance', () => {
  const group = {
    topics: { t: 4 },
    racks: { t: [['y'], ['x'], ['x'], ['y']] },
    members: [
      { id: 'a', rack: 'x' },
      { id: 'b', rack: 'y' },
    ],
  };
  expect(settled({ ...group, produce: { t: [5, 5, 9, 9] } }).result).toEqual({ a: { t: [1, 2] }, b: { t: [0, 3] } });
  const skewed = { ...group, produce: { t: [1, 9, 9, 1] } };
  expect(peakOf(skewed, settled(skewed).result)).toBe(10);
});

test('a group that doubles moves far fewer than half of its partitions', () => {
  const { group, member } = busyGroup(1, { topics: 2, size: 5000, members: 20, mixed: 1, capacities: [1] });
  const grown = owning(
    { ...group, members: [...group.members, ...seeds(20, 20).map(member)] },
    assign(group, 'load-aware').toJSON(),
  );
  const first = assign(grown, 'load-aware');
  expect(10_000 - countsIn(first.toJSON()).reduce((sum, each) => sum + each)).toBeLessThan(2500);
});

test('a custom assignor gets traffic and capacities, and can be cooperative', () => {
  const toFastest = defineAssignor({
    name: 'fastest',
    cooperative: true,
    assign(_, subscriptions, traffic) {
      expect(traffic.get('t')).toEqual({ rates: [3, 3], backlog: [600, 0], cost: 2, work: [8, 6] });
      const [fastest] = [...subscriptions].sort((left, right) => right[1].capacity - left[1].capacity)[0];
      return { [fastest]: { t: [0, 1] } };
    },
  });
  const group = {
    topics: { t: 2 },
    produce: { t: 6 },
    backlog: { t: [600, 0] },
    cost: { t: 2 },
    members: [
      { id: 'a', owned: { t: [0] } },
      { id: 'b', capacity: 2 },
    ],
  };
  const first = assign(group, toFastest).toJSON();
  expect([first, revoked(group, first)]).toEqual([{ a: {}, b: { t: [1] } }, ['t-0']]);
  expect(assign(owning(group, first), toFastest).toJSON().b).toEqual({ t: [0, 1] });
});
