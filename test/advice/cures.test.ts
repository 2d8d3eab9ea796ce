import { expect, test } from 'vitest';
import { advise } from '../../src/advice/advise.ts';
import { slowWorkRemedies } from '../../src/advice/remedy.ts';
import { COMMON_PROFILES, LIBRARIES } from '../../src/profiles/clients.ts';
import { unreadSettings } from '../../src/profiles/settings.ts';
import { simulate } from '../../src/simulator.ts';
import { checkFiles } from '../support/check.ts';
import { cli, cliJson, scratchFile } from '../support/cli.ts';
import { dice, seeds } from '../support/random-group.ts';

const BEHIND = { client: 'kafkajs', topics: { orders: 6 }, members: 1, produce: { orders: 24 }, processing: '100ms' };
const HOT = { ...BEHIND, produce: { orders: [30, 1, 1, 1, 1, 1] } };
const tuned = async (scenario, ...args) =>
  JSON.parse((await cli(['tune', '-', '--json', ...args], JSON.stringify(scenario))).stdout);
const kindsIn = (scenario) => simulate(scenario).findings[0].remedies.map(({ remedy }) => remedy.kind);

function overloaded(seed) {
  const { pick, below } = dice(seed);
  const client = pick(['kafkajs', 'kafkajs', 'confluent-js', 'spring', 'kafka-streams', 'java', 'librdkafka']);
  const topics = { a: 2 + below(10), ...(seed % 3 === 0 && { b: 2 + below(4) }) };
  const rates = (length) => Array.from({ length }, () => pick(seed % 4 === 0 ? [3, 3, 3, 30] : [3, 4, 6]));
  const config = pick(
    {
      kafkajs: [
        {},
        { partitionsConsumedConcurrently: 2 },
        { partitionAssigners: 'sticky', 'processing.concurrency': 2, 'processing.orderBy': 'partition' },
      ],
      spring: [{}, { concurrency: 2 }],
    }[client] ?? [{}],
  );
  const produce = Object.fromEntries(Object.entries(topics).map(([topic, size]) => [topic, rates(size)]));
  return { client, topics, members: 1 + below(2), produce, config, processing: '100ms', duration: '10m' };
}

test('each cure that is a setting or a number ends a backlog', () => {
  const tried = new Map();
  for (const seed of seeds(400)) {
    const scenario = overloaded(seed);
    const behind = simulate(scenario).findings.find(
      ({ code }) => code === 'falling-behind' || code === 'hot-partition',
    );
    for (const { remedy, set, text, lines = [] } of behind?.remedies ?? []) {
      const [, members] = text.match(/^Run (\d+) (members|processes)/) ?? [];
      if (!set && !members) continue;
      const strategy = members && lines.map((line) => line.split('='));
      const changed = { ...set, ...(members && { members, ...Object.fromEntries(strategy) }) };
      const { totals } = simulate(
        { ...scenario, backlog: scenario.topics && { a: 100 * scenario.topics.a } },
        { set: changed },
      );
      expect(totals.waiting, JSON.stringify({ seed, scenario, text })).toBeLessThan(totals.produced / 300);
      tried.set(remedy.kind, (tried.get(remedy.kind) ?? 0) + 1);
    }
  }
  expect([...tried.keys()].sort()).toEqual(['add-members', 'handle-by-key', 'handle-by-partition']);
  expect(Math.min(...tried.values())).toBeGreaterThan(50);
});

test('the cheapest cure comes first, and more partitions come last', () => {
  expect(kindsIn(BEHIND)).toEqual(['handle-by-partition', 'handle-by-key', 'add-members']);
  expect(kindsIn({ ...BEHIND, client: 'spring' })).toEqual(['handle-by-partition', 'add-members']);
  expect(kindsIn({ ...BEHIND, client: 'librdkafka' })).toEqual(['add-members']);
  const { remedies } = simulate({ ...BEHIND, produce: { orders: 90 } }).findings[0];
  expect(remedies.map(({ text }) => text)).toEqual([
    expect.stringMatching(/Each key stays in order.*safe to run side by side.*concurrency: 18 /),
    expect.stringMatching(/last resort, grow orders to at least 11 partitions.*cannot be undone.*moves any keys/),
  ]);
  expect(simulate({ ...HOT, client: 'librdkafka' }).findings[0].fix).toContain('share group');
});

