import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { checkFiles } from '../support/check.ts';

// Code is kept as .txt, so that the project's own tools leave it alone.
const sample = (name) => ({ [name.replace(/\.txt$/, '')]: readFileSync(`test/fixtures/settings/${name}`, 'utf8') });
const verdicts = ({ findings }) =>
  findings.flatMap(({ severity, code, consumer, evidence }) =>
    severity === 'info' ? [] : `${consumer} ${code} ${evidence.map(({ line }) => line)}`,
  );

test.each([
  ['micronaut.yml', 'java', []],
  [
    'strimzi.yaml',
    'java',
    [
      'es-sink/connector heartbeat-not-below-session 20,10',
      'c/sink tasks few-heartbeats 10',
      'es-sink/connector misplaced-key 21',
    ],
  ],
  [
    'kubernetes.yaml',
    'java',
    [
      'billing heartbeat-not-below-session 13',
      'billing session-outside-broker-range 13',
      'cfg/application.yml heartbeat-not-below-session 27',
    ],
  ],
  [
    'quarkus.properties',
    'java',
    ['prices (prod) heartbeat-not-below-session 6', 'prices (prod) session-outside-broker-range 6'],
  ],
  ['cloud-stream.yml', 'java', ['process-in-0 heartbeat-not-below-session 15,10', 'process-in-0 misplaced-key 5']],
  ['appsettings.json.txt', 'librdkafka', ['Kafka.Consumer poll-interval-below-session 5']],
  ['platformatic.ts.txt', 'platformatic', ['g heartbeat-not-below-session 4,3', 'g committed-before-handled 4']],
  ['confluent.js.txt', 'confluent-js', ['g poll-interval-below-session 2', 'g no-effect 2']],
  ['nest.ts.txt', 'kafkajs', ['g heartbeat-not-below-session 3']],
  ['each-batch.js.txt', 'kafkajs', ['g misplaced-key 2', 'g batch-without-heartbeat 2']],
])('%s is read as %s', (name, client, expected) => {
  const checked = checkFiles(sample(name));
  expect(new Set(checked.consumers.map(({ settings }) => settings.profile.library ?? settings.profile.name))).toEqual(
    new Set([client]),
  );
  expect([verdicts(checked), checked.inDoubt]).toEqual([expected, false]);
});

test.each(
  Object.entries({
    'producer.properties': 'bootstrap.servers=x\nacks=all\n',
    'server.properties': 'broker.id=1\nzookeeper.session.timeout.ms=18000\n',
    'producer.py': "from kafka import KafkaProducer\np = KafkaProducer(bootstrap_servers='x')\n",
    'rabbit.properties': 'spring.rabbitmq.host=x\nspring.cloud.stream.bindings.in.group=g\n',
    '.env': 'KAFKA_GROUP_ID=g\nKAFKA_SESSION_TIMEOUT=30\n',
  }),
)('%s gets no verdict', (file, text) => {
  const { inDoubt, findings } = checkFiles({ [file]: text });
  expect([inDoubt, findings.filter(({ severity }) => severity === 'error')]).toEqual([true, []]);
});

test('code is never run', () => {
  const code =
    "globalThis.wasRun = true; kafka.consumer({ groupId: 'g', sessionTimeout: (globalThis.wasRun = true, 1) })";
  const { consumers } = checkFiles({ 'app.js': code });
  expect([globalThis.wasRun, consumers[0].settings.unknown.has('session.timeout.ms')]).toEqual([undefined, true]);
});

test("each consumer in a log's dumps is judged once", () => {
  const dump = (group, heartbeat) =>
    `2030-01-01 INFO ConsumerConfig values: \n\tgroup.id = ${group}\n\tgroup.instance.id = null\n\theartbeat.interval.ms = ${heartbeat}\n\tsession.timeout.ms = 10000\n\nother line\n`;
  const checked = checkFiles({ 'app.log': dump('a', 3000) + dump('b', 10_000) + dump('b', 10_000) });
  expect(verdicts(checked)).toEqual(['b heartbeat-not-below-session 11,12']);
});

test('several files are judged alone, and each finding names its file', () => {
  const { findings } = checkFiles({
    'a.properties': 'group.id=a\nsession.timeout.ms=10000\n',
    'b.properties': 'group.id=b\nheartbeat.interval.ms=45000\n',
  });
  expect(findings.filter(({ severity }) => severity === 'error')).toMatchObject([
    { evidence: [{ file: 'b.properties', line: 2 }] },
  ]);
});

test('a binding of Spring Cloud Stream starts from the beginning', () => {
  expect(checkFiles(sample('cloud-stream.yml')).findings.map(({ code }) => code)).not.toContain('records-skipped');
});

test.each([
  ["import { cooperativeSticky } from 'kafka-rebalance/kafkajs';", 'cooperativeSticky', []],
  ["import { roundRobin } from 'kafka-rebalance/kafkajs';", 'roundRobin', []],
  ["import { PartitionAssigners } from 'kafkajs';", 'PartitionAssigners.roundRobin', ['slow-batch-loop']],
])('after %s a 40 s message under %s has the errors %j', (imports, assigner, expected) => {
  const code = `${imports}\nkafka.consumer({ groupId: 'g', partitionAssigners: [${assigner}] });`;
  const errors = checkFiles({ 'app.js': code }, undefined, { processingMs: 40_000 }).findings.filter(
    ({ severity }) => severity === 'error',
  );
  expect(errors.map(({ code }) => code)).toEqual(expected);
  for (const { fix } of errors) expect(fix).toMatch(/^Set partitionAssigners to \[cooperativeSticky\]/);
});
