import { expect, test } from 'vitest';
import { simulate } from '../../src/simulator.ts';
import { cli, cliJson, scratchFile } from '../support/cli.ts';

const PLUGIN = { 'partition.assignment.strategy': 'cooperative-sticky' };
const processing = (concurrency, orderBy = 'key') => ({
  ...PLUGIN,
  'processing.concurrency': concurrency,
  'processing.orderBy': orderBy,
});
const BACKLOG = {
  client: 'kafkajs',
  topics: { t: 6 },
  members: 1,
  backlog: { t: 1e7 },
  processing: '100ms',
  duration: '1h',
};
const codesOf = ({ findings }) => findings.map(({ code }) => code);

test.each([
  ['one at a time', {}, 10],
  ['every partition at once', { config: { partitionsConsumedConcurrently: 6 } }, 60],
  ['more handlers than partitions', { config: { partitionsConsumedConcurrently: 60 } }, 60],
  ['six partitions on four handlers, in two turns', { config: { partitionsConsumedConcurrently: 4 } }, 30],
  [
    "Confluent's client, which then holds one partition at a time",
    { client: 'confluent-js', config: { partitionsConsumedConcurrently: 2 } },
    10.5,
  ],
  ['by key', { config: processing(100) }, 1000],
  ['by key in records of 7 s', { config: processing(100), processing: '7s' }, 100 / 7],
  ['by key with uneven times', { config: processing(100), processing: '10ms to 190ms' }, 1000],
  ['by partition on four handlers', { config: processing(4, 'partition') }, 40],
  ['by partition on many handlers', { config: processing(100, 'partition') }, 60],
  ['with twelve keys', { config: processing(100), keys: { t: 12 } }, 120],
  ['without keys', { config: processing(100), keys: { t: 0 } }, 60],
  ['without keys, in any order', { config: processing(100, 'none'), keys: { t: 0 } }, 1000],
  [
    'with a key that has 30%',
    { config: processing(100), topics: { t: 1 }, keys: { t: { busiest: '30%' } }, processing: '1s' },
    1 / 0.3,
  ],
  ["on Spring's threads", { client: 'spring', config: { 'spring.kafka.listener.concurrency': 3 } }, 30],
  ['on more threads than partitions', { client: 'kafka-streams', config: { 'num.stream.threads': 9 } }, 60],
])('a backlog is handled %s', (_, change, perSecond) => {
  const { processed } = simulate({ ...BACKLOG, ...change }).totals;
  expect(Math.abs(processed / 3600 / perSecond - 1)).toBeLessThan(0.05);
});

test('the busiest key makes its partition hot, and more partitions do not split it', () => {
  const hot = { topics: { t: 4 }, members: 8, produce: { t: 20 }, keys: { t: { busiest: 0.6 } }, processing: '100ms' };
  for (const events of [[], [{ at: '1s', partitions: { t: 40 } }]]) {
    const { findings } = simulate({
      ...hot,
      events,
      config: { 'auto.offset.reset': 'earliest', 'metadata.max.age.ms': 1000 },
    });
    expect(findings).toMatchObject([
      { code: 'hot-partition', fix: expect.stringContaining('One key of t-0 alone needs 120%') },
    ]);
  }
});

test('under processing a slow record causes no rebalance, and a crash repeats about a second of work', () => {
  const slow = { ...BACKLOG, processing: '2m', duration: '10m', config: processing(5) };
  expect(simulate(slow).rebalances).toHaveLength(1);
  const crash = {
    ...BACKLOG,
    members: 2,
    duration: '2m',
    config: processing(50),
    events: [{ at: '30900ms', crash: 'c2' }],
  };
  expect(simulate(crash).totals.duplicates).toBeGreaterThan(350);
  expect(simulate(crash).totals.duplicates).toBeLessThanOrEqual(500);
});

test("a process's threads crash together", () => {
  const events = [{ at: '1m', crash: 'c2' }];
  const { assignment } = simulate({
    ...BACKLOG,
    client: 'spring',
    members: 2,
    config: { concurrency: 2 },
    events,
    duration: '5m',
  });
  expect(Object.keys(assignment)).toEqual(['c1/1', 'c1/2']);
});

test.each([
  ['java', { partitionsConsumedConcurrently: 6 }, 'no-effect'],
  ['java', { 'num.stream.threads': 6 }, 'no-effect'],
  ['kafkajs', { ...processing(5), partitionsConsumedConcurrently: 6 }, 'no-effect'],
  ['confluent-js', { partitionsConsumedConcurrently: 6 }, 'no-effect'],
  ['java', { 'fetch.min.bytes': 1e6 }, 'not-simulated'],
  ['java', { 'fetch.max.wait.ms': 9000 }, 'not-simulated'],
  ['kafkajs', { autoCommitThreshold: 5 }, 'not-simulated'],
  ['kafkajs', { ...processing(5), 'processing.bufferRecords': 2 }, 'not-simulated'],
])('in %s, %j is reported as %s by simulate and by tune', async (client, set, code) => {
  const scenario = { client, topics: { t: 2 }, members: 1, produce: { t: 1 }, processing: '1ms', duration: '1m' };
  expect(codesOf(simulate(scenario, { set }))).toEqual([code]);
  const flags = Object.entries(set).flatMap((entry) => ['--set', entry.join('=')]);
  expect(codesOf(await cliJson(['tune', '-', ...flags], JSON.stringify(scenario)))).toContain(code);
});

