import { describe, expect, inject, test } from 'vitest';
import { assign } from '../../src/index.ts';
import * as protocol from '../../src/protocol/index.ts';
import { askJava } from '../support/java-oracle.ts';
import { dice, randomGroup, seeds } from '../support/random-group.ts';

const hex = (bytes) => bytes && Buffer.from(bytes).toString('hex');
const bytesOf = (text) => (text === null ? null : Uint8Array.from(Buffer.from(text, 'hex')));
const toMap = (record = {}) => new Map(Object.entries(record));

/** How each kind of member says what it owns. */
const DIALECTS = {
  'Java cooperative': ({ owned, generation }) => ({ owned, generation }),
  'old Java cooperative': ({ owned, generation }) => ({
    version: 1,
    owned,
    userData: protocol.encodeCooperativeUserData(generation),
  }),
  'old librdkafka': (last) => ({ version: 1, owned: last.owned, userData: protocol.encodeStickyUserData(last) }),
  eager: (last) => ({ userData: protocol.encodeStickyUserData(last) }),
};

function joined(group, dialect = 'Java cooperative') {
  return group.members.map(({ id, instanceId, topics, rack, owned, generation = -1 }) => ({
    id,
    instanceId,
    metadata: protocol.encodeSubscription({ topics, rack, ...DIALECTS[dialect]({ owned: toMap(owned), generation }) }),
  }));
}

function lead(strategy, group, members, onUnreadable) {
  const result = protocol.leadGroup({
    strategy,
    members,
    topics: toMap(group.topics),
    racks: toMap(group.racks),
    seed: 1,
    onUnreadable,
  });
  return Object.fromEntries(
    result.map(({ id, assignment }) => [id, Object.fromEntries(protocol.decodeAssignment(assignment).partitions)]),
  );
}

describe('leadGroup', () => {
  test.each(['range', 'roundrobin', 'sticky', 'cooperative-sticky', 'random'])('%s equals assign', (strategy) => {
    for (const seed of seeds(400)) {
      const group = randomGroup(seed, { racks: seed % 2 === 0 });
      expect(lead(strategy, group, joined(group)), `seed ${seed}`).toEqual(
        assign(group, strategy, { seed: 1 }).toJSON(),
      );
    }
  });

  test.each([
    ['old Java cooperative', 'cooperative-sticky'],
    ['old librdkafka', 'cooperative-sticky'],
    ['eager', 'sticky'],
  ])('reads claims and generations of %s members, and withholds as %s does', (dialect, like) => {
    for (const group of seeds(300).map((seed) => randomGroup(seed))) {
      expect(lead('cooperative-sticky', group, joined(group, dialect))).toEqual(assign(group, like).toJSON());
    }
  });

  test('broken user data costs one member its claims, and the group goes on', () => {
    const group = { topics: { t: 2 }, members: [{ id: 'a', topics: ['t'], owned: { t: [1] } }] };
    const broken = {
      id: 'b',
      metadata: protocol.encodeSubscription({ topics: ['t'], userData: bytesOf('7fffffff0001') }),
    };
    const told = [];
    const result = lead('sticky', group, [...joined(group, 'eager'), broken], (id) => told.push(id));
    expect([result, told]).toEqual([{ a: { t: [1] }, b: { t: [0] } }, ['b']]);
  });
});

test('a later version is read as version 3, and a version 0 body under a later version is accepted', () => {
  const later = Uint8Array.of(...protocol.encodeSubscription({ topics: ['t'], rack: 'x' }).with(1, 9), 1, 2, 3);
  expect(protocol.decodeSubscription(later)).toMatchObject({ version: 9, topics: ['t'], rack: 'x' });
  const short = protocol.encodeSubscription({ version: 0, topics: ['t'] }).with(1, 1);
  expect(protocol.decodeSubscription(short)).toMatchObject({ topics: ['t'], generation: -1 });
});

