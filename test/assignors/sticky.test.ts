import { describe, expect, test } from 'vitest';
import { assign } from '../../src/index.ts';
import { dice, owning, randomGroup, seeds } from '../support/random-group.ts';
import { bestScore, score } from '../support/slow-solver.ts';

const sticky = (group) => assign(group, 'sticky').toJSON();
const countsOf = (assignment, topic) => Object.values(assignment).map((held) => held[topic]?.length ?? 0);

function grow(topics, size) {
  let assignment = {};
  for (const count of seeds(size)) {
    assignment = sticky(owning({ topics, members: seeds(count).map((number) => ({ id: `m${number}` })) }, assignment));
  }
  return assignment;
}

describe('against an independent solver', () => {
  test('small groups get the best balance, the fewest moves and the best spread', () => {
    for (const seed of seeds(2000)) {
      const group = randomGroup(seed);
      expect(score(group, sticky(group)), `seed ${seed}`).toEqual(bestScore(group));
    }
  });

  test('with racks, locality comes after balance and before moves', () => {
    for (const seed of seeds(2000)) {
      const group = randomGroup(seed, { racks: true });
      const { spread: _, ...best } = bestScore(group);
      expect(score(group, sticky(group)), `seed ${seed}`).toMatchObject(best);
    }
  });

  test('larger groups are optimal too', () => {
    for (const seed of seeds(60)) {
      const group = randomGroup(seed, { racks: seed % 2 === 0, scale: 4 });
      const { spread: _, ...best } = bestScore(group);
      expect(score(group, sticky(group)), `seed ${seed}`).toMatchObject(best);
    }
  });
});

describe('spread', () => {
  test('two topics of 18 end with 2 + 2 on each of 9 members', () => {
    const assignment = grow({ a: 18, b: 18 }, 9);
    expect([...countsOf(assignment, 'a'), ...countsOf(assignment, 'b')]).toEqual(Array(18).fill(2));
  });

  test('topics of 24, 24 and 96 end with 12 + 12 + 48 on each of two members', () => {
    const assignment = grow({ a: 24, b: 24, c: 96 }, 2);
    expect(['a', 'b', 'c'].flatMap((topic) => countsOf(assignment, topic))).toEqual([12, 12, 12, 12, 48, 48]);
  });

  test('a fresh group that subscribes alike is dealt as round-robin deals it, at any size', () => {
    for (const seed of seeds(60)) {
      const { below } = dice(seed);
      const topics = Object.fromEntries(seeds(1 + below(120)).map((number) => [`t${number}`, below(200)]));
      const group = { topics, members: seeds(1 + below(150)).map((number) => ({ id: `m${number}` })) };
      expect(JSON.stringify(sticky(group))).toBe(JSON.stringify(assign(group, 'roundrobin')));
    }
  });

  test('a group too large for the exact search still gives a newcomer its share of each topic', () => {
    const topics = Object.fromEntries(seeds(100).map((number) => [`t${number}`, 600]));
    const members = seeds(200).map((number) => ({ id: `m${number}` }));
    const assignment = sticky(owning({ topics, members }, sticky({ topics, members: members.slice(0, 150) })));
    const counts = Object.keys(topics).flatMap((topic) => countsOf(assignment, topic));
    expect(Math.min(...counts)).toBeGreaterThanOrEqual(2);
    expect(Math.max(...counts)).toBeLessThanOrEqual(4);
  });
});

describe('cooperative-sticky', () => {
  test('withholds what changes hands, then reaches the optimum and revokes nothing', () => {
    for (const seed of seeds(1000)) {
      const group = randomGroup(seed, { racks: seed % 2 === 0, tidy: seed % 3 > 0 });
      const first = assign(group, 'cooperative-sticky');
      const target = assign(group, 'sticky');
      const second = assign(owning(group, first.toJSON(), 9), 'cooperative-sticky');
      for (const [topic, count] of Object.entries(group.topics)) {
        for (const partition of seeds(count, 0)) {
          const owner = first.ownerOf(topic, partition);
          const holders = group.members.filter(({ owned }) => owned?.[topic]?.includes(partition)).map(({ id }) => id);
          if (holders.every((id) => id === target.ownerOf(topic, partition)))
            expect(owner).toBe(target.ownerOf(topic, partition));
          if (!owner) continue;
          if (holders.length > 0) expect(holders, `seed ${seed}`).toContain(owner);
          expect([target.ownerOf(topic, partition), second.ownerOf(topic, partition)]).toEqual([owner, owner]);
        }
      }
      const { spread: _, ...best } = score(group, target.toJSON());
      expect(score(group, second.toJSON()), `seed ${seed}`).toMatchObject(best);
    }
  });

  test('a partition claimed twice in one generation goes to nobody until both have let go', () => {
    const members = ['a', 'b'].map((id) => ({ id, owned: { t: [0] }, generation: 3 }));
    expect(assign({ topics: { t: 1 }, members }, 'cooperative-sticky').toJSON()).toEqual({ a: {}, b: {} });
  });
});

test('a chain of 50,000 members passes a surplus from end to end without recursion', () => {
  const size = 50_000;
  const topics = Object.fromEntries(seeds(size + 1, 0).map((at) => [`t${at}`, at === 0 ? 1 : at === size ? 0 : 1]));
  const members = seeds(size, 0).map((at) => ({
    id: `m${at}`,
    topics: [`t${at}`, `t${at + 1}`],
    owned: { [`t${at + 1}`]: [0] },
  }));
  const result = assign({ topics, members }, 'sticky');
  expect(members.filter(({ id }, at) => result.ownerOf(`t${at}`, 0) !== id)).toEqual([]);
});
