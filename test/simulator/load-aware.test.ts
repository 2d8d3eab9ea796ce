import { expect, test } from 'vitest';
import { simulate } from '../../src/simulator.ts';

const BASE = {
  client: 'kafkajs',
  topics: { t: 8 },
  members: 3,
  produce: { t: [80, 20, 20, 20, 20, 20, 20, 20] },
  processing: '10ms',
  config: { 'partition.assignment.strategy': 'load-aware' },
  duration: '20m',
};
const SHIFT = { at: '10m', produce: { t: [20, 80, 20, 20, 20, 20, 20, 20] } };
const shifts = ({ rebalances }) =>
  rebalances.filter(({ cause }) => cause === 'load-changed').map(({ startMs }) => startMs);
const codes = ({ findings }) => findings.map(({ code }) => code);

test('a group follows a hot spot that moves, where sticky falls behind and is told what to use', () => {
  const scenario = { ...BASE, events: [SHIFT] };
  const run = simulate(scenario);
  expect(shifts(run).map((ms) => Math.floor(ms / 120_000))).toEqual([0, 5]);
  expect(Object.values(run.assignment)).toContainEqual({ t: [1] });
  expect([run.totals.produced, run.totals.duplicates, codes(run)]).toEqual([expect.closeTo(264_000, -2), 0, []]);
  expect(run.lag.total.at(-1)).toBeLessThan(500);
  const sticky = simulate(scenario, { strategy: 'cooperative-sticky' });
  expect(sticky.lag.total.at(-1)).toBeGreaterThan(5000);
  expect(sticky.findings).toMatchObject([
    { code: 'uneven-load', set: { 'partition.assignment.strategy': 'loadAware' } },
  ]);
  expect(simulate(scenario, { set: sticky.findings[0].set }).totals).toEqual(run.totals);
});

test('a backlog that is being worked off does not make partitions chase it', () => {
  const run = simulate({
    ...BASE,
    produce: { t: 160 },
    topics: { t: 9 },
    backlog: { t: [30_000, 0, 0, 30_000, 0, 0, 0, 0, 0] },
  });
  expect(shifts(run)).toEqual([]);
  expect(shifts(simulate({ ...BASE, backlog: { t: 40_000 }, duration: '1h' })).length).toBeLessThanOrEqual(2);
});

test.each([
  ['a rolling restart', { rollingRestart: { every: '20s', down: '5s' } }],
  ["the leader's crash", { crash: 'c1' }],
])('new leaders keep the hot partition apart through %s', (_, event) => {
  const run = simulate({ ...BASE, members: 4, events: [{ at: '5m', ...event }], duration: '390s' });
  expect(Object.values(run.assignment)).toContainEqual({ t: [0] });
  expect(shifts(run)).toHaveLength(1);
});

test('a static leader that restarts goes on measuring', () => {
  const members = ['a', 'b', 'c'].map((id) => ({ id, instanceId: id }));
  const run = simulate({
    ...BASE,
    members,
    events: [{ at: '5m', rollingRestart: { every: '20s', down: '5s' } }, SHIFT],
  });
  expect(shifts(run)).toHaveLength(2);
});

test('a record takes processing times cost over capacity', () => {
  const scenario = { topics: { t: 1 }, backlog: { t: 1e6 }, processing: '10ms', duration: '103s', cost: { t: 5 } };
  expect(simulate({ ...scenario, members: [{ id: 'a', capacity: 2 }] }).totals.processed).toBeCloseTo(4000, -1);
});

test('traffic that starts later is read', () => {
  const { totals } = simulate({
    topics: { t: 2 },
    members: 1,
    events: [{ at: '1m', produce: { t: 10 } }],
    duration: '2m',
  });
  expect(totals.processed).toBeCloseTo(600, -1);
});

test('a partition that no member can carry is named, and a client without the strategy is told so', () => {
  const run = simulate({ ...BASE, client: 'java', produce: { t: BASE.produce.t.with(0, 150) } });
  expect(codes(run)).toEqual(['strategy-not-in-client', 'hot-partition']);
  expect(run.findings[1].message).toContain("t-0 alone needs 150% of a member's time");
});
