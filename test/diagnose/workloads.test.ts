import { describe, expect, test } from 'vitest';
import { play, START_MS } from '../../harness/workloads/play.ts';
import { doctorAt, monitorOver } from '../../harness/workloads/watch.ts';
import { seededRandom } from '../../src/algorithms/seeded-random.ts';
import { alarmsOf, at, everyRecord, HOUR, MINUTE, STEADY } from '../support/workloads.ts';

const [JUDGED_FROM, ONSET, END] = [4 * HOUR, 6 * HOUR + 7, 8 * HOUR];
const random = seededRandom(1);
const between = (least, most) => least + Math.floor(random() * (most - least + 1));
const errorsIn = ({ findings }) => findings.flatMap(({ severity, code }) => (severity === 'error' ? code : []));
const hang = at(ONSET, ({ hung }) => hung.add(0));

/** 30 records within a minute, about every 45 minutes. */
function failures() {
  let next = 600;
  return (second) => {
    if (second >= next + MINUTE) next += between(30, 60) * MINUTE;
    return second >= next ? 0.5 : 0;
  };
}

const HEALTHY = {
  'auto-commit': {},
  'batches of 2 to 8 s': {
    speed: 11,
    commits: { batch: 500 },
    traffic: (second) => (second % 8 === 0 ? between(22, 88) : 0),
  },
  'a record every few minutes': { traffic: everyRecord(3 * MINUTE, random) },
  'a retry topic that is always 10 minutes behind': { delaySeconds: 10 * MINUTE },
  'a checkpoint every minute, without members': {
    commits: { checkpointSeconds: MINUTE, laterBy: () => between(1, 10) },
  },
  'a sink that commits once an hour': { commits: { everySeconds: HOUR } },
  'a sink that commits each 1,000 records': {
    partitions: 2,
    traffic: (_, partition) => [20, 0.4][partition],
    commits: { eachRecords: 1000 },
  },
  'a job that runs for 10 minutes each hour': {
    script: (second, { setRunning }) => setRunning(0, second % HOUR < 10 * MINUTE),
  },
  'a retry topic with 30 failures about every 45 minutes': { delaySeconds: 10 * MINUTE, traffic: failures() },
  'an import of 200 records a second for 5 minutes': {
    traffic: (second) => (second > ONSET && second <= ONSET + 300 ? 200 : 10),
  },
};

describe.each(Object.entries(HEALTHY))('%s', (_, workload) => {
  const played = play({ ...STEADY, ...workload }, END);

  test.each([true, false])('opens no error in monitor (history: %s)', async (hasHistory) => {
    const events = await monitorOver(played, 1, END, { hasHistory });
    expect(
      events.filter(
        ({ second, event, finding }) => second > JUDGED_FROM && event !== 'closed' && finding.severity === 'error',
      ),
    ).toEqual([]);
  });

  test('is no error to a doctor that starts cold at any time, and is mostly ok', async () => {
    const statuses = [];
    for (let second = JUDGED_FROM; second < END; second += 311) {
      const diagnosis = await doctorAt(played, second);
      expect(errorsIn(diagnosis), `${second}`).toEqual([]);
      statuses.push(diagnosis.status);
    }
    expect(statuses.filter((status) => status === 'ok').length, statuses.join()).toBeGreaterThan(0.9 * statuses.length);
  });
});

const overload = (second) => (second > ONSET ? 150 : 10);
const redeploy =
  (atSecond) =>
  (second, { setRunning }) =>
    setRunning(0, second < atSecond || second >= atSecond + 20);

