import { expect, test } from 'vitest';
import { play } from '../../harness/workloads/play.ts';
import { Watcher } from '../../harness/workloads/watch.ts';
import { runToEnd } from '../../src/algorithms/steps.ts';
import { MembersNeeded } from '../../src/diagnose/monitor/members-needed.ts';
import { Monitor } from '../../src/diagnose/monitor/monitor.ts';
import { GroupTimeline } from '../../src/diagnose/timeline/group-timeline.ts';

/** Each member can do 100 records a second, and gets 60. */
const GROUP = { partitions: 12, members: 4, speed: 100, commits: { everySeconds: 5 }, traffic: () => 20 };
/** A burst shows the speed. By `CALM` the number is back at 4. */
const afterBurst = (traffic) => (second, partition) =>
  second > 100 && second <= 160 ? 40 : traffic(second, partition);
const MEASURED = { traffic: afterBurst(() => 20) };
const CALM = 4200;

/** The number after each poll from `from` on, without repeats. Nothing scales the group. */
async function numbersOf(workload, seconds, { from = 0, start = 10, cluster = {}, alter = () => {} } = {}) {
  const watcher = await new Watcher(play({ ...GROUP, ...workload }, seconds), cluster).begin(start);
  const [needed, numbers] = [new MembersNeeded(), []];
  for (let second = start + 10; second <= seconds; second += 10) {
    await watcher.poll(second);
    alter(watcher.timeline, second);
    runToEnd(needed.update([watcher.timeline]));
    if (second >= from && numbers.at(-1) !== needed.byGroup.get('g')) numbers.push(needed.byGroup.get('g'));
  }
  return numbers;
}

/** What follows the burst and the calm. */
const numbersWith = (workload, options = {}) =>
  numbersOf({ ...MEASURED, ...workload }, CALM + 900, { from: CALM, ...options });
const from = (fromSecond, rate) => afterBurst((second) => (second > fromSecond ? rate : 20));

test('it follows the traffic at the measured speed, in whole partitions', async () => {
  // 3 partitions of 32 records a second are over 90% of a member, and 2 are under 70%. 5 members would still have 3.
  expect(await numbersWith({ traffic: from(CALM, 32) })).toEqual([4, 6]);
  expect(await numbersOf({ traffic: from(CALM, 10) }, CALM + 2000, { from: CALM })).toEqual([4, 2]);
});

test('it measures the speed from the polls alone too', async () => {
  const numbers = await numbersOf({ traffic: () => 50 }, 300, { cluster: { hasHistory: false } });
  expect(numbers).toEqual([4, 12]);
});

test('it never passes the number of partitions', async () => {
  expect(await numbersOf({ traffic: () => 1000 }, 300, { from: 60 })).toEqual([12]);
  expect(await numbersOf({ members: 20 }, 300)).toEqual([12]);
});

test('it does not flap while the traffic swings around a boundary', async () => {
  const traffic = afterBurst((second) => (second < CALM ? 20 : second % 240 < 120 ? 32 : 21));
  expect(await numbersOf({ traffic }, 3 * CALM, { from: CALM - 10 })).toEqual([4, 6]);
});

test.each([
  ['a stuck partition', (controls) => controls.stuckPartitions.add(0)],
  ['a hung member', (controls) => controls.hung.add(0)],
  ['a dependency that stops every member', (controls) => [0, 1, 2, 3].map((each) => controls.hung.add(each))],
])('it does not rise for %s', async (_, fail) => {
  const script = (second, controls) => second === CALM + 23 && fail(controls);
  expect(await numbersWith({ script })).toEqual([4]);
  expect(await numbersOf({ script: (second, controls) => second === 203 && fail(controls) }, 900)).toEqual([4]);
});

test('it does not rise when a stuck partition moves again', async () => {
  const script = (second, { stuckPartitions }) =>
    second > CALM && second < CALM + 400 ? stuckPartitions.add(0) : stuckPartitions.clear();
  expect(await numbersWith({ script })).toEqual([4]);
});

test.each([110, 150, 1000])(
  'it does not rise for a hot partition with %i records a second, or when that cools',
  async (rate) => {
    for (const late of [0, 3, 5, 8]) {
      const isHot = (second) => second > CALM + late && second < CALM + 400 + late;
      const traffic = afterBurst((second, partition) => (partition === 0 && isHot(second) ? rate : 20));
      expect(await numbersWith({ traffic })).toEqual([4]);
    }
  },
);

