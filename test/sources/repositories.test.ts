import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { runCheck } from '../../src/library/check.ts';
import { folderWith, SOUND } from '../support/folder.ts';

async function checked(files, options = {}, path = '') {
  const folder = folderWith(files);
  const { result, read } = await runCheck([join(folder, path)], options);
  const placeOf = ({ file, line }) => `${relative(folder, file)}:${line}`;
  return {
    ...result,
    read,
    files: result.consumers.map(({ file }) => relative(folder, file)),
    grave: result.findings.flatMap(({ severity, code }) => (severity === 'info' ? [] : `${severity} ${code}`)),
    codes: result.findings.map(({ code }) => code),
    placesOf: (wanted) => result.findings.find(({ code }) => code === wanted)?.evidence?.map(placeOf),
  };
}

const python = (options, before = '') =>
  `from kafka import KafkaConsumer\n${before}\nKafkaConsumer("t", group_id="tolls", ${options})`;

test("a plain listener runs on its active profile's file", async () => {
  const files = {
    'src/main/java/Tolls.java':
      'import org.springframework.kafka.annotation.KafkaListener;\nclass Tolls {\n  @KafkaListener(topics = "t", groupId = "tolls")\n  void on(String toll) {}\n}',
    'src/main/resources/application.yaml': 'spring:\n  profiles:\n    active: dev\n',
    'src/main/resources/application-dev.yaml':
      'spring:\n  kafka:\n    consumer:\n      max-poll-records: 10\n      auto-offset-reset: earliest\n',
  };
  expect(await checked(files, { processing: '800ms' })).toMatchObject({ codes: [], files: [Object.keys(files)[0]] });
});

test("imported options are no second consumer, with defaults in place of the service's calls", async () => {
  const { files, codes } = await checked({
    'options.ts': "export const options = { groupId: 'tolls', sessionTimeout: 30000 };",
    'tolls.ts':
      "import 'kafkajs';\nimport { options } from './options';\nconst c = kafka.consumer(options);\nc.subscribe({ topic: 't', fromBeginning: true });",
  });
  expect([files, codes.includes('records-skipped')]).toEqual([['tolls.ts'], false]);
});

test('a package or a service can be called vendor or docs', async () => {
  const kept = ['a/src/main/java/docs', 'a/src/main/java/vendor', 'services/docs', 'services/vendor', 'vendor'];
  const left = ['a/docs', 'b/vendor/lib', 'docs', 'third_party/lib'];
  const { files } = await checked({
    ...Object.fromEntries(['.git/HEAD', 'a/pom.xml', 'b/go.mod', 'vendor/pom.xml'].map((path) => [path, ''])),
    ...Object.fromEntries(
      [...kept, ...left].map((path, at) => [`${path}/c.properties`, SOUND.replace('fares', `g${at}`)]),
    ),
  });
  expect(files).toEqual(kept.map((path) => `${path}/c.properties`));
});

test('a deciding value that was not read is listed, and not said to be outside its file', async () => {
  const { unread, inDoubt, findings } = await checked({
    'c.py': python('session_timeout_ms=T', 'T = 3000\nif live():\n  T = 45000'),
  });
  expect([unread, inDoubt]).toMatchObject([[{ consumer: 'tolls', setting: 'session_timeout_ms', line: 5 }], undefined]);
  expect(findings[0].message).toMatch(/^The value of session_timeout_ms could not be worked out/);
  expect((await checked({ 'c.properties': SOUND })).unread).toBeUndefined();
});

test.each([
  ['c.py', 'from kafka import KafkaConsumer\ndef make(ms=4000):\n  KafkaConsumer(group_id="g", session_timeout_ms=ms)'],
  [
    'c.js',
    "import 'kafkajs';\nfunction make(ms = 4000) {\n  kafka.consumer({ groupId: 'g', sessionTimeout: ms, maxWaitTimeInMs: 500 });\n}",
  ],
])("a parameter's default in %s gives only warnings", async (name, text) => {
  expect((await checked({ [name]: text })).grave).toEqual([
    'warning session-outside-broker-range',
    'warning few-heartbeats',
  ]);
});

