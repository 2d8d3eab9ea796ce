import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { override, simulate } from '../../src/simulator.ts';
import { drillOf } from '../../src/tune/drill.ts';
import { questionOf } from '../../src/tune/question.ts';
import { search } from '../../src/tune/search.ts';
import { playTrial } from '../../src/tune/trial.ts';
import { cli, cliJson, scratchFile } from '../support/cli.ts';
import { dice, seeds } from '../support/random-group.ts';

const tuned = (scenario, ...args) => cliJson(['tune', '-', ...args], JSON.stringify(scenario));
const EVEN = { topics: { t: 12 }, members: 2, produce: { t: 100 }, processing: '30ms' };

function smallCase(seed) {
  const { pick, below } = dice(seed);
  const topics = { a: 2 + below(4), ...(seed % 2 && { b: 1 + below(3) }) };
  const recordMs = pick([100, 100, 900]);
  const rates = (length) => Array.from({ length }, () => (1000 / recordMs) * pick([0.11, 0.19, 0.19, 0.31, 0.59]));
  const produce = Object.fromEntries(Object.entries(topics).map(([topic, size]) => [topic, rates(size)]));
  return { client: pick(['java', 'librdkafka', 'kafkajs']), topics, members: 2, produce, processing: `${recordMs}ms` };
}

/** Every size and every candidate, each played to its end, and judged by who is left with which partitions. */
function exhaustive(scenario, candidates) {
  const produce = Object.fromEntries(
    Object.entries(scenario.produce).map(([topic, rates]) => [topic, rates.map((rate) => 1.2 * rate)]),
  );
  const needOf = (held) =>
    (Object.entries(held)
      .flatMap(([topic, list]) => list.map((at) => produce[topic][at]))
      .reduce((sum, rate) => sum + rate, 0) *
      Number.parseInt(scenario.processing, 10)) /
    1000;
  const isSound = (file) => {
    const { assignment, findings, rebalances } = simulate(file);
    const isCalm =
      !findings.some(({ code }) => code.startsWith('slow-batch')) &&
      rebalances.filter(({ cause }) => cause.endsWith('-timeout')).length <= 1;
    return isCalm && Object.values(assignment).every((held) => needOf(held) < 1);
  };
  return seeds(8).find((members) =>
    candidates.some(({ set }) => {
      const file = override({ ...scenario, produce }, { set: { ...set, members } });
      return isSound({ ...file, backlog: { a: 5000 }, duration: '8m' }) && isSound(drillOf(file));
    }),
  );
}

test.each(seeds(16))(
  'the count for small case %i is that of an exhaustive search, on any number of threads',
  async (seed) => {
    const scenario = smallCase(seed);
    const question = questionOf({ scenario, knowsClient: true }, 0.2);
    const [one, three] = await Promise.all(
      [1, 3].map((width) => search(question, { width, play: async (trial) => playTrial(trial) })),
    );
    expect(one).toEqual(three);
    expect(one.members).toBe(exhaustive(scenario, question.candidates));
  },
);

test('it counts whole partitions and the headroom, and changes nothing that works', async () => {
  // A partition needs 30% of a member at 20% more traffic, and 37.5% at 50%.
  const [usual, roomy] = await Promise.all([tuned(EVEN), tuned(EVEN, '--headroom', '50%')]);
  expect([usual.members, usual.set, roomy.members]).toEqual([4, {}, 6]);
  expect(usual.sizes.map(({ members, fault }) => [members, fault])).toEqual([
    [3, 'falls-behind'],
    [4, null],
    [5, null],
  ]);
  expect(usual.before.peakLag).toBeGreaterThan(5 * usual.after.peakLag);
});

test("a loop is cured in the file's spelling, and the saved scenario repeats the figures", async () => {
  const saved = scratchFile('tuned.yaml');
  const answer = await tuned(
    { ...EVEN, processing: '100ms', produce: { t: 20 } },
    '--config',
    'examples/incident/application.yml',
    '--save',
    saved,
  );
  expect(answer).toMatchObject({
    members: 2,
    set: { 'max.poll.records': 150, 'spring.kafka.listener.concurrency': 3 },
    lines: ['spring.kafka.listener.concurrency: 3', 'spring.kafka.consumer.max-poll-records: 150'],
    alternative: { members: 3, lines: ['spring.kafka.consumer.max-poll-records: 150'] },
    group: 'billing',
  });
  expect((await cliJson(['simulate', '-'], readFileSync(saved, 'utf8'))).totals).toEqual(answer.after);
});