test('cut or corrupt bytes give a result no larger than the input, or our own error', () => {
  const decoders = Object.entries(protocol).filter(([name]) => name.startsWith('decode'));
  const size = (value) => JSON.stringify(value, (_, item) => (item instanceof Map ? [...item] : item)).length;
  let refused = 0;
  for (const seed of seeds(6000)) {
    const { below, pick } = dice(seed);
    const group = randomGroup(1 + (seed % 50), { racks: true });
    const [first, ...others] = joined(group, pick(Object.keys(DIALECTS)));
    const last = { owned: toMap({ topic: [1, 2], other: [3] }), generation: 4 };
    const whole = pick([
      first.metadata,
      first.metadata,
      protocol.encodeStickyUserData(last),
      protocol.encodeAssignment({ partitions: last.owned }),
    ]);
    const bytes = whole.slice(0, pick([whole.length, below(whole.length)]));
    for (let flips = below(4); flips > 0; flips--) bytes[below(bytes.length)] = pick([0, 0x7f, 0x80, 0xff, below(256)]);
    for (const [, decode] of decoders) {
      let outcome = null;
      try {
        outcome = decode(bytes);
      } catch (error) {
        refused++;
        expect(error, `seed ${seed}`).toMatchObject({ name: 'KafkaRebalanceError', code: 'MALFORMED_BYTES' });
      }
      expect(size(outcome)).toBeLessThan(100 + 12 * bytes.length);
    }
    const members = [{ ...first, metadata: bytes }, ...others];
    expect(protocol.subscribedTopics(members)).toEqual(
      expect.arrayContaining(group.members.slice(1).flatMap(({ topics }) => topics)),
    );
    expect(Object.keys(lead('cooperative-sticky', group, members))).toHaveLength(members.length);
  }
  expect(refused).toBeGreaterThan(6000);
});

describe.runIf(inject('tools').java)("beside Java's ConsumerProtocol", () => {
  const samples = seeds(200).map((seed) => {
    const { topics, owned = {}, rack = null } = randomGroup(seed, { racks: true, tidy: true }).members[0];
    return {
      version: seed % 4,
      topics: topics.toSorted(),
      owned,
      rack,
      generation: seed,
      userData: [null, '', 'c0ffee'][seed % 3],
    };
  });
  const ours = (sample) => ({
    ...sample,
    owned: toMap(sample.owned),
    partitions: toMap(sample.owned),
    userData: bytesOf(sample.userData),
  });
  const carried = ({ version, topics, userData, owned, generation, rack }) => {
    return [topics, userData, version >= 1 ? owned : {}, version >= 2 ? generation : -1, version >= 3 ? rack : null];
  };

  test('Java reads our subscriptions and assignments', () => {
    const questions = samples.flatMap((sample) => [
      { ask: 'decodeSubscription', bytes: hex(protocol.encodeSubscription(ours(sample))) },
      { ask: 'decodeAssignment', bytes: hex(protocol.encodeAssignment(ours(sample))) },
    ]);
    expect(askJava(questions)).toEqual(samples.flatMap((sample) => [carried(sample), [sample.owned, sample.userData]]));
  });

  test("we read Java's subscriptions, assignments and user data", () => {
    const ask = (question) =>
      askJava(samples.map((sample) => ({ ...sample, partitions: sample.owned, ...question }))).map(bytesOf);
    const subscriptions = ask({ ask: 'encodeSubscription' }).map(protocol.decodeSubscription);
    expect(subscriptions).toEqual(
      samples.map((sample) => {
        const [topics, userData, owned, generation, rack] = carried(sample);
        return { version: sample.version, topics, userData: bytesOf(userData), owned: toMap(owned), generation, rack };
      }),
    );
    expect(ask({ ask: 'encodeAssignment' }).map(protocol.decodeAssignment)).toEqual(
      samples.map(ours).map(({ version, partitions, userData }) => ({ version, partitions, userData })),
    );
    expect(ask({ ask: 'userData', strategy: 'sticky' }).map(protocol.decodeStickyUserData)).toEqual(
      samples.map(ours).map(({ owned, generation }) => ({ owned, generation })),
    );
    expect(ask({ ask: 'userData', strategy: 'cooperative-sticky' }).map(protocol.decodeCooperativeUserData)).toEqual(
      seeds(200),
    );
  });

  test("Java's sticky honours our user data", () => {
    const owned = { a: { t: [1, 2] }, b: { t: [0, 3] } };
    const members = Object.entries(owned).map(([id, held]) => ({
      id,
      userData: hex(protocol.encodeStickyUserData({ owned: toMap(held), generation: 3 })),
    }));
    expect(askJava([{ ask: 'assign', strategy: 'sticky', group: { topics: { t: 4 }, members } }])).toEqual([owned]);
  });
});
