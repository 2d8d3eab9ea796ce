import { describe, expect, test } from 'vitest';
import { monitorOn } from '../../harness/incidents/monitored.ts';
import { loadRecording } from '../../harness/incidents/recording.ts';
import { doctorOn, markOf, STATES } from '../../harness/incidents/verdicts.ts';
import { hasTrait } from '../../src/advice/codes.ts';

// `npm run incidents` records these on a real broker.
const { doctor, monitor } = loadRecording();
/** Its member is back within a poll or two, and keeps up. Only the history shows that it was removed. */
const UNSEEN_BY_POLLS = 'aiokafka-blocked';
const findingOf = (id) => doctorOn(doctor.withHistory, id, true).findings[0];

describe.each(STATES)('the recorded group $id', (state) => {
  test('gets the right verdict with history, and no wrong one without', () => {
    for (const isNamed of [false, true]) {
      expect(markOf(state, doctorOn(doctor.withHistory, state.id, isNamed))).toBe('right');
      expect(markOf(state, doctorOn(doctor.withoutHistory, state.id, isNamed))).not.toBe('wrong');
    }
  });

  test(`makes monitor open ${state.onset === undefined ? 'nothing' : 'each harm once, and leave it open'}`, () => {
    for (const recorded of [monitor.withHistory, monitor.withoutHistory]) {
      const events = monitorOn(recorded, state.id);
      const latest = [...new Map(events.map((each) => [each.incident, each])).values()];
      const [open, closed] = [false, true].map((wanted) =>
        latest.flatMap(({ event, finding }) => ((event === 'closed') === wanted ? finding : [])),
      );
      const codes = open.map(({ code }) => code);
      // A rebalance that the trouble holds up can delay other partitions for a while.
      expect(closed.filter(({ code }) => code !== 'held-up-rebalance')).toEqual([]);
      expect(new Set(codes.map((code) => hasTrait({ code }, 'loses'))).size).toBe(codes.length);
      if (state.onset === undefined) expect(events).toEqual([]);
      else if (recorded === monitor.withHistory) expect(codes).toContain(state.code);
      // Without the members' timeouts, a loop shows only by its symptoms.
      else if (state.id !== UNSEEN_BY_POLLS) expect(codes.length).toBeGreaterThan(0);
    }
  });
});

test("a slow loop's fix has numbers without any settings, for the members' client alone", () => {
  expect(findingOf('slow-record-java')).toMatchObject({
    message: expect.stringContaining('max.poll.interval.ms (5m)'),
    fix: expect.not.stringMatching(/KafkaJS|Confluent/),
    set: { 'max.poll.interval.ms': expect.toSatisfy((ms) => ms >= 2 * 315_000 * 0.95 && ms < 800_000) },
  });
  expect(findingOf('slow-record-kafkajs').fix).toMatch(/^Set partitionAssigners/);
});

test("a failing record's partition and offset are named, but the command that skips it needs a log", () => {
  const { topic, partition, offset, fix } = findingOf('failing-record-two-members');
  // It was written 70 s into a flow of two records a second.
  expect([topic, partition, offset]).toEqual([
    'failing-record-two-members',
    0,
    expect.toSatisfy((at) => Math.abs(at - 140) < 4),
  ]);
  expect(fix).toContain('give doctor that log');
  expect(fix).not.toContain('--reset-offsets');
});

test.each([
  ['aiokafka-blocked', /session_timeout_ms/, /max_poll_interval_ms/],
  ['sarama-hung', /handler hangs/, /Most likely/],
  ['spring-bad-record', /cannot be deserialized/, /handler hangs/],
  ['connect-failed', /restart\?includeTasks=true&onlyFailed=true/, /Nothing needs/],
])('the cause and the fix for %s fit its framework', (id, wanted, unwanted) => {
  const { message, fix } = findingOf(id);
  expect(`${message} ${fix}`).toMatch(wanted);
  expect(`${message} ${fix}`).not.toMatch(unwanted);
});

test('lost records are counted, and are no throughput', () => {
  const { window, findings } = doctorOn(doctor.withHistory, 'overtaken-java', true);
  // For 690 s it got 20 records a second and handled 5. What is neither handled nor waiting is lost.
  const lost = Number(findings[0].message.match(/[\d,]+/)[0].replace(',', ''));
  expect(Math.abs(lost + window.lag - 690 * 15)).toBeLessThan(700);
  expect(window.out).toBeLessThan(7);
});

test('an open transaction is told with its producer, and a new-protocol member by its client id', () => {
  expect(findingOf('open-transaction').message).toContain('open-transaction-writer');
  expect(doctorOn(doctor.withHistory, 'paused-new-protocol', true).window.members).toMatchObject([
    { clientId: 'a', host: '127.0.0.1' },
  ]);
});