test.each([
  ['a.properties', 'group.id=g\nmax.poll.interval.ms=30000\n'],
  ['a.yaml', 'group.id: g\nmax.poll.interval.ms: 30000\n'],
  [
    'spring.yml',
    'spring:\n  kafka:\n    consumer:\n      max-poll-records: 400\n      properties:\n        max.poll.interval.ms: 30000\n',
  ],
  ['a.json', '{\n"group.id": "g",\nHERE\n"max.poll.interval.ms": 30000\n}'],
  [
    'list.yml',
    'services:\n  app:\n    environment:\n    - SPRING_KAFKA_CONSUMER_PROPERTIES_MAX_POLL_INTERVAL_MS=30000\n    HERE',
  ],
  [
    'map.yml',
    'services:\n  app:\n    environment:\n      SPRING_KAFKA_CONSUMER_PROPERTIES_MAX_POLL_INTERVAL_MS: 30000\n      HERE',
  ],
  [
    'pod.yml',
    'apiVersion: v1\nkind: Pod\nspec:\n  containers:\n  - env:\n    - name: SPRING_KAFKA_CONSUMER_PROPERTIES_MAX_POLL_INTERVAL_MS\n      value: "30000"\n    HERE',
  ],
])('the line for %s can be pasted into that file, and then no change is left', async (name, text) => {
  const linesFor = async (settings) =>
    (await tuned({ ...EVEN, processing: '100ms', produce: { t: 20 } }, '--config', scratchFile(name, settings))).lines;
  const lines = await linesFor(text.replace('HERE', ''));
  const pasted = text.includes('HERE')
    ? text.replace(/( *)HERE/, (_, indent) => lines.map((line) => indent + line).join('\n'))
    : text + lines.join('\n');
  expect(lines).not.toEqual([]);
  expect(await linesFor(pasted), pasted).toEqual([]);
});

test.each([
  ['librdkafka', '200s', 'max.poll.interval.ms=400000'],
  ['kafkajs', '40s', 'partitionAssigners: [cooperativeSticky],'],
])('%s is only given what it has', async (client, processing, line) => {
  const config = { 'max.poll.interval.ms': 100_000 };
  expect(
    (await tuned({ client, topics: { t: 2 }, members: 2, produce: { t: 0.002 }, processing, config })).lines,
  ).toEqual([line]);
});

test.each([
  ['hot-partition', { t: [40, ...seeds(11).map(() => 1)] }, 't-0 alone needs 144%'],
  ['too-few-partitions', { t: 500 }, 'at least 19 partitions'],
])('where no number is enough it exits 1 with %s', async (code, produce, words) => {
  const { status, stdout } = await cli(['tune', '-', '--json'], JSON.stringify({ ...EVEN, produce }));
  expect([status, JSON.parse(stdout)]).toMatchObject([1, { members: null, after: null, findings: [{ code }] }]);
  expect(stdout).toContain(words);
});

test('it sizes for the busiest phase of the traffic', async () => {
  expect(
    (
      await tuned({
        ...EVEN,
        events: [
          { at: '1m', produce: { t: 150 } },
          { at: '2m', produce: { t: 1 } },
        ],
      })
    ).members,
  ).toBe(6);
});

test.each([
  [{ processing: undefined }, 'Give --processing'],
  [{ produce: undefined }, 'no traffic'],
  [{ topics: { t: 12, u: 1 }, members: ['a', { id: 'b', topics: ['t'] }] }, 'different topics'],
])('it does not make up what %j leaves out', async (change, words) => {
  expect(await cli(['tune', '-'], JSON.stringify({ ...EVEN, ...change }))).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(words),
  });
});

test('simulate takes a size, a settings file and a removal', async () => {
  const scenario = {
    ...EVEN,
    members: ['a', { id: 'b', instanceId: 'b', config: { 'max.poll.records': 7 } }],
    events: [{ at: '1m', join: 'new-1' }],
  };
  expect(override(scenario, { set: { members: 3, 'max.poll.records': '' } }).members).toEqual([
    'a',
    { id: 'b', instanceId: 'b', config: {} },
    { id: 'new-2', instanceId: 'new-2', config: {} },
  ]);
  const codes = async (...args) =>
    (
      await cliJson(
        ['simulate', '-', '--processing', '100ms', '--config', 'examples/incident/application.yml', ...args],
        JSON.stringify(EVEN),
      )
    ).findings.map(({ code }) => code);
  expect(await codes()).toContain('slow-batch-loop');
  expect(await codes('--set', 'max.poll.interval.ms=', '--set', 'members=12')).toEqual([]);
  expect((await cliJson(['simulate', 'examples/group.yaml'])).findings.map(({ code }) => code)).toEqual(['no-traffic']);
});
