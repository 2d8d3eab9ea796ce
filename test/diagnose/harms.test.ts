import { describe, expect, test } from 'vitest';
import { play } from '../../harness/workloads/play.ts';
import { doctorAt, monitorOver } from '../../harness/workloads/watch.ts';
import { GroupSelection } from '../../src/sources/group-selection.ts';
import { InputReader } from '../../src/sources/input-reader.ts';
import { alarmsOf, at, DAY, HOUR, MINUTE, STEADY, withCommitMovedBy } from '../support/workloads.ts';

const ONSET = 50 * MINUTE + 1;
const END = 2 * HOUR;
const played = (workload, seconds = END) => play({ ...STEADY, ...workload }, seconds);
const stop = at(ONSET, ({ setRunning }) => setRunning(0, false));
const findingOf = ({ findings }, wanted) => findings.find(({ code }) => code === wanted);
const opened = (events) => events.flatMap(({ event, finding }) => (event === 'opened' ? finding.code : []));

/** What monitor shows at the end. */
async function watched(group, from, to, options) {
  let last;
  const onPoll = (_, diagnosis) => {
    last = diagnosis;
  };
  return { events: await monitorOver(group, from, to, { ...options, onPoll }), ...last };
}

describe('lost records', () => {
  const retentionMs = 600_000;

  test('and --max-lag are reported for a group that nobody has run for a day', async () => {
    const group = played({ script: stop }, ONSET + DAY + HOUR);
    expect(alarmsOf(await doctorAt(group, ONSET + DAY, { retentionMs }))).toContain('error records-lost');
    expect(alarmsOf(await doctorAt(group, ONSET + DAY, {}, { maxLagMs: 60_000 }))).toContain('error lag-too-old');
  });

  test('ahead of a slow member are seen by a monitor without the history', async () => {
    const { status, events } = await watched(played({ speed: 4 }), 1, END, { retentionMs, hasHistory: false });
    expect([status, events.at(-1).finding.severity]).toEqual(['falling-behind', 'error']);
    expect(events.map(({ finding }) => finding.code)).toContain('records-lost');
  });

  test.each([
    ['g-store-repartition', []],
    ['orders-repartition', ['error records-lost']],
    ['orders', ['error records-lost']],
  ])('where %s is cut ahead of the commit are %j', async (topic, alarms) => {
    const alter = (sample) => ({ ...sample, start: sample.end });
    const { findings } = await watched(played({ topic, commits: { everySeconds: 30 } }), ONSET, ONSET + 100, {
      alter,
      intervalSeconds: 1,
    });
    expect(alarmsOf({ findings })).toEqual(alarms);
  });

  test('are a warning from an hour after the last deletion, and keep a dead service from being called abandoned', async () => {
    const group = played({ script: stop, traffic: (second) => (second < ONSET + 300 ? 10 : 0) }, 4 * HOUR);
    expect(await watched(group, 1, 4 * HOUR, { retentionMs })).toSatisfy(
      ({ findings }) =>
        String(alarmsOf({ findings })) === 'warning records-lost' && !findingOf({ findings }, 'abandoned-group'),
    );
  });

  test('by two offset resets are both counted', async () => {
    const reset = [60, 120].reduce(
      (group, after) => withCommitMovedBy(group, ONSET + after, 500),
      played({ script: stop }),
    );
    expect(findingOf(await doctorAt(reset, ONSET + 200), 'records-lost').message).toMatch(/^1,000 records/);
  });

  test('before a watch without the history are said not to have been seen', async () => {
    const diagnosis = await watched(played({}), ONSET, ONSET + MINUTE, { hasHistory: false });
    expect(findingOf(diagnosis, 'missing-evidence').fix).toContain('lost records were not seen');
  });
});

test('a group with members and traffic that has never committed is a warning', async () => {
  const group = played({ commits: { everySeconds: Infinity } });
  expect(await doctorAt(group, MINUTE)).toSatisfy((each) => each.status === 'unknown' && alarmsOf(each).length === 0);
  expect(alarmsOf(await doctorAt(group, ONSET))).toEqual(['warning lag-unknown']);
  expect(opened(await monitorOver(group, 1, ONSET, { hasHistory: false }))).toEqual(['lag-unknown']);
  const killed = played({
    commits: { everySeconds: Infinity },
    script: at(ONSET, ({ setRunning }) => setRunning(0, false, true)),
  });
  expect(alarmsOf(await doctorAt(killed, ONSET + 100))).toContain('warning lag-unknown');
});

test('a long hang that has ended does not make the next one usual', async () => {
  const script = (second, { hung }) =>
    (second > HOUR && second < 2.5 * HOUR) || second > 3 * HOUR ? hung.add(0) : hung.clear();
  const group = played({ script }, 4 * HOUR);
  expect(alarmsOf(await doctorAt(group, 3.5 * HOUR))).toEqual(['error stalled']);
  expect(opened(await monitorOver(group, 1, 3 * HOUR + 90))).toEqual(['stalled', 'stalled']);
});