/** The code that it ends with, and the seconds within which it must be a warning and an error. */
const TROUBLED = {
  'a hang on a busy topic': ['stalled', 90, 90, { script: hang }],
  'a hang on a quiet topic': [
    'stalled',
    90,
    90,
    { script: hang, traffic: (second) => Number(second % 200 === ONSET % 200) },
  ],
  'a hang soon after two pauses of 8 minutes': [
    'stalled',
    90,
    90,
    {
      script(second, { hung }) {
        const before = (ONSET - second) / MINUTE;
        if (before <= 0 || (before > 4 && before <= 12) || (before > 16 && before <= 24)) hung.add(0);
        else hung.delete(0);
      },
    },
  ],
  'a service that stays dead for two days': [
    'no-members',
    90,
    90,
    { script: at(ONSET, ({ setRunning }) => setRunning(0, false)) },
    ONSET + 48 * HOUR,
  ],
  'an hourly sink that stops': [
    'stalled',
    2.1 * HOUR,
    2.1 * HOUR,
    { commits: { everySeconds: HOUR }, script: hang },
    11 * HOUR,
  ],
  'one stuck partition beside three with a backlog': [
    'stalled',
    3 * MINUTE,
    21 * MINUTE,
    {
      partitions: 4,
      traffic: (second, partition) => 2.5 + (second === ONSET && partition > 0 ? 36_000 : 0),
      script: at(ONSET, ({ stuckPartitions }) => stuckPartitions.add(0)),
    },
  ],
  'one stuck partition beside three that keep up': [
    'stalled',
    3 * MINUTE,
    7 * MINUTE,
    { partitions: 4, script: at(ONSET, ({ stuckPartitions }) => stuckPartitions.add(0)) },
  ],
  'more traffic, and a deploy': [
    'falling-behind',
    3 * MINUTE,
    10 * MINUTE,
    { traffic: overload, script: redeploy(ONSET + 12 * MINUTE) },
  ],
  'more traffic, and a commit after each whole fetch': [
    'falling-behind',
    3 * MINUTE,
    12 * MINUTE,
    { client: 'kafkajs', traffic: overload, commits: { batch: 10_000 } },
  ],
};

describe.each(Object.entries(TROUBLED))('%s', (_, [code, warningWithin, errorWithin, workload, end = END]) => {
  const played = play({ ...STEADY, ...workload }, end);

  test.each([true, false])(
    'is one incident in monitor, which stays open and keeps its start (history: %s)',
    async (hasHistory) => {
      const starts = new Set();
      const all = await monitorOver(played, 1, end, {
        hasHistory,
        onPoll: (second, { findings }) => second > ONSET + warningWithin && starts.add(findings[0]?.from),
      });
      const events = all.filter(({ second }) => second > ONSET);
      const told = events
        .map(({ second, event, finding }) => `${second - ONSET} ${event} ${finding.severity} ${finding.code}`)
        .join('\n');
      const { incident } = events.at(-1);
      const own = events.filter((each) => each.incident === incident);
      expect(events.filter(({ event }) => event === 'opened').length, told).toBe(1);
      expect(own.at(-1), told).toMatchObject({
        event: expect.not.stringMatching('closed'),
        finding: { code, severity: 'error' },
      });
      expect(own[0].second - ONSET, told).toBeLessThanOrEqual(warningWithin);
      expect(own.find(({ finding }) => finding.severity === 'error').second - ONSET, told).toBeLessThanOrEqual(
        errorWithin,
      );
      expect([...starts]).toEqual([
        expect.toSatisfy((start) => Math.abs(Date.parse(start) - START_MS - 1000 * ONSET) < 30_000),
      ]);
    },
  );

  test('is one error to a doctor that starts cold', async () => {
    for (let after = errorWithin; ONSET + after < end; after = Math.ceil(1.3 * after))
      expect(errorsIn(await doctorAt(played, Math.ceil(ONSET + after))), `after ${after} s`).toEqual([code]);
  });
});

test('a hang that passes the limit is one incident, an error with its cause', async () => {
  const played = play(
    { ...STEADY, script: (second, { hung }) => second === ONSET && hung.add(0) },
    ONSET + 10 * MINUTE,
  );
  const events = await monitorOver(played, ONSET - MINUTE, ONSET + 10 * MINUTE, { maxLagMs: 120_000 });
  expect(events).toMatchObject([
    {
      event: 'opened',
      finding: { code: 'stalled', severity: 'error', message: expect.stringContaining('limit of 2m') },
    },
  ]);
});

describe.each([true, false])('a job with a schedule (history: %s)', (hasHistory) => {
  const input = { maxLagMs: 60_000, policyOf: () => ({ runsEveryMs: 4000 * HOUR }) };
  const script = (second, { setRunning }) => setRunning(0, second < 9 * HOUR && second % (4 * HOUR) < 30 * MINUTE);
  const played = play({ ...STEADY, script }, 15 * HOUR);

  test.each([0.5, 3.9, 4.1, 6, 8.05, 12.5])('raises no alarm after %d hours', async (hours) => {
    expect(alarmsOf(await doctorAt(played, hours * HOUR, { hasHistory }, input))).toEqual([]);
  });

  test('is ok between its runs if one was seen, and an alarm once it has missed one', async () => {
    expect((await doctorAt(played, 6 * HOUR, { hasHistory }, input)).status).toBe(hasHistory ? 'ok' : 'empty');
    expect(alarmsOf(await doctorAt(played, 14 * HOUR, { hasHistory }, input))).toEqual([
      `${hasHistory ? 'error' : 'warning'} no-members`,
    ]);
  });
});