test('tune keeps the one pod, and names the three that it would take otherwise', async () => {
  expect(await tuned(BEHIND)).toMatchObject({
    members: 1,
    lines: ['partitionsConsumedConcurrently: 6,'],
    alternative: { members: 3, lines: [] },
    runs: { before: { mostRecordsPerSecond: expect.closeTo(10) }, after: { mostRecordsPerSecond: expect.closeTo(60) } },
  });
  expect(await tuned({ ...BEHIND, members: 3 })).toMatchObject({ members: 3, lines: [], alternative: { members: 1 } });
  expect(await tuned(BEHIND, '--set', 'partitionsConsumedConcurrently=6')).toMatchObject({ members: 1, lines: [] });
});

const KAFKAJS = (options, run = 'eachMessage') =>
  `import { Kafka } from 'kafkajs';\nimport { fromAssignor } from 'kafka-rebalance/kafkajs';\nconst consumer = kafka.consumer({ groupId: 'g',\n${options}\n});\nconsumer.run({ ${run} });`;

test.each([
  ['a.js', (line) => KAFKAJS(line), HOT, 'processing: { concurrency: 7 } }), PartitionAssigners.roundRobin]'],
  ['b.js', (line) => KAFKAJS('', `${line} eachMessage`), BEHIND, 'partitionsConsumedConcurrently: 6,'],
  [
    'c.js',
    (line) => KAFKAJS(`partitionAssigners: [fromAssignor('sticky', { processing: { concurrency: 2, ${line} } })]`),
    HOT,
    'concurrency: 7,',
  ],
  [
    'd.js',
    (line) =>
      `import { KafkaJS } from '@confluentinc/kafka-javascript';\nimport { createConsumer } from 'kafka-rebalance/confluent';\nconst config = { kafkaJS: { groupId: 'g' } };\n${line || 'kafka.consumer(config);'}`,
    BEHIND,
    'createConsumer(',
  ],
  [
    'application.properties',
    (line) => `spring.kafka.consumer.group-id=g\n${line}`,
    BEHIND,
    'spring.kafka.listener.concurrency=6',
  ],
  [
    'cloud.properties',
    (line) => `spring.kafka.listener.concurrency=6\nspring.cloud.stream.bindings.in-in-0.group=g\n${line}`,
    BEHIND,
    'spring.cloud.stream.bindings.in-in-0.consumer.concurrency=6',
  ],
  [
    'binder.properties',
    (line) => `spring.cloud.stream.kafka.binder.configuration.max.poll.records=100\n${line}`,
    BEHIND,
    'spring.cloud.stream.default.consumer.concurrency=6',
  ],
  [
    'rolling.js',
    (line) => KAFKAJS(line || "partitionAssigners: [fromAssignor('sticky'), PartitionAssigners.roundRobin]"),
    HOT,
    "[fromAssignor('sticky', { processing: { concurrency: 7 } }), PartitionAssigners.roundRobin]",
  ],
  [
    'F.java',
    (line) =>
      `import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;\nclass F { void f() { props.put("group.id", "g"); ${line || 'factory.setConcurrency(2);'} } }`,
    BEHIND,
    'factory.setConcurrency(6);',
  ],
  [
    'options.js',
    (line) => KAFKAJS(`partitionAssigners: [fromAssignor('sticky', { onRevoke, ${line} })]`),
    HOT,
    'processing: { concurrency: 7 },',
  ],
  ['s.properties', (line) => `application.id=g\nbootstrap.servers=a:1\n${line}`, BEHIND, 'num.stream.threads=6'],
  [
    't.properties',
    (line) => `spring.kafka.streams.properties.max.poll.records=100\n${line}`,
    BEHIND,
    'spring.kafka.streams.properties.num.stream.threads=6',
  ],
  [
    'L.java',
    (line) =>
      `import org.springframework.kafka.annotation.*;\nclass L { @KafkaListener(groupId = "g"${line && `, ${line}`}) void on() {} }`,
    BEHIND,
    'concurrency = "6"',
  ],
])(
  'the line for %s can be pasted, and then check passes and no change is left',
  async (name, fileWith, scenario, words) => {
    const answerFor = (text) => tuned({ ...scenario, client: undefined }, '--config', scratchFile(name, text));
    const { lines } = await answerFor(fileWith(''));
    expect(lines).toEqual([expect.stringContaining(words)]);
    expect(await answerFor(fileWith(lines[0]))).toMatchObject({ members: 1, lines: [] });
    // The old assigner goes in a second deploy.
    const deployed = fileWith(lines[0].replace(', PartitionAssigners.roundRobin', ''));
    expect(checkFiles({ [name]: deployed }).findings.filter(({ severity }) => severity !== 'info')).toEqual([]);
  },
);