test.each([
  [{ config: { 'processing.concurrency': 5 } }, "a strategy of the plug-in's"],
  [{ client: 'java', config: { 'processing.orderBy': 'key' } }, 'Java has no processing option'],
  [{ config: { ...processing(5), autoCommit: false } }, 'commits by itself'],
  [{ config: { ...PLUGIN, 'processing.concurrency': 0 } }, 'must be a whole number'],
  [{ keys: { u: 5 } }, 'keys names'],
  [{ keys: { t: { busiest: 30 } } }, 'such as 5%'],
  [{ keys: { t: { count: 2, busiest: '10%' } } }, 'at least 50%'],
  [{ keys: { t: { busiest: '60%' } }, produce: { t: [1, 1, 1, 1, 1, 5] } }, 'only 50%'],
  [{ client: 'spring', config: { concurrency: 2e9 } }, 'limit'],
])('%j is refused', async (change, words) => {
  const { status, stderr } = await cli(['simulate', '-'], JSON.stringify({ ...BACKLOG, ...change }));
  expect([status, stderr.replace(/\s+/g, ' ')]).toEqual([2, expect.stringContaining(words)]);
});

test('a stored scenario with a placeholder for partitionsConsumedConcurrently opens, and --set refuses one', () => {
  const config = { partitionsConsumedConcurrently: '$CONCURRENCY' };
  expect(codesOf(simulate({ ...BACKLOG, duration: '1m', config }))).toContain('not-simulated');
  expect(() => simulate(BACKLOG, { set: config })).toThrow('must be a whole number');
});

const KAFKAJS = "import { Kafka } from 'kafkajs';\nimport { fromAssignor } from 'kafka-rebalance/kafkajs';\n";
const SPRING = 'import org.springframework.kafka.annotation.KafkaListener;\nclass Orders {\n';

test.each([
  [
    'run.js',
    `${KAFKAJS}const c = kafka.consumer({ groupId: 'g' });\nawait c.run({ partitionsConsumedConcurrently: 2 * 3, eachMessage });`,
    60,
  ],
  ['misplaced.js', `${KAFKAJS}kafka.consumer({ groupId: 'g', partitionsConsumedConcurrently: 6 });`, 10],
  [
    'nest.ts',
    "import { Transport } from '@nestjs/microservices';\nexport const o = { options: { consumer: { groupId: 'g' }, run: { partitionsConsumedConcurrently: 3 } } };",
    30,
  ],
  [
    'processing.js',
    `${KAFKAJS}const processing = { concurrency: 20 };\nconst a = fromAssignor('sticky', { processing });\nkafka.consumer({ groupId: 'g', partitionAssigners: [a] });`,
    200,
  ],
  [
    'order.js',
    `${KAFKAJS}kafka.consumer({ groupId: 'g', partitionAssigners: [fromAssignor('range', { processing: { concurrency: 20, orderBy: 'partition' } })] });`,
    60,
  ],
  [
    'confluent.js',
    "import { KafkaJS } from '@confluentinc/kafka-javascript';\nimport { createConsumer } from 'kafka-rebalance/confluent';\ncreateConsumer(kafka, { kafkaJS: { groupId: 'g' } }, { processing: { concurrency: 9, orderBy: (r) => r.id } });",
    90,
  ],
  ['application.yml', 'spring:\n  kafka:\n    consumer.group-id: g\n    listener:\n      concurrency: 3\n', 30],
  [
    'stream.properties',
    'spring.cloud.stream.bindings.in-in-0.group=g\nspring.cloud.stream.bindings.in-in-0.consumer.concurrency=2\n',
    20,
  ],
  [
    'Listener.java',
    `${SPRING}@KafkaListener(groupId = "g", topics = "t", concurrency = "3")\nvoid on(String s) {}\n}`,
    30,
  ],
  [
    'Other.java',
    `${SPRING}@KafkaListener(groupId = "g", topics = "t")\nvoid on(String s) {}\n@JmsListener(concurrency = "3")\nvoid jms() {}\n}`,
    10,
  ],
  ['streams.properties', 'application.id=g\nbootstrap.servers=a:9092\nnum.stream.threads=2\n', 20],
])('the concurrency in %s is read', async (name, text, perSecond) => {
  const { totals } = await cliJson(
    ['simulate', '-', '--config', scratchFile(name, text)],
    JSON.stringify({ ...BACKLOG, client: undefined }),
  );
  expect(Math.abs(totals.processed / 3600 / perSecond - 1)).toBeLessThan(0.05);
});
