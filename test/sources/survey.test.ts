import { afterEach, describe, expect, test, vi } from 'vitest';
import { diagnose } from '../../src/diagnose/doctor/doctor.ts';
import { examine, waitOf } from '../../src/diagnose/doctor/examine.ts';
import { NO_FILES } from '../../src/diagnose/doctor/input.ts';
import { matches } from '../../src/diagnose/timeline/description.ts';
import { gapsIn } from '../../src/library/gaps.ts';
import { watchGroups } from '../../src/library/watch-groups.ts';
import { GroupSelection } from '../../src/sources/group-selection.ts';
import { LastCommits } from '../../src/sources/live/history/last-commits.ts';
import { OFFSETS_TOPIC } from '../../src/sources/live/list-groups.ts';
import { Survey } from '../../src/sources/live/survey.ts';
import { MemoryCluster } from '../support/memory-cluster.ts';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const OPTIONS = { sinceMs: HOUR, readsHistory: true };
const WATCH_MS = 1500;
const READER = { a: { t: [0] } };

afterEach(() => vi.restoreAllMocks());

function pass(ms) {
  const now = vi.isMockFunction(Date.now) ? Date.now.getMockImplementation() : Date.now;
  vi.spyOn(Date, 'now').mockImplementation(() => now() + ms);
}

/** A group that has committed every 5 s since 70 minutes ago. `g` and `h` are in different partitions of two. */
function run(cluster, id, { hungMs = 0, members = READER, generation = 1 } = {}) {
  const nowMs = Date.now();
  cluster.rebalance(id, nowMs - 70 * MINUTE, generation, members);
  for (let atMs = nowMs - 69 * MINUTE; atMs <= nowMs - hungMs; atMs += 5000) cluster.commit(id, atMs);
  return cluster;
}

/** Gives `answer` to the fetches of the offsets topic that `isHit` picks by their number, from 1. */
function answerFetches(cluster, isHit, answer) {
  let fetches = 0;
  cluster.intercept = (name, args) =>
    name === 'Fetch' && args[6][0].topicId === OFFSETS_TOPIC && isHit(++fetches) ? answer : undefined;
}
const throttle = (throttleMs) => ({ throttleMs, partitions: [] });

function verdictsOf(input) {
  const { groups, findings } = diagnose({ ...NO_FILES, ...input });
  const verdicts = groups.map(({ group, status, history, findings }) => {
    const minutes = history && Math.round((Date.parse(history.to) - Date.parse(history.from)) / MINUTE);
    return [group, { status, minutes, codes: findings.map(({ code }) => code) }];
  });
  return { ...Object.fromEntries(verdicts), remarks: findings.map(({ message }) => message).join() };
}

async function doctor(cluster, ...named) {
  const groups = {
    newSurvey: (options) => new Survey(cluster, options),
    requireNamed() {},
    poll: (survey) => survey.poll(),
    readFurtherBack: (survey) => survey.readFurtherBack(),
  };
  const watch = { ...OPTIONS, mostMs: WATCH_MS, waitOf: (timeline) => waitOf(examine(timeline, { isNamed: true })) };
  const watched = await watchGroups(groups, new GroupSelection(named), watch);
  return verdictsOf({ ...watched, named });
}

/** Polls twice. The function that it returns polls again after some time. */
async function monitor(cluster, input = {}) {
  const survey = new Survey(cluster, OPTIONS);
  survey.follow(Object.keys(cluster.groups));
  await survey.poll();
  await survey.poll();
  return async (afterMs) => {
    pass(afterMs);
    await survey.poll();
    const verdicts = verdictsOf({ timelines: [...survey.timelines.values()], gaps: gapsIn(survey), ...input });
    return { ...verdicts, timeline: survey.timelines.get('g') };
  };
}