test.each(['eachBatch', 'eachMessage, autoCommit: false', 'eachMessage: (m) => consumer.commitOffsets([m])'])(
  'processing is not advised with %s, which it refuses',
  async (run) => {
    const answer = await tuned(HOT, '--config', scratchFile('refuses.js', KAFKAJS('', run)));
    expect(answer).toMatchObject({
      members: null,
      findings: expect.arrayContaining([expect.objectContaining({ code: 'hot-partition' })]),
    });
    expect(JSON.stringify(answer.findings.map(({ fix }) => fix))).not.toContain('fromAssignor');
    const both = KAFKAJS("partitionAssigners: [fromAssignor('sticky', { processing: {} })]", run);
    expect(checkFiles({ 'a.js': both }).findings[0]).toMatchObject({ code: 'processing-refused', severity: 'error' });
  },
);

test('a key that is too hot has no answer, and one that just fits has', async () => {
  const withKey = (busiest) => tuned({ ...HOT, keys: { orders: { count: 1000, busiest } } });
  const [hot, warm] = await Promise.all([withKey('25%'), withKey('23%')]);
  expect([hot.members, warm.members]).toEqual([null, 1]);
  expect(hot.findings[0].fix).toMatch(/^One key of orders-0 alone needs 105%/);
});

test('records without a key have a cure, and a member for each partition is offered even without headroom', () => {
  const keyless = { topics: { o: 3 }, members: 3, produce: { o: 45 }, processing: '100ms', keys: { o: 0 } };
  expect(simulate(keyless).findings[0].fix).toMatch(/share group.*grow o to at least 6 partitions/);
  expect(simulate({ ...keyless, client: 'kafkajs' }).findings[0].set).toMatchObject({ 'processing.orderBy': 'none' });
  const [tight] = simulate({ ...BEHIND, client: 'spring', produce: { orders: 57 } }).findings;
  expect([tight.set, tight.fix]).toEqual([
    { 'spring.kafka.listener.concurrency': 6 },
    expect.stringMatching(/only just keep up.*last resort/),
  ]);
});

test.each([
  [
    'n.js',
    KAFKAJS('', 'eachMessage, partitionsConsumedConcurrently: Number(process.env.N)'),
    'partitionsConsumedConcurrently',
  ],
  [
    'p.js',
    KAFKAJS("partitionAssigners: [fromAssignor('sticky', { processing: { concurrency: N } })]"),
    'processing.concurrency',
  ],
  [
    'Two.java',
    'import org.springframework.kafka.annotation.*;\nclass L { @KafkaListener(groupId = "g") void a() {}\n@KafkaListener(concurrency = "6") void b() {} }',
    'spring.kafka.listener.concurrency',
  ],
])('tune asks for a concurrency that %s does not show', async (name, text, key) => {
  const args = ['--config', scratchFile(name, text)];
  const { status, stderr } = await cli(['tune', '-', ...args], JSON.stringify(BEHIND));
  expect([status, stderr]).toEqual([2, expect.stringContaining(`${key}=N`)]);
  expect(await tuned(BEHIND, ...args, '--set', `${key}=6`)).toMatchObject({ members: 1, lines: [] });
});

test.each([
  [
    'a.yml',
    'spring:\n  cloud.stream.bindings.in-in-0.group: g',
    'spring.cloud.stream.kafka.bindings.in-in-0.consumer.dlq-name: t-dlt',
  ],
  ['b.properties', 'application.id=g\nbootstrap.servers=a:1', 'errors.dead.letter.queue.topic.name=t-dlt'],
  [
    'c.properties',
    'mp.messaging.incoming.in.connector=smallrye-kafka',
    'mp.messaging.incoming.in.dead-letter-queue.topic=t-dlt',
  ],
  [
    'd.json',
    '{"connector.class": "Sink", "topics": "t", "consumer.override.max.poll.records": "5"}',
    '"errors.deadletterqueue.topic.name": "t-dlt",',
  ],
  [
    'e.js',
    KAFKAJS('', 'eachMessage, partitionsConsumedConcurrently: 4'),
    "{ concurrency: 4, orderBy: 'partition', deadLetterTopic: 't-dlt' }",
  ],
])('the dead-letter settings for %s are in its own terms', (name, text, words) => {
  const [{ settings }] = checkFiles({ [name]: text }).consumers;
  expect(advise({ remedies: [{ kind: 'dead-letter', topic: 't' }] }, [settings]).fix).toContain(words);
});

