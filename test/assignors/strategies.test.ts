import { describe, expect, test } from 'vitest';
import { assign, defineAssignor } from '../../src/index.ts';
import { dice, randomGroup, seeds } from '../support/random-group.ts';
import { score } from '../support/slow-solver.ts';

describe.each(['range', 'roundrobin', 'sticky', 'cooperative-sticky', 'random'])('%s', (strategy) => {
  const json = (group) => assign(group, strategy, { seed: 1 }).toJSON();

  test('gives the same result in whatever order the input is listed', () => {
    for (const seed of seeds(400)) {
      const group = randomGroup(seed, { racks: seed % 2 === 0 });
      const { shuffle } = dice(seed);
      const mixed = (mapping = {}, change = shuffle) =>
        Object.fromEntries(shuffle(Object.entries(mapping)).map(([key, value]) => [key, change(value)]));
      const shuffled = {
        topics: mixed(group.topics, Number),
        members: shuffle(group.members).map((each) => ({
          ...each,
          topics: shuffle(each.topics),
          owned: mixed(each.owned),
        })),
        racks: mixed(group.racks, (lists) => lists.map(shuffle)),
      };
      expect(JSON.stringify(json(shuffled)), `seed ${seed}`).toBe(JSON.stringify(json(group)));
    }
  });

  test('gives each partition of a fresh group to exactly one subscriber', () => {
    for (const seed of seeds(200)) {
      const { topics, members } = randomGroup(seed);
      const group = { topics, members: members.map(({ id, topics }) => ({ id, topics })) };
      expect(() => score(group, json(group))).not.toThrow();
    }
  });

  test('an empty group, a member with no topics, an unread topic and a deleted partition are all fine', () => {
    expect(json({ topics: { t: 2 }, members: [] })).toEqual({});
    expect(json({ topics: {}, members: [{ id: 'a' }] })).toEqual({ a: {} });
    const members = [
      { id: 'a', topics: [] },
      { id: 'b', topics: ['t', 'missing', 't'], owned: { t: [1, 9], missing: [0] } },
    ];
    expect(json({ topics: { t: 2, unread: 3 }, members })).toEqual({ a: {}, b: { t: [0, 1] } });
  });

  test('with more members than partitions the rest are idle', () => {
    const result = assign({ topics: { t: 1 }, members: [{ id: 'a' }, { id: 'b' }, { id: 'c' }] }, strategy);
    expect(result.members.map((id) => result.loadOf(id)).sort()).toEqual([0, 0, 1]);
  });

  test('__proto__ is an ordinary name', () => {
    const group = JSON.parse('{"topics":{"__proto__":1,"constructor":1},"members":[{"id":"__proto__"}]}');
    expect(JSON.stringify(assign(group, strategy))).toBe('{"__proto__":{"__proto__":[0],"constructor":[0]}}');
  });
});

test('the newest generation wins a partition', () => {
  const members = [
    { id: 'a', owned: { t: [0, 1] }, generation: 1 },
    { id: 'b', owned: { t: [0] }, generation: 2 },
  ];
  expect(assign({ topics: { t: 2 }, members }, 'sticky').toJSON()).toEqual({ a: { t: [1] }, b: { t: [0] } });
});

test('random repeats with a seed and differs with another', () => {
  const run = (seed) => assign({ topics: { t: 50 }, members: [{ id: 'a' }, { id: 'b' }] }, 'random', { seed }).toJSON();
  expect(run(7)).toEqual(run(7));
  expect(run(7)).not.toEqual(run(8));
});

test('names match in any case, without hyphens and as Java classes', () => {
  const group = { topics: { t: 4 }, members: [{ id: 'a' }, { id: 'b' }] };
  for (const name of ['Round-Robin', 'RoundRobinAssignor', 'org.apache.kafka.clients.consumer.RoundRobinAssignor']) {
    expect(assign(group, name).partitionsOf('a')).toEqual(new Map([['t', [0, 2]]]));
  }
  expect(assign(group).ownerOf('t', 1)).toBe('a');
  expect(() => assign(group, 'stikcy')).toThrow('Did you mean "sticky"?');
});

describe('a custom assignor', () => {
  const group = {
    topics: { t: 2 },
    members: [{ id: 'a', owned: { t: [1, 5] } }, { id: 'b', topics: [] }, { id: 'c' }],
  };
  const run = (assignFunction) => assign(group, defineAssignor({ name: 'mine', assign: assignFunction }));

  test('sees counts, subscriptions and valid claims', () => {
    const result = run((partitionsPerTopic, subscriptions) => {
      expect(partitionsPerTopic).toEqual(new Map([['t', 2]]));
      expect(subscriptions.get('a')).toMatchObject({ topics: ['t'], owned: new Map([['t', [1]]]) });
      return { c: { t: [1, 0] } };
    });
    expect(result.toJSON()).toEqual({ a: {}, b: {}, c: { t: [0, 1] } });
  });

  test.each([
    [{ a: { t: [0, 1] }, c: { t: [1] } }, 'gave t-1 to "c", and also to "a"'],
    [{ a: { t: [0] }, b: { t: [1] } }, 'gave t-1 to "b", which does not subscribe'],
    [{ a: { t: [0] } }, 'left t-1 without an owner'],
    [{ a: { t: [0, 1, 2] } }, 'gave t-2 to "a", but there is no such partition'],
    [{ x: { t: [0, 1] } }, 'gave t-0 to "x", which is not a member'],
    [Promise.resolve({}), 'returned a promise'],
  ])('is named with its fault: %j', (result, fault) => {
    expect(() => run(() => result)).toThrow(`assignor "mine" ${fault}`);
  });
});