test('nor does it pass for the pause of a job, once the service has died', async () => {
  const script = (second, { hung, setRunning }) => {
    if (second > 60 && second < 480) hung.add(0);
    else hung.clear();
    setRunning(0, second < 700);
  };
  expect(alarmsOf(await doctorAt(played({ script }), 900))).toEqual(['error no-members']);
});

test('a hang is an error within 90 s in a group that has never caught up', async () => {
  const script = (second, { hung, setRunning }) => (second < 200 ? setRunning(0, second > 100) : hung.add(0));
  const group = played({ traffic: (second) => (second === 1 ? 1e6 : 10), script });
  expect(alarmsOf(await doctorAt(group, 285))).toEqual(['error stalled']);
  expect((await monitorOver(group, 1, 291)).at(-1).finding).toMatchObject({ code: 'stalled', severity: 'error' });
});

test('a hang in a young group stays an error when its member is removed', async () => {
  const script = (second, { hung, setRunning }) =>
    second === 100 ? hung.add(0) : second === 400 && setRunning(0, false, true);
  const group = played({ topic: 't-retry', script });
  expect(new Set((await monitorOver(group, 1, 900)).map(({ finding }) => finding.severity))).toEqual(
    new Set(['error']),
  );
  expect((await doctorAt(group, 450)).findings[0].severity).toBe('error');
});

test('a hang is not ok where the records cannot be dated', async () => {
  const group = played({ script: at(ONSET, ({ hung }) => hung.add(0)) });
  expect((await doctorAt(group, ONSET + 200, { skewMs: -1000 * HOUR })).status).toBe('unknown');
});

test("a dead service's incident stays open while its partition has no leader", async () => {
  const alter = (sample, second) =>
    second > END && second < END + 300
      ? { ...sample, end: undefined, fault: { leaderless: true, why: 'no leader' } }
      : sample;
  const events = await monitorOver(played({ script: stop }, END + 600), 1, END + 600, { alter });
  expect(events.flatMap(({ event, finding }) => (finding.code === 'no-members' ? event : []))).toEqual(['opened']);
});

test('a checkpoint that is 25 s late is no error, though the user has named the group', async () => {
  const group = played({
    commits: { checkpointSeconds: 5, laterBy: () => 1 },
    script: at(ONSET, ({ hung }) => hung.add(0)),
  });
  expect(alarmsOf(await doctorAt(group, ONSET + 35, {}, { named: ['g'] }))).toEqual([]);
});

test('a commit that goes back is offset-rewound, with the number of records', async () => {
  const diagnosis = await doctorAt(withCommitMovedBy(played({}), ONSET, -200), ONSET + MINUTE);
  expect(alarmsOf(diagnosis)).toEqual(['warning offset-rewound']);
  expect(findingOf(diagnosis, 'offset-rewound')).toMatchObject({
    offset: 30_000,
    message: expect.stringContaining('200 records'),
  });
});

test('a backlog that neither grows nor shrinks is steady-lag, and no error', async () => {
  const traffic = (second) => (second < ONSET ? 10 : second === ONSET ? 60_000 : 100);
  expect(alarmsOf(await doctorAt(played({ traffic }), ONSET + 40 * MINUTE))).toEqual(['warning steady-lag']);
});

test('an hourly sink that falls behind is one warning, though an hour has too few commits for a trend', async () => {
  const group = played({ commits: { everySeconds: HOUR }, traffic: (second) => (second < 6 * HOUR ? 10 : 200) }, DAY);
  expect(
    (await monitorOver(group, 1, DAY, { intervalSeconds: 30 })).flatMap(({ event, second }) =>
      second > 6 * HOUR && event !== 'changed' ? event : [],
    ),
  ).toEqual(['opened']);
});

test.each([true, false])(
  'timestamps that are five days old do not count against the commits (traffic: %s)',
  async (flows) => {
    // Its producer writes every 20 s, so that the two polls of a doctor can lie between two writes.
    const group = played({ commits: { everySeconds: 30 }, traffic: (second) => (flows ? 10 : second % 20 ? 0 : 200) });
    const cluster = { skewMs: 5000 * DAY };
    for (const { status, window } of [
      await doctorAt(group, ONSET + 25, cluster),
      await watched(group, ONSET, ONSET + 85, cluster),
    ])
      expect([status, window.lagMs]).toEqual(['ok', expect.toSatisfy((ms) => ms <= 35_000)]);
  },
);