describe('where the latest generation is in a part of the log that was skipped', () => {
  function afterGap(old, members, hungMs) {
    const cluster = new MemoryCluster();
    cluster.topics.u = cluster.topics.t;
    cluster.rebalance('g', Date.now() - 3 * HOUR, 3, old);
    for (let at = 0; at < 800; at++) cluster.commit('other', Date.now() - 2 * HOUR, at, 'x'.repeat(30_000));
    return run(cluster, 'g', { members, hungMs, generation: 5 });
  }

  test('a hung member is found although the assignment has changed', async () => {
    const cluster = afterGap({ a: { t: [0] }, b: { t: [] } }, { a: { t: [] }, b: { t: [0] } }, 4 * MINUTE);
    const { timeline, g } = await (await monitor(cluster))(0);
    expect(g).toMatchObject({ status: 'stalled', minutes: 60 });
    expect(timeline.partitions[0].owner).toMatchObject({ id: 'b', sessionTimeoutMs: 45_000 });
  });

  test('a member does not keep a topic that it has dropped', async () => {
    const { timeline, g } = await (await monitor(afterGap({ a: { t: [0], u: [0] } }, READER, 0)))(0);
    expect([g.status, g.minutes, [...timeline.subscribedTopics]]).toEqual(['ok', 60, ['t']]);
  });
});

test('a classic member with more partitions than the poll shows is no match', () => {
  const holding = (...list) => ({ type: 'classic', members: [{ id: 'a', owned: new Map([['t', list]]) }] });
  expect([matches(holding(0, 1), holding(1, 0)), matches(holding(0, 1), holding(0))]).toEqual([true, false]);
});

describe('a record', () => {
  test("that follows the poll agrees with it, even if the coordinator's clock dates it earlier", async () => {
    const cluster = run(new MemoryCluster(), 'g', { hungMs: 10_000 });
    let fetches = 0;
    cluster.intercept = (name) => void (name === 'Fetch' && ++fetches === 1 && cluster.commit('g', Date.now() - 5000));
    expect(await doctor(cluster, 'g')).toMatchObject({ g: { status: 'ok', minutes: 60 }, remarks: '' });
  });

  test('from before a later poll does not overrule it', async () => {
    const cluster = run(new MemoryCluster(), 'g');
    const poll = await monitor(cluster);
    cluster.rebalance('g', Date.now() + 1000, 2, {});
    cluster.groups.g.members = READER;
    const { timeline, g } = await poll(10_000);
    expect([timeline.members.present.map(({ id }) => id), g.minutes]).toEqual([['a'], null]);
  });
});

describe('doctor', () => {
  test('watches a group without a history, although another has one', async () => {
    const cluster = run(run(new MemoryCluster(2), 'g'), 'h');
    cluster.groups.g.members = { z: { t: [0] } };
    const startedMs = Date.now();
    expect(await doctor(cluster, 'g', 'h')).toMatchObject({ g: { minutes: null }, h: { minutes: 60 } });
    expect(Date.now() - startedMs).toBeGreaterThanOrEqual(WATCH_MS);
  });

  test('reads further back for a group that looks late, and so finds its hourly habit', async () => {
    const cluster = new MemoryCluster();
    const nowMs = Date.now();
    cluster.rebalance('g', nowMs - 13 * HOUR, 1, READER);
    for (let hours = 12; hours >= 0; hours--) cluster.commit('g', nowMs - hours * HOUR - 50 * MINUTE);
    expect((await doctor(cluster, 'g')).g).toMatchObject({ status: 'ok', minutes: 60, codes: [] });
  });

  test('names a group whose history it has dropped, although later polls agree with the records', async () => {
    const cluster = run(new MemoryCluster(), 'g');
    cluster.groups.g.offset++;
    let polls = 0;
    cluster.intercept = (name) => void (name === 'DescribeGroups' && ++polls === 2 && cluster.commit('g', Date.now()));
    expect((await doctor(cluster, 'g')).remarks).toContain('The history of "g" is not used');
  });
});

