import { expect, test } from 'vitest';
import { simulate } from '../../src/simulator.ts';
import { dice, seeds } from '../support/random-group.ts';

test('a crash has the same peak in a short run and a long one, and the series keeps it', () => {
  const crash = {
    topics: { t: 6 },
    members: 3,
    produce: { t: 60 },
    processing: '5ms',
    events: [{ at: '1m', crash: 'c2' }],
  };
  const [short, long] = ['4m', '6h'].map((duration) => simulate({ ...crash, duration }));
  expect([long.totals.peakLag, Math.max(...long.lag.total)]).toEqual([short.totals.peakLag, short.totals.peakLag]);
  // A third of the traffic, for a session and up to a commit interval and a heartbeat.
  expect(long.totals.peakLag).toBeGreaterThan(20 * 42);
  expect(long.totals.peakLag).toBeLessThan(20 * 54);
  expect(Math.max(...long.lag.perMember.c2)).toBeGreaterThan(20 * 42);
});

test('the peak is the most records that wait at the end of any shorter run', () => {
  const STEP_MS = 25;
  for (const seed of seeds(8)) {
    const { pick, below } = dice(seed);
    const scenario = {
      client: pick(['java', 'librdkafka', 'kafkajs']),
      topics: { a: 1 + below(5), b: 2 },
      members: 1 + below(3),
      produce: { a: 10 + below(30), b: [7, 1] },
      processing: pick([0, '10ms', '40ms']),
      config: { 'group.initial.rebalance.delay.ms': 0, 'enable.auto.commit': false },
      events: [
        { at: '2s', pause: 'c1', for: `${below(3000)}ms` },
        { at: '6s', join: 'late' },
      ],
      duration: '12s',
    };
    const waiting = seeds(12_000 / STEP_MS).map(
      (step) => simulate(scenario, { set: { duration: `${step * STEP_MS}ms` } }).totals.waiting,
    );
    // Rounding can hide a record for each member, and a step can miss one for each topic.
    const gap = simulate(scenario).totals.peakLag - Math.max(...waiting);
    expect(Math.abs(gap), `seed ${seed}`).toBeLessThanOrEqual(3);
  }
});

test.each(['java', 'librdkafka', 'kafkajs'])('a quiet group of %s pauses for no time at all', (client) => {
  expect(
    simulate({ client, topics: { t: 12 }, members: 3, produce: { t: 5 }, duration: '1m' }).totals.pausedPartitionMs,
  ).toBe(0);
});
