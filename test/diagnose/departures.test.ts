import { expect, test } from 'vitest';
import { diagnose } from '../../src/diagnose/doctor/doctor.ts';
import { NO_FILES } from '../../src/diagnose/doctor/input.ts';
import { GroupTimeline } from '../../src/diagnose/timeline/group-timeline.ts';

const START_MS = Date.UTC(2026, 0, 1);

const JAVA = { client: 'java', strategy: 'range', sessionTimeoutMs: 6000, rebalanceTimeoutMs: 2000 };

/** A member stays for each of these times, and never commits. Then the group is empty, or has a member that `successor` describes. */
function findingsAfter(staysMs, { client, strategy, ...timeouts } = JAVA, successor = undefined) {
  const timeline = new GroupTimeline('g', { windowMs: 3_600_000, mostPoints: 400 });
  const member = { clientId: 'app', host: '/h', topics: ['t'], owned: new Map([['t', [0]]]) };
  const groupWith = (...members) => ({
    type: 'classic',
    state: members.length > 0 ? 'Stable' : 'Empty',
    settled: true,
    strategy,
    client,
    members,
  });
  let atMs = START_MS;
  for (const [epoch, stayMs] of staysMs.entries()) {
    const description = groupWith({ ...member, ...timeouts, id: `app-${epoch}`, epoch });
    timeline.add({ type: 'members', atMs, description, isFirstEver: epoch === 0 });
    timeline.add({ type: 'members', atMs: atMs + stayMs, description: groupWith() });
    atMs += stayMs + 1500;
  }
  const now = successor
    ? { ...groupWith({ ...member, ...timeouts, id: 'app-new', epoch: 99 }), ...successor }
    : groupWith();
  if (successor) timeline.add({ type: 'members', atMs, description: now });
  for (const laterMs of [0, 400])
    timeline.add({
      type: 'sample',
      atMs: atMs + laterMs,
      description: now,
      partitions: [{ topic: 't', partition: 0, start: 0, end: 2000 }],
      deniedTopics: [],
      history: { fromMs: START_MS - 1000 },
    });
  timeline.add({
    type: 'written',
    topic: 't',
    partition: 0,
    points: [
      [START_MS - 900, 0],
      [START_MS - 800, 2000],
    ],
  });
  return diagnose({ ...NO_FILES, timelines: [timeline] }).groups[0].findings;
}

const errorsAfter = (...args) =>
  findingsAfter(...args).flatMap(({ severity, code }) => (severity === 'error' ? code : []));

test('a leave that fits both timeouts is no crash where other leaves were poll timeouts', () => {
  expect(errorsAfter([5400, 5400, 2100, 2100])).toEqual(['slow-batch-loop']);
  expect(errorsAfter([6100, 6100])).toEqual(['crash-loop']);
});

const KAFKAJS = {
  client: 'kafkajs',
  strategy: 'RoundRobinAssigner',
  sessionTimeoutMs: 2000,
  rebalanceTimeoutMs: 20_000,
};

test.for(['kafkajs', undefined])(
  'a slow KafkaJS loop is past, and no crash loop, once a %s client has the plug-in',
  (client) => {
    const stays = [2000, 2000, 2000];
    expect(errorsAfter(stays, KAFKAJS, {})).toEqual(['slow-batch-loop']);
    const plugged = { client, strategy: 'cooperative-sticky' };
    expect(errorsAfter(stays, KAFKAJS, plugged)).toEqual([]);
    expect(findingsAfter(stays, KAFKAJS, plugged)).toContainEqual(
      expect.objectContaining({
        code: 'slow-batch-loop',
        severity: 'info',
        fix: expect.stringContaining('nothing more'),
      }),
    );
  },
);

test('the waits that a loop causes are not taken for a member that commits rarely', () => {
  const timeline = new GroupTimeline('g', { windowMs: 3_600_000, mostPoints: 400 });
  const place = { topic: 't', partition: 0 };
  const member = { clientId: 'app', host: '/h', topics: ['t'], owned: new Map([['t', [0]]]) };
  const groupWith = (...members) => ({
    type: 'classic',
    state: members.length > 0 ? 'Stable' : 'Empty',
    settled: true,
    strategy: 'range',
    client: 'librdkafka',
    members: members.map((each) => ({ ...member, ...each, sessionTimeoutMs: 20_000, rebalanceTimeoutMs: 30_000 })),
  });
  // A record comes each second. The first member commits each, and every later one catches up once and then hangs.
  const commitAt = (second) =>
    timeline.add({ type: 'commit', ...place, atMs: START_MS + 1000 * second, offset: second });
  for (const epoch of [0, 1, 2, 3, 4, 5]) {
    const joinedMs = START_MS + epoch * 55_000;
    const description = groupWith({ id: `app-${epoch}`, epoch });
    timeline.add({ type: 'members', atMs: joinedMs, description, isFirstEver: epoch === 0 });
    for (const second of epoch === 0 ? [1, 2, 3] : [55 * epoch + 3]) commitAt(second);
    timeline.add({ type: 'members', atMs: joinedMs + 36_000, description: groupWith() });
  }
  const nowMs = START_MS + 315_000;
  timeline.add({
    type: 'written',
    ...place,
    points: Array.from({ length: 315 }, (_, at) => [START_MS + 1000 * at, at]),
  });
  for (const laterMs of [0, 400])
    timeline.add({
      type: 'sample',
      atMs: nowMs + laterMs,
      description: groupWith(),
      partitions: [{ ...place, start: 0, end: 315, commit: 278 }],
      deniedTopics: [],
      history: { fromMs: START_MS - 1000 },
    });
  const [{ severity, message }] = diagnose({ ...NO_FILES, timelines: [timeline] }).groups[0].findings;
  expect(severity, message).toBe('error');
  expect(message).toMatch(/exceeded max.poll.interval.ms \(30s\)/);
});