describe('a commit that stays while its metadata changes', () => {
  function stuck(progressOf, workload = {}) {
    const group = played(workload);
    for (const commit of group.history.filter(({ offset }) => offset > 30_000))
      Object.assign(commit, {
        offset: 30_000,
        metadata: { checksum: commit.offset, progress: progressOf(commit.offset) },
      });
    return group;
  }

  test('gives the true lag and the stuck offsets, if the metadata is that of `processing`', async () => {
    const diagnosis = await doctorAt(
      stuck((end) => ({ offset: 30_000, end, unfinished: [30_000, 30_007] })),
      ONSET + HOUR / 2,
    );
    expect(alarmsOf(diagnosis)).toEqual(['warning stuck-key']);
    expect(diagnosis.findings[0].message).toContain('offsets 30000, 30007');
    expect(diagnosis.window.lag).toBeLessThan(60);
  });

  test('is no graver on a topic that has gone quiet, where the member has nothing more to commit', async () => {
    const group = stuck((end) => ({ offset: 30_000, end, unfinished: [30_000] }), {
      traffic: (second) => (second < ONSET + 60 ? 10 : 0),
    });
    expect(alarmsOf(await doctorAt(group, ONSET + HOUR / 2))).toEqual(['warning stuck-key']);
  });

  test('is records-lost once retention deletes the stuck records', async () => {
    const group = stuck((end) => ({ offset: 30_000, end, unfinished: [30_000, 30_007] }));
    const diagnosis = await watched(group, 1, ONSET + HOUR / 2, { retentionMs: 600_000 });
    expect(findingOf(diagnosis, 'records-lost').message).toMatch(/^2 records/);
  });

  test("is no hang, if the metadata is another program's", async () => {
    expect(
      alarmsOf(
        await doctorAt(
          stuck(() => undefined),
          ONSET + HOUR / 2,
        ),
      ),
    ).toEqual(['warning stuck-key']);
  });
});

describe('an open transaction', () => {
  /** The group has read all that was written before `ONSET`. */
  async function heldBack(seconds, transaction, workload = { script: at(ONSET, ({ hung }) => hung.add(0)) }) {
    const alter = (sample) => ({ ...sample, lastStable: sample.commit });
    const cluster = { alter, transaction: { producerId: '7', transactionalId: 'writer', ...transaction } };
    return alarmsOf(await doctorAt(played(workload), ONSET + seconds, cluster));
  }

  test("is an error once it has outlasted the group's habit", async () => {
    expect([await heldBack(50), await heldBack(100)]).toEqual([[], ['error open-transaction']]);
  });

  test("is nothing within its producer's habit", async () => {
    expect(await heldBack(9 * MINUTE, {}, { commits: { everySeconds: 10 * MINUTE } })).toEqual([]);
  });

  test("is no error while it is its producer's first and within its timeout", async () => {
    const first = { isFirst: true, timeoutMs: 900_000 };
    expect(await heldBack(10 * MINUTE, { ...first, isAlone: true })).toEqual([]);
    // Finished records of other producers wait behind it.
    expect(await heldBack(10 * MINUTE, first)).toEqual(['warning open-transaction']);
    expect(await heldBack(16 * MINUTE, { ...first, isAlone: true })).toEqual(['error open-transaction']);
  });
});

test('a KafkaJS member in one huge fetch is told to set autoCommitInterval', async () => {
  const group = played({
    client: 'kafkajs',
    commits: { batch: 1e6 },
    traffic: (second) => (second === ONSET ? 1e5 : 10),
  });
  const diagnosis = await doctorAt(group, ONSET + 5 * MINUTE);
  expect(alarmsOf(diagnosis)).toEqual(['warning stalled']);
  expect(diagnosis.findings[0].fix).toMatch(/^Set autoCommitInterval/);
});

const undecodable = (place) =>
  `2026-01-05T00:50:10.000Z ERROR [Consumer clientId=app, groupId=g] org.apache.kafka.common.errors.RecordDeserializationException: Error deserializing key/value for partition ${place}. If needed, please seek past the record to continue consumption.`;
const thrownIn = (handler) =>
  JSON.stringify({
    timestamp: '2026-01-05T00:50:10.000Z',
    logger: 'kafkajs',
    message: `[Runner] Error when calling ${handler}`,
    topic: 't',
    partition: 0,
    offset: '30000',
  });

test.each([
  ['the record at the committed offset', true, undecodable('t-0 at offset 30000'), 3],
  ['a later record', false, undecodable('t-0 at offset 30005'), 3],
  ["another partition's record", false, undecodable('t-1 at offset 30000'), 3],
  ['that record in eachMessage', true, thrownIn('eachMessage'), 3],
  ['that record only once', false, thrownIn('eachMessage'), 1],
  ['the batch that begins with it', false, thrownIn('eachBatch'), 3],
])('with a log that names %s, the command that skips a record is given: %s', async (_, isGiven, line, times) => {
  const reader = new InputReader(new GroupSelection(['g']));
  const file = reader.open('app.log');
  file.push(`${line}\n`.repeat(times));
  file.end();
  const { findings } = await doctorAt(
    played({ script: at(ONSET, ({ hung }) => hung.add(0)) }),
    ONSET + 200,
    {},
    reader.finish(),
  );
  expect(findings.some(({ fix }) => fix.includes('--topic t:0 --reset-offsets --to-offset 30001'))).toBe(isGiven);
  expect(findings.filter(({ fix }) => fix.includes('--reset-offsets')).length).toBe(Number(isGiven));
});