test.each([
  [{ 'c.py': python('session_timeout_ms=T', 'from limits import T'), 'limits.py': '\nT = int(os.getenv("T", 45000))' }],
  [
    {
      'c.ts':
        "import 'kafkajs';\nimport { T } from './limits';\nkafka.consumer({ groupId: 'g', sessionTimeout: Number(process.env.S) || T.ms });",
      'limits.ts': '\nexport const T = { ms: 45000 };',
    },
  ],
])('an imported default cites its own line too', async (files) => {
  const [user, source] = Object.keys(files);
  expect((await checked(files)).placesOf('placeholder')).toEqual([`${user}:3`, `${source}:2`]);
});

test.each([
  ['r.ReadMessage(context.Background())', true],
  ['socket.ReadMessage()', false],
  ['conn.ReadMessage(maxBytes)', false],
])("whether %s is a kafka-go reader's is told by its argument", async (call, commits) => {
  const { codes } = await checked({
    'c.go': `r := kafka.NewReader(kafka.ReaderConfig{GroupID: "g"})\nm, _ := ${call}`,
  });
  expect(codes.includes('committed-before-handled')).toBe(commits);
});

const dotnet = (options, call = 'reader.StoreOffset(result);') => ({
  'Tolls.cs': `using Confluent.Kafka;
var config = new ConsumerConfig { GroupId = "tolls", ${options} };
using var reader = new ConsumerBuilder<Ignore, string>(config).Build();
${call}`,
});
const confluentPython = (options, call = 'self.c.store_offsets(message)') => ({
  'tolls.py': `from confluent_kafka import Consumer\nself.c = Consumer({"group.id": "tolls", ${options}})\n${call}`,
});
const confluentGo = (options, call) => ({
  'tolls.go': `c, err := kafka.NewConsumer(&kafka.ConfigMap{"group.id": "tolls", ${options}})\n_, err = ${call}`,
});

// rd_kafka_offsets_store returns INVALID_ARG while enable.auto.offset.store is on, whatever enable.auto.commit is.
test.each([
  ['StoreOffset', dotnet('EnableAutoOffsetStore = true, EnableAutoCommit = false')],
  ['StoreOffset', dotnet('EnableAutoOffsetStore = true', '_consumer?.StoreOffset(result);')],
  ['store_offsets', confluentPython('"enable.auto.offset.store": True')],
  ['StoreMessage', confluentGo('"enable.auto.offset.store": true', 'c.StoreMessage(m)')],
  ['StoreOffsets', confluentGo('"enable.auto.offset.store": true', 'w.consumer.StoreOffsets(offsets)')],
])('%s is an error while librdkafka stores offsets by itself', async (call, files) => {
  const { grave, findings } = await checked(files);
  expect(grave).toEqual(['error invalid-value']);
  expect(findings[0].message).toContain(`The code calls ${call}()`);
  expect(findings[0].set).toEqual({ 'enable.auto.offset.store': false });
});

test.each([
  ['the store is off in .NET', dotnet('EnableAutoOffsetStore = false')],
  ['the store is off in Python', confluentPython('"enable.auto.offset.store": False')],
  ['the store is off in Go', confluentGo('"enable.auto.offset.store": false', 'c.StoreMessage(m)')],
  ['its value is not known', dotnet('EnableAutoOffsetStore = Decide()')],
  ['more settings come from outside', confluentPython('"session.timeout.ms": 45000, **more')],
  ['the call is a comment', dotnet('EnableAutoOffsetStore = true', '// reader.StoreOffset(result);')],
  [
    "the method is a database's",
    confluentPython('"enable.auto.offset.store": True', 'db.store_offsets(self.c.position())'),
  ],
  ['the method is only defined', dotnet('EnableAutoOffsetStore = true', 'void StoreOffset(long offset) {}')],
])('storing an offset is no error where %s', async (_, files) => {
  expect(await checked(files)).toMatchObject({ grave: [], files: Object.keys(files) });
});