test("a listener's own concurrency overrides the application's file, in either order", async () => {
  const files = [
    scratchFile(
      'One.java',
      'import org.springframework.kafka.annotation.*;\nclass L { @KafkaListener(concurrency = "1") void a() {} }',
    ),
    scratchFile('six.properties', 'spring.kafka.consumer.group-id=g\nspring.kafka.listener.concurrency=6'),
  ];
  for (const order of [files, files.toReversed()])
    expect((await tuned(BEHIND, '--group', 'g', ...order.flatMap((file) => ['--config', file]))).lines).toEqual([
      'concurrency = "6"',
    ]);
});

test.each([
  ['', 'NestFactory.createMicroservice(App, options)', 'g-server'],
  ['', 'ClientsModule.register([options])', 'g-client'],
  ["postfixId: '',", '', 'g'],
])('the group of NestJS options with %j and %j is %s', (postfix, use, groupId) => {
  const text = `import { Transport } from '@nestjs/microservices';\nconst options = { options: { ${postfix} consumer: { groupId: 'g' } } };\n${use}`;
  expect(checkFiles({ 'main.ts': text }).consumers).toMatchObject([{ groupId }]);
});

test.each([
  ['Deployment', 'valueFrom: { fieldRef: { fieldPath: metadata.name } }', true],
  ['Deployment', 'value: billing-$(POD)', true],
  ['Deployment', 'value: the-only-one', false],
  ['StatefulSet', 'value: billing-$(POD)', false],
])('in a %s, an instance id with %s is unstable: %s', (kind, value, isUnstable) => {
  const text = `apiVersion: apps/v1\nkind: ${kind}\nspec:\n  template:\n    spec:\n      containers:\n      - env:\n        - { name: POD, valueFrom: { fieldRef: { fieldPath: metadata.name } } }\n        - name: SPRING_KAFKA_CONSUMER_PROPERTIES_GROUP_INSTANCE_ID\n          ${value}\n`;
  const { findings, consumers } = checkFiles({ 'app.yaml': text });
  expect([consumers.length, findings.some(({ code }) => code === 'unstable-instance-id')]).toEqual([1, isUnstable]);
});

test('a slow record is no loop under processing', () => {
  const codes = (options) =>
    checkFiles({ 'a.js': KAFKAJS(`partitionAssigners: [fromAssignor('sticky', ${options})]`) }, undefined, {
      processingMs: 90_000,
    }).findings.map(({ code }) => code);
  expect(codes('{}')).toContain('slow-batch-loop');
  expect(codes('{ processing: {} }')).not.toContain('slow-batch-loop');
});

test.each([
  ['slow work', slowWorkRemedies(undefined, 600_000), 'max.poll.interval.ms'],
  ['a deploy', [{ kind: 'use-static-membership' }, { kind: 'rebalance-incrementally' }], 'StatefulSet'],
  ['a failing record', [{ kind: 'dead-letter', topic: 't' }], 'dead-letter topic'],
  ['a hot partition', [{ kind: 'handle-by-key', needsKeyOrder: true }], 'side by side'],
])('where the client is not known, %s gets one fix that names no client, and how to name it', (_, remedies, words) => {
  const { fix, remedies: offers } = advise({ code: 'stalled', remedies }, COMMON_PROFILES.map(unreadSettings));
  expect(offers.map(({ text }) => text)).toEqual([expect.stringContaining(words), expect.stringContaining('--client')]);
  expect(LIBRARIES.filter(({ title }) => fix.includes(title))).toEqual([]);
});

test('explain and inspect take the client that they ask for', async () => {
  const fixOf = async (...args) => (await cliJson(args)).findings[0].fix;
  const log = ['explain', 'test/fixtures/cases/logs/broker4-rebalance-timeout.log'];
  const describe = ['inspect', 'test/fixtures/cases/describe/bunched.txt'];
  for (const args of [log, describe])
    expect(await fixOf(...args, '--client', 'kafkajs')).toMatch(/rebalanceTimeout|partitionAssigners/);
});
