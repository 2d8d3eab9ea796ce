import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { defineAssignor } from '../../src/index.ts';
import { simulate } from '../../src/simulator.ts';
import { cli, cliJson } from '../support/cli.ts';

const base = { topics: { t: 6 }, members: 3, produce: { t: 60 }, processing: '5ms', duration: '3m' };
const causes = ({ rebalances }) => rebalances.slice(1).map(({ cause }) => cause);
const codes = ({ findings }) => findings.map(({ code }) => code);

test.each(readdirSync('examples/scenarios'))('%s prints its transcript', async (name) => {
  const { stdout } = await cli(['simulate', `examples/scenarios/${name}`]);
  await expect(stdout).toMatchFileSnapshot(`../fixtures/transcripts/simulate-${name.replace('.yaml', '.txt')}`);
});

test('a crash is noticed after the session, and a leave at once', () => {
  const [crash, leave] = ['crash', 'leave'].map((kind) => simulate({ ...base, events: [{ at: '1m', [kind]: 'c2' }] }));
  expect(crash.rebalances[1].startMs / 1000).toBeCloseTo(103, -1);
  expect(crash.totals.pausedPartitionMs / 1000).toBeGreaterThan(2 * 42);
  expect([leave.rebalances[1].startMs, leave.totals.duplicates]).toEqual([60_000, 0]);
});

test('a pause shorter than the session causes no rebalance', () => {
  const run = simulate({ ...base, events: [{ at: '1m', pause: 'c2', for: '20s' }] });
  expect(causes(run)).toEqual([]);
  expect(run.totals.pausedPartitionMs / 1000).toBeCloseTo(2 * 20, 0);
});

test('a member rejoins only at its next poll, and under cooperative-sticky the others read on meanwhile', () => {
  const members = [{ id: 'slow', processing: '80ms' }, 'c2', 'c3', 'c4'];
  const scenario = { ...base, topics: { t: 20 }, members, backlog: { t: 10_000 }, events: [{ at: '10s', join: 'c5' }] };
  const [eager, cooperative] = ['sticky', 'cooperative-sticky'].map((strategy) => simulate(scenario, { strategy }));
  expect(eager.rebalances[1].endMs / 1000).toBeCloseTo(6 + 40, 0);
  expect(causes(cooperative)).toEqual(['member-joined', 'cooperative-follow-up']);
  expect(cooperative.totals.pausedPartitionMs).toBeLessThan(eager.totals.pausedPartitionMs);
});

test('a list that names an eager strategy first rebalances eagerly, with that one', () => {
  const config = { 'partition.assignment.strategy': 'roundrobin,cooperative-sticky' };
  const run = simulate({ ...base, config, events: [{ at: '1m', join: 'c4' }] });
  expect([run.strategy, causes(run)]).toEqual(['roundrobin', ['member-joined']]);
});

test('a static member that stays away past its session is dropped', () => {
  const members = ['a', 'b'].map((id) => ({ id, instanceId: id }));
  const run = simulate({
    ...base,
    members,
    duration: '6m',
    events: [{ at: '1m', rollingRestart: { every: '2m', down: '1m' } }],
  });
  expect(causes(run)).toEqual(['session-timeout', 'member-joined', 'session-timeout', 'member-joined']);
  expect(codes(run)).toContain('session-too-short');
});

test('new partitions lose records with latest and none with earliest', () => {
  const run = (reset) =>
    simulate({
      ...base,
      duration: '6m',
      config: { 'auto.offset.reset': reset },
      events: [{ at: '1m', partitions: { t: 8 } }],
    });
  expect(run('latest').totals.lost / 1000).toBeCloseTo(((60 / 4) * 243) / 1000, 1);
  expect(run('earliest').totals.lost).toBe(0);
});

test('librdkafka polls record by record, so only one slow record throws it out', () => {
  const slow = { ...base, client: 'librdkafka', backlog: { t: 6000 }, duration: '20m' };
  expect(causes(simulate({ ...slow, processing: '1s' }))).toEqual([]);
  expect(causes(simulate({ ...slow, processing: '6m' }))).toContain('poll-timeout');
});

test("KafkaJS's own assigner leaves a topic unread that its leader lacks", () => {
  const members = [{ id: 'a', topics: ['t'] }, 'b'];
  const run = simulate({ topics: { t: 2, u: 2 }, client: 'kafkajs', members, duration: '1m' });
  expect(run.assignment).toEqual({ a: { t: [0] }, b: { t: [1] } });
});

test('a custom assignor runs', () => {
  const strategy = defineAssignor({ name: 'first', assign: () => ({ c1: { t: [0, 1, 2, 3, 4, 5] } }) });
  expect(simulate(base, { strategy }).assignment).toMatchObject({ c2: {}, c3: {} });
});

test('the advice for a loop ends the loop', async () => {
  const file = 'examples/scenarios/slow-batch.yaml';
  const [{ code, set }] = (await cliJson(['simulate', file])).findings;
  const fixed = await cliJson([
    'simulate',
    file,
    ...Object.entries(set).flatMap((entry) => ['--set', entry.join('=')]),
  ]);
  expect([code, causes(fixed), fixed.totals.duplicates]).toEqual(['slow-batch-loop', [], 0]);
});

test('--strategy all runs side by side', async () => {
  const { runs } = await cliJson(['simulate', 'examples/scenarios/uneven-load.yaml', '--strategy', 'all']);
  const peak = Object.fromEntries(runs.map(({ strategy, totals }) => [strategy, totals.peakLag]));
  expect(Object.keys(peak)).toEqual(['range', 'roundrobin', 'sticky', 'cooperative-sticky', 'random']);
  expect(peak.range).toBeGreaterThan(5 * peak.sticky);
});

describe('a scenario is refused', () => {
  test.each([
    [{ config: { 'heartbeat.interval.ms': 45_000 } }, 'heartbeat.interval.ms is 45,000'],
    [{ config: { 'session.timeout.ms': 5000 } }, 'group.min.session.timeout.ms'],
    [{ config: { 'max.poll.records': 0 } }, 'max.poll.records must be'],
    [{ config: { 'sesion.timeout.ms': 1 } }, 'Did you mean "session.timeout.ms"?'],
    [{ config: { 'group.protocol': 'consumer', 'session.timeout.ms': 10_000 } }, 'session.timeout.ms cannot be set'],
    [{ config: { 'group.instance.id': 'pod' } }, 'two members have the group.instance.id'],
    [{ client: 'kafkajs', members: [{ id: 'a', instanceId: 'a' }] }, 'KafkaJS has no static membership'],
    [{ members: ['a', { id: 'b', client: 'kafkajs' }] }, 'no strategy that all other members list'],
    [{ processing: 20 }, 'a time with its unit'],
    [{ events: [{ at: '1m', crash: 'c9' }] }, 'names "c9", which is not running'],
    [{ events: [{ at: '1m', join: 'c1' }] }, 'already running'],
    [{ events: [{ at: '1m', partitions: { t: 2 } }] }, 'can only add'],
    [{ events: [{ at: '5m', leave: 'c1' }] }, 'after the duration'],
    [{ produce: { t: [1, 2] } }, '2 numbers for 6 partitions'],
    [{ members: 5000, duration: '6d' }, 'past the limit'],
    [{ produce: { t: 1e9 }, processing: 0, duration: '1d' }, 'past the limit'],
  ])('%j', (change, message) => {
    expect(() => simulate({ ...base, ...change })).toThrow(message);
  });
});