test.each([
  ['.NET', dotnet('', 'config.EnableAutoOffsetStore ??= false;\nreader.StoreOffset(result);')],
  ['Python', confluentPython('')],
  ['Go', confluentGo('', 'c.StoreMessage(m)')],
])('a call in %s that stores an offset shows that the default is not in force', async (_, files) => {
  const { grave, findings } = await checked(files);
  expect(grave).toEqual([]);
  expect(findings.map(({ code }) => code)).not.toContain('committed-before-handled');
  expect(findings.find(({ code }) => code === 'assumed').message).toContain('it is taken to be made elsewhere');
});

test("no default is assumed for .NET's settings that start as a copy of others", async () => {
  const codesWith = async (start) => {
    const text = `using Confluent.Kafka;\nvar config = new ConsumerConfig${start} { GroupId = "tolls", HeartbeatIntervalMs = 50000 };`;
    return (await checked({ 'Tolls.cs': text })).grave;
  };
  expect(await codesWith('()')).not.toEqual([]);
  expect(await codesWith('(shared)')).toEqual([]);
});

test("the GROUP_ID of Debezium's worker is no consumer's", async () => {
  const text =
    'services:\n  cdc:\n    environment:\n      BOOTSTRAP_SERVERS: k:9092\n      GROUP_ID: workers\n      CONFIG_STORAGE_TOPIC: configs\n';
  const { read } = await checked({ 'compose.yaml': text }, {}, 'compose.yaml');
  expect(read.consumers.map(({ framework, groupId }) => [framework, groupId])).toEqual([['Kafka Connect', undefined]]);
  expect((await checked({ 'compose.yaml': text, 'c.properties': SOUND })).files).toEqual(['c.properties']);
});

test.each([
  ['session_timeout_ms=10000', ['warning held-up-rebalance']],
  ['session_timeout_ms=60000', []],
  ['session_timeout_ms=10000, rebalance_timeout_ms=60000', []],
])("aiokafka's rebalance timeout is checked against a record of 30 s with %s", async (options, grave) => {
  const text = `from aiokafka import AIOKafkaConsumer\nAIOKafkaConsumer("t", group_id="g", ${options})`;
  expect(await checked({ 'c.py': text }, { processing: '30s' })).toMatchObject({ grave, files: ['c.py'] });
});

test('a file that only names the group of a consumer in code is no second consumer', async () => {
  const { files } = await checked({
    'appsettings.json': '{ "Kafka": { "BootstrapServers": "b:9092", "GroupId": "tolls" } }',
    'Jobs/Tolls.cs':
      'using Confluent.Kafka;\nvar config = new ConsumerConfig {\n GroupId = settings.GroupId,\n EnableAutoCommit = false\n};\nnew ConsumerBuilder<Ignore, string>(config).Build();',
  });
  expect(files).toEqual(['Jobs/Tolls.cs']);
});

test("a producer with a consumer's key is no consumer", async () => {
  const producer = 'class A { void a() { props.put("auto.offset.reset", "latest"); new KafkaProducer<>(props); } }';
  expect((await checked({ 'A.java': producer, 'b.py': python('') })).files).toEqual(['b.py']);
});

test('a consumer without a group is not said to commit too early', async () => {
  const codesOf = async (options) =>
    (
      await checked({
        'a.py': `from aiokafka import AIOKafkaConsumer\nAIOKafkaConsumer("t", ${options}enable_auto_commit=True)`,
      })
    ).codes;
  expect(await codesOf('group_id="g", ')).toContain('committed-before-handled');
  expect(await codesOf('')).not.toContain('committed-before-handled');
});