describe('the history of a hung group is kept', () => {
  const hung = (partitions) => run(new MemoryCluster(partitions), 'g', { hungMs: 4 * MINUTE });
  const STALLED = { status: 'stalled', minutes: 60 };

  test('when the second read for another group is throttled', async () => {
    const cluster = run(hung(2), 'h');
    cluster.groups.h.members = { z: { t: [0] } };
    answerFetches(cluster, (number) => number > 1, throttle(2500));
    expect((await doctor(cluster, 'g', 'h')).g).toMatchObject(STALLED);
  });

  test('when the first read fails', async () => {
    const cluster = hung();
    const notLeader = { throttleMs: 0, partitions: [{ topic: OFFSETS_TOPIC, partition: 0, errorCode: 6 }] };
    answerFetches(cluster, (number) => number === 1, notLeader);
    expect(await doctor(cluster, 'g')).toMatchObject({ g: STALLED, remarks: '' });
  });

  test('when later polls are throttled, for a minute', async () => {
    const cluster = hung();
    const poll = await monitor(cluster);
    answerFetches(cluster, () => true, throttle(2500));
    expect((await poll(45_000)).g).toMatchObject(STALLED);
    expect(await poll(30_000)).toMatchObject({ g: { minutes: null }, remarks: expect.stringContaining('quota') });
  });

  test('when a short throttle comes before more records than one fetch holds', async () => {
    const cluster = hung(50);
    for (let at = 0; at < 200; at++) cluster.commit(`other-${at}`, Date.now());
    const poll = await monitor(cluster);
    for (let at = 0; at < 2000; at++) cluster.commit('g', Date.now(), cluster.groups.g.offset);
    answerFetches(cluster, (number) => number === 1, throttle(20));
    expect(await poll(10_000)).toMatchObject({ g: { minutes: 60 }, remarks: '' });
  });
});

describe('monitor dates old records', () => {
  async function rewound() {
    const cluster = new MemoryCluster();
    cluster.topics.t.untilMs = Date.now() - 4 * DAY;
    const poll = await monitor(run(cluster, 'g'), { maxLagMs: 10 * MINUTE });
    cluster.commit('g', Date.now(), cluster.endOf('t', Date.now() - 4.5 * DAY));
    return { cluster, poll };
  }

  test('when a group is rewound to them, and only once', async () => {
    const { cluster, poll } = await rewound();
    const { g, timeline } = await poll(10_000);
    expect(g.codes).toContain('lag-too-old');
    expect(timeline.partitions[0].ageMs(timeline.nowMs) / DAY).toBeCloseTo(4.5, 1);
    cluster.lookups = [];
    await poll(10_000);
    expect(cluster.lookups).toEqual([]);
  });

  test('five minutes after a lookup has failed', async () => {
    const { cluster, poll } = await rewound();
    cluster.intercept = (name, args) =>
      name === 'ListOffsets' && args[2][0].partitions[0].timestamp >= 0 ? { topics: [] } : undefined;
    await poll(10_000);
    cluster.intercept = () => undefined;
    const daysAfter = async (ms) => {
      const { timeline } = await poll(ms);
      return timeline.partitions[0].ageMs(timeline.nowMs) / DAY;
    };
    expect(await daysAfter(4 * MINUTE)).not.toBeCloseTo(4.5, 1);
    expect(await daysAfter(2 * MINUTE)).toBeCloseTo(4.5, 1);
  });

  test('as the lag ages, back to twice its age, so that retention-risk comes at half of the retention', async () => {
    const cluster = new MemoryCluster();
    cluster.topics.t.retentionMs = DAY;
    const poll = await monitor(run(cluster, 'g'));
    for (let hours = 1; hours <= 13; hours++) {
      const { codes } = (await poll(HOUR)).g;
      if (hours !== 12) expect(codes.includes('retention-risk'), `${hours} h`).toBe(hours > 12);
      expect(Math.max(...cluster.lookups)).toBeLessThan(2.1 * hours * HOUR);
    }
  });

  test('never for a group that keeps up, whose timestamps are checked once against the polls', async () => {
    const cluster = new MemoryCluster();
    cluster.topics.t.retentionMs = DAY;
    const poll = await monitor(run(cluster, 'g'));
    cluster.lookups = [];
    for (let hours = 1; hours <= 5; hours++) {
      pass(HOUR);
      cluster.commit('g', Date.now());
      await poll(5000);
    }
    expect(cluster.lookups).toEqual([expect.toSatisfy((agoMs) => agoMs < 1.1 * HOUR)]);
  });
});

test.each([
  [8, true],
  [12, false],
])('after %i polls without an offset, its last commit is still known: %s', (polls, isKnown) => {
  const commits = new LastCommits();
  commits.add({ topic: 't', partition: 0, offset: 5 }, false);
  commits.compare();
  for (let at = 0; at < polls; at++) commits.expect(new Map());
  commits.expect(new Map([['t', new Map([[0, 5]])]]));
  expect(commits.compare()).toBe(isKnown);
});
