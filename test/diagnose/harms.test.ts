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
    ['app-store-repartition', []],
    ['orders', ['error records-lost']],
  ])('where %s is cut ahead of the commit are %j', async (topic, alarms) => {
    const alter = (sample) => ({ ...sample, start: sample.end });
    const { findings } = await watched(played({ topic, commits: { everySeconds: 30 } }), ONSET, ONSET + 100, {
      alter,
      intervalSeconds: 1,
    });
    expect(alarmsOf({ findings })).toEqual(alarms);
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
  function stuck(progressOf) {
    const group = played({});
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

test.each([
  ['the record at the committed offset', 't-0', 30_000, true],
  ['a later record', 't-0', 30_005, false],
  ["another partition's record", 't-1', 30_000, false],
])('with a log that names %s, the command that skips it is given or not', async (_, partition, offset, isGiven) => {
  const reader = new InputReader(new GroupSelection(['g']));
  const file = reader.open('app.log');
  for (const second of [10, 20, 30])
    file.push(
      `2026-01-05T00:50:${second}.000Z ERROR [Consumer clientId=app, groupId=g] org.apache.kafka.common.errors.RecordDeserializationException: Error deserializing key/value for partition ${partition} at offset ${offset}. If needed, please seek past the record to continue consumption.\n`,
    );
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