test('it does not rise during a rebalance', async () => {
  const alter = (timeline, second) => {
    timeline.description = { ...timeline.description, settled: second <= CALM };
  };
  expect(await numbersWith({ traffic: from(CALM, 60) }, { alter })).toEqual([4]);
});

test('it leaves room to work off a backlog', async () => {
  const script = (second, { hung }) =>
    second > CALM && second < CALM + 300 ? [0, 1, 2, 3].map((each) => hung.add(each)) : hung.clear();
  // Five minutes of backlog double each partition's 20 records a second, so a member has room for only one.
  expect(await numbersWith({ script })).toEqual([4, 12]);
});

test('a group that keeps up is not scaled up, and after half an hour tries one size less', async () => {
  const traffic = (second) => 5 + second / 200;
  expect(await numbersOf({ traffic }, 1700)).toEqual([4]);
  expect(await numbersOf({}, 7200)).toEqual([4, 3]);
});

test('a member that delays records on purpose is not taken for a slow one', async () => {
  const traffic = (second) => (second < 600 ? 10 : 20);
  expect(await numbersOf({ traffic, delaySeconds: 120 }, 2400)).toEqual([4]);
});

test('a restarted monitor begins with the members that there are, and measures a group that is behind at once', async () => {
  expect(await numbersOf({}, 1500, { start: 1000 })).toEqual([4]);
  expect(await numbersOf({ traffic: () => 50 }, 1100, { start: 1000 })).toEqual([12]);
});

test('a group without members needs none until a record waits', async () => {
  const script = (second, controls) => second === 150 && [0, 1, 2, 3].map((each) => controls.setRunning(each, false));
  const traffic = (second) => (second < 100 || second === 900 ? 1 : 0);
  expect(await numbersOf({ script, traffic }, 1200, { start: 300 })).toEqual([0, 1]);
});

/** Polls a group whose partitions each get 50 records a second, of which its one member handles 100 in all. */
function overloaded(topics, { type = 'classic', strategy = '' }) {
  const [timeline, needed] = [new GroupTimeline('g', { windowMs: 3_600_000, mostPoints: 400 }), new MembersNeeded()];
  const owned = new Map(Object.entries(topics).map(([topic, size]) => [topic, [...new Array(size).keys()]]));
  const all = [...owned].flatMap(([topic, list]) => list.map((partition) => ({ topic, partition })));
  const members = [{ id: 'a', clientId: 'a', host: '/a', topics: [...owned.keys()], owned, epoch: 1 }];
  for (let second = 0; second <= 90; second += 10) {
    timeline.add({
      type: 'sample',
      atMs: 1000 * second,
      description: { type, strategy, state: 'Stable', settled: true, members },
      partitions: all.map((each) => ({ ...each, start: 0, end: 50 * second, commit: (100 * second) / all.length })),
      deniedTopics: [],
    });
    runToEnd(needed.update([timeline]));
  }
  return needed.byGroup.get('g');
}

test('under range it never passes the partitions of the largest topic', () => {
  expect(overloaded({ a: 6, b: 4 }, { strategy: 'range' })).toBe(6);
  expect(overloaded({ a: 6, b: 4 }, { strategy: 'roundrobin' })).toBe(10);
});

test('the members of a share group divide the records, and not the partitions', () => {
  // 500 records a second, and a backlog that counts as up to 120 more, at 70 for each member.
  expect([8, 9]).toContain(overloaded({ a: 10 }, { type: 'share' }));
});

test('monitor has a number for each group that it has seen, keeps it through a failure, and forgets a deleted group', async () => {
  const monitor = new Monitor({ intervalMs: 10_000, timeoutMs: 0 }, 0);
  const { timeline } = await new Watcher(play(GROUP, 100)).begin(90);
  const after = (timelines) => {
    runToEnd(monitor.onPoll(timelines, [], () => timeline.nowMs));
    return [...monitor.membersNeeded.byGroup];
  };
  expect(after([timeline])).toEqual([['g', 4]]);
  timeline.add({ type: 'failed', atMs: timeline.nowMs + 10_000, message: 'no coordinator' });
  expect(after([timeline])).toEqual([['g', 4]]);
  expect(after([])).toEqual([]);
});
