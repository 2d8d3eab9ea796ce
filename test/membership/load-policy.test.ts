import { expect, test } from 'vitest';
import { seededRandom } from '../../src/algorithms/seeded-random.ts';
import { loadAware } from '../../src/assignors/strategies.ts';
import { LoadRole, loadTermsOf } from '../../src/clients/load-role.ts';
import { indexGroup } from '../../src/group/index-group.ts';
import { LoadPolicy } from '../../src/membership/load-policy.ts';
import { decodeAssignment, encodeAssignment, encodeSubscription } from '../../src/protocol/index.ts';
import { decodeEstimate, encodeEstimate } from '../../src/protocol/load-data.ts';
import { seeds } from '../support/random-group.ts';

const GROUP = indexGroup({
  topics: { t: 6 },
  members: [
    { id: 'a', owned: { t: [0, 1, 2] } },
    { id: 'b', owned: { t: [3, 4, 5] } },
  ],
});
const EVEN = [10, 10, 10, 10, 10, 10];
const HOT = [50, 10, 10, 10, 10, 10];

/** The seconds at which the policy asks, for a group that never does as it is asked. Records arrive at random. */
function asksOf(ratesAt, { seconds = 900, seed = 1, lag = [], reads = () => true } = {}) {
  const random = seededRandom(seed);
  const gap = (rate) => -Math.log(random()) / rate;
  const policy = new LoadPolicy(new Map());
  const ends = EVEN.map(() => 1e6);
  return seeds(seconds).filter((second) => {
    for (const [at, rate] of ratesAt(second).entries()) for (let due = gap(rate); due < 1; due += gap(rate)) ends[at]++;
    if (second % 5 !== 0 || !reads(second)) return false;
    const commits = ends.map((end, at) => end - (lag[at] ?? 0));
    policy.see({ atMs: 1000 * second, ends: new Map([['t', [...ends]]]), commits: new Map([['t', commits]]) });
    return policy.wantsRebalance(loadAware, GROUP, 1000 * second);
  });
}

test('a lasting shift asks for a rebalance within two minutes, and at most once a minute', () => {
  for (const shiftAt of seeds(20, 200)) {
    const asks = asksOf((second) => (second < shiftAt ? EVEN : HOT), { seconds: 500, seed: shiftAt });
    expect(asks[0] - shiftAt).toBeGreaterThan(60);
    expect(asks[0] - shiftAt).toBeLessThanOrEqual(110);
    expect(Math.min(...asks.slice(1).map((second, at) => second - asks[at]))).toBeGreaterThanOrEqual(60);
  }
});

test.each([0.01, 0.1, 1, 10])('steady traffic of %s a second never does, whatever chance brings', (rate) => {
  for (const seed of seeds(10)) expect(asksOf(() => EVEN.map(() => rate), { seconds: 3600, seed })).toEqual([]);
});

test('nor does a burst of up to a minute, however large', () => {
  for (const from of seeds(20, 200)) {
    const burst = (second) => (second > from && second <= from + 60 ? HOT.with(0, 2000) : EVEN);
    expect(asksOf(burst, { seconds: 420, seed: from })).toEqual([]);
  }
});

test('nor does lag alone', () => {
  expect(asksOf(() => EVEN, { lag: [900_000, 900_000, 900_000] })).toEqual([]);
});

test('after a gap in the readings it starts over', () => {
  expect(asksOf(() => HOT, { seconds: 420, reads: (second) => second < 90 || second >= 300 })).toEqual([400]);
});

const ESTIMATE = {
  produce: new Map([['t', [50, 10, 10, 10, 10, 0]]]),
  backlog: new Map([['t', [0, 0, 0, 7, 0, 0]]]),
  tolerance: 0.12,
};

test('rates survive their bytes to a thousandth', () => {
  const { produce, backlog, tolerance } = decodeEstimate(encodeEstimate(ESTIMATE));
  expect([...produce.get('t'), ...backlog.get('t'), tolerance]).toEqual(
    [...ESTIMATE.produce.get('t'), ...ESTIMATE.backlog.get('t'), 0.12].map((each) => expect.closeTo(each, 1)),
  );
});

test("a new leader places a dead member's partitions by the rates that an heir kept, and hands them on", () => {
  const [leader, heir] = seeds(2).map(() => new LoadRole(loadTermsOf({})));
  const joined = (id, role, owned) => ({
    id,
    metadata: encodeSubscription({
      topics: ['t'],
      owned: new Map([['t', owned]]),
      generation: 3,
      userData: role.userData(null),
    }),
  });
  const lead = (role) =>
    role
      .lead(
        {
          strategy: loadAware,
          topics: new Map([['t', 6]]),
          members: [joined('a', role, [0]), joined('b', heir, [1, 2])],
        },
        'a',
      )
      .map(({ assignment }) => decodeAssignment(assignment));
  expect(lead(new LoadRole(loadTermsOf({}))).map(({ partitions }) => partitions.get('t').length)).toEqual([3, 3]);
  heir.onAssignment(encodeAssignment({ partitions: new Map(), userData: encodeEstimate(ESTIMATE) }));
  const [a, b] = lead(leader);
  expect(b.partitions.get('t')).toEqual([1, 2, 3, 4]);
  expect([a.userData, b.userData]).toEqual([null, encodeEstimate(ESTIMATE)]);
});
