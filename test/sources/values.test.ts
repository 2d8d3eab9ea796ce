import { expect, test } from 'vitest';
import { checkSettings } from '../../src/diagnose/settings/check.ts';
import { verdictOn } from '../../src/report/consumers.ts';
import { findConsumers } from '../../src/sources/config/consumers.ts';
import { readUnits } from '../../src/sources/config/formats/units.ts';
import { KafkaRebalanceError } from '../../src/text/error.ts';
import { dice, seeds } from '../support/random-group.ts';

const SESSION = 'session.timeout.ms';

/** Checks the first file, with the others as its neighbours. */
function check(files, processingMs) {
  const all = Object.entries(files).map(([file, text]) => ({ file, text }));
  const neighbours = { endingWith: (ending) => all.filter(({ file }) => `/${file}`.endsWith(`/${ending}`)) };
  const { consumers, problems } = findConsumers(readUnits(all[0].text, all[0].file, neighbours));
  return { consumers, ...checkSettings({ consumers, doubts: problems }, { restartMs: 30_000, processingMs }) };
}

const java = (value, before = '') => `${before}\nclass A {\n  void run() {\n    p.put("${SESSION}", ${value});\n  }\n}`;
const python = (value, before = '') => `${before}\nc = Consumer({"group.id": "g", "${SESSION}": ${value}})`;
const go = (value, before = '') =>
  `package a\n${before}\nfunc run(cfg Config) {\n\tc := sarama.NewConfig()\n\tc.Consumer.Group.Session.Timeout = ${value}\n}`;
const js = (value, before = '') => `${before}\nkafka.consumer({ groupId: 'g', sessionTimeout: ${value} });`;
const csharp = (value, before = '') => `${before}\nvar c = new ConsumerConfig { SessionTimeoutMs = ${value} };`;
const pod = (value) =>
  `apiVersion: v1\nkind: Pod\nspec:\n  containers:\n    - env:\n        - name: KAFKA_SESSION_TIMEOUT_MS\n          value: ${value}\n`;
const [MAIN, RESOURCES] = ['a/src/main/java/acme', 'a/src/main/resources'];

test("a listener's placeholder with an empty default is filled from the application's file", () => {
  const { consumers } = check({
    [`${MAIN}/A.java`]: `class A {\n  @KafkaListener(groupId = "\${app.group:}")\n  void on(String s) {}\n}`,
    [`${RESOURCES}/application.properties`]: 'app.group=tolls',
  });
  expect(consumers.map(({ name }) => name)).toEqual(['tolls']);
});

/** Each sets a session of 4 s, which the broker refuses. */
const FOLLOWED = [
  ['the default of limit', { 'a.py': `def a(t, limit=4000):\n  ${python('limit').trim()}\na("t")` }],
  [
    'the default of T',
    { 'a.py': python('s.limit', 'class S:\n  limit: int = field(default_factory=lambda: int(os.getenv("T", 4000)))') },
  ],
  ['the default of limit', { 'a.js': js('limit', 'const { limit = 4000 } = options;') }],
  ['the default of A:T', { 'A.cs': csharp('all.GetValue<int>("A:T", 4000)') }],
  ['the default of T', { 'a.py': python('int(os.getenv("T", "4000"))') }],
  ['the default of T', { 'a.py': python('int(os.environ.get("T") or 4) * 1000') }],
  ['the default of T', { 'a.py': python('limit', 'limit = config("T", default=4000, cast=int)') }],
  ['the default of limit', { 'a.py': python('s.limit', 'class S(BaseSettings):\n  limit: int = Field(4000, gt=0)') }],
  [
    'the default of limit',
    {
      'a.py': `class R:\n  def __init__(self, limit: int | None = 4000):\n    self.limit = limit\n  def run(self):\n    ${python('self.limit').trim()}`,
    },
  ],
  ['LIMIT in limits.py', { 'app/a.py': python('LIMIT', 'from .limits import LIMIT'), 'app/limits.py': 'LIMIT = 4000' }],
  [
    'the default of limit',
    {
      'app/a.py': python('settings.limit', 'from app.config import load\nsettings = load()'),
      'app/config.py': '@dataclass\nclass Settings:\n  limit: int = 4000\n\ndef load():\n  return Settings()',
    },
  ],
  ['the default of T', { 'A.java': java('Integer.parseInt(System.getenv().getOrDefault("T", "4000"))') }],
  ['the default of T', { 'A.java': java('Optional.ofNullable(System.getenv("T")).orElse("4000")') }],
  ['the default of a.t', { 'A.java': java('env.getProperty("a.t", Integer.class, 4000)') }],
  ['the default of a.t', { 'A.java': java('limit', `@Value("\${a.t:4000}")\nprivate int limit;`) }],
  [
    'the default of limit',
    { 'A.java': java('limit', 'private int limit = 4000;\nvoid setLimit(int limit) {\n  this.limit = limit;\n}') },
  ],
  [
    'a.t in application.yml',
    {
      [`${MAIN}/A.java`]: java('limit', `@Value("\${a.t:9000}") int limit;`),
      [`${RESOURCES}/application.yml`]: 'a:\n  t: 4000',
      'b/src/main/resources/application.yml': 'a:\n  t: 1',
    },
  ],
  [
    'LIMIT in Limits.java',
    {
      'x/A.java': java('Limits.LIMIT', 'import com.acme.Limits;'),
      'com/acme/Limits.java': 'class Limits {\n  public static final int LIMIT = 4 * 1000;\n}',
    },
  ],
  [
    'kafka.time-limit in application.properties',
    {
      [`${MAIN}/A.java`]: java('own.getTimeLimit()', 'private final Own own;'),
      [`${MAIN}/Own.java`]: 'class Own {\n  private int timeLimit = 9000;\n}',
      [`${RESOURCES}/application.properties`]: 'kafka.time-limit=4000',
    },
  ],
  ['the default of T', { 'A.kt': `put("${SESSION}", System.getenv("T")?.toInt() ?: 4000)` }],
  [
    'the default of a.t',
    { 'A.kt': `class A(@Value("\\\${a.t:4000}") val limit: Int) {\n  fun f() = put("${SESSION}", limit)\n}` },
  ],
  ['the default of T', { 'A.scala': `Map("${SESSION}" -> sys.env.getOrElse("T", "4000"))` }],
  ['the default of T', { 'a.go': go('getEnvDuration("T", 4*time.Second)') }],
  ['the default of T', { 'a.go': go('time.Duration(getEnvInt("T", 4)) * time.Second') }],
  [
    'the default of Limit',
    { 'a.go': go('cfg.Limit', 'type Config struct {\n\tLimit time.Duration `env:"T" envDefault:"4s"`\n}') },
  ],
  [
    'Limit in limits.go',
    {
      'a/a.go': go('limits.Limit', 'import (\n\t"example.com/m/limits"\n)'),
      'limits/limits.go': 'package limits\nconst (\n\tLimit time.Duration = 4 * time.Second\n)',
    },
  ],
  ['the default of T', { 'a.js': js('Number(process.env.T ?? 4000)') }],
  ['the default of T', { 'a.js': js('process.env.T ? parseInt(process.env.T, 10) : 4000') }],
  ['the default of T', { 'a.ts': js("this.config.get<number>('T', 4000)") }],
  ['the default of limit', { 'a.ts': `function start({ limit = 4000 }: Options) {\n  ${js('limit').trim()}\n}` }],
  [
    'the default of T',
    {
      'src/kafka/a.ts': js('config.kafka.limit', "import { config } from '../config.js';"),
      'src/config.ts':
        "export const config = {\n  http: { limit: 1 },\n  kafka: { limit: parseInt(process.env.T || '4000') },\n};",
    },
  ],
  [
    'LIMIT in index.js',
    { 'a.js': js('LIMIT', "const { LIMIT } = require('./limits');"), 'limits/index.js': 'exports.LIMIT = 4000;' },
  ],
  [
    'sessionTimeout in options.ts',
    {
      'a.ts': "import { options } from './options';\nkafka.consumer(options);",
      'options.ts': "export const options = { groupId: 'g', sessionTimeout: 4 * 1000 };",
    },
  ],
  [
    'the default of T',
    {
      'a.js': "const config = require('./config');\nkafka.consumer({ ...config.kafka, groupId: 'g' });",
      'config.js': 'module.exports = { kafka: { sessionTimeout: Number(process.env.T) || 4000 } };',
    },
  ],
  ['the default of T', { 'A.cs': csharp('int.Parse(Environment.GetEnvironmentVariable("T") ?? "4000")') }],
  [
    'the default of Limit',
    {
      'A.cs': csharp('own.Value.Limit', 'IOptions<Own> own;'),
      'Own.cs': 'class Own {\n  public int Limit { get; set; } = 4000;\n}',
    },
  ],
  ['the default of .Values.a.t', { 'chart/templates/pod.yaml': pod('{{ .Values.a.t | default 4000 | quote }}') }],
  [
    '.Values.a.t in values.yaml',
    {
      'chart/templates/pod.yaml': pod('"{{ default 9000 .Values.a.t }}"'),
      'chart/values.yaml': 'a:\n  t: 4000',
      'values.yaml': 'a:\n  t: 1',
    },
  ],
  [
    'the default of T',
    {
      'a.yaml': `kind: Template\nobjects:\n-${pod(`\${T}`).replace(/^/gm, '  ').slice(1)}\nparameters:\n- name: T\n  value: '4000'`,
    },
  ],
];

test.each(FOLLOWED)('a finding says that its value comes from %s, in %j', (origin, files) => {
  const { consumers, findings } = check(files);
  expect(consumers.map(({ settings }) => settings.values[SESSION])).toEqual([4000]);
  expect(findings[0]).toMatchObject({
    code: 'session-outside-broker-range',
    message: expect.stringContaining(` comes from ${origin}.`),
  });
});

test('a finding points at the line that has the value', () => {
  const { findings } = check({ 'a.py': python('L', 'from b import L'), 'b.py': '\n\nL = 4000' });
  expect(findings[0].evidence).toEqual([
    { file: 'a.py', line: 2 },
    { file: 'b.py', line: 3 },
  ]);
});

test.each([
  ['a lookup without a default', { 'a.py': python('int(os.getenv("T"))') }],
  ['a choice between values', { 'a.js': js('isLocal ? slow() : 4000') }],
  ['a variable that changes', { 'a.py': python('limit', 'limit = 4000\nlimit *= 10') }],
  [
    "another function's parameter",
    { 'a.py': `def a(limit=4000):\n  pass\ndef b(limit):\n  ${python('limit').trim()}` },
  ],
  ['a default that a call replaces', { 'a.py': `def a(limit=4000):\n  ${python('limit').trim()}\na(limit=9000)` }],
  [
    'a field that a parameter hides',
    { 'A.java': `int limit = 4000;\nvoid run(int limit) {\n  p.put("${SESSION}", limit);\n}` },
  ],
  ["another object's member", { 'a.go': go('cfg.Timeout', 'var web = http.Client{Timeout: 4 * time.Second}') }],
  ['a duration without a unit', { 'a.go': go('getEnvDuration("T", 30)') }],
  ['a default that the code converts', { 'A.java': java('limit', `@Value("\${a.t:45s}") Duration limit;`) }],
  [
    'a map that starts as a copy',
    {
      'A.java':
        'var p = new HashMap<>(Base.all());\np.put("group.id", "g");\np.put("max.poll.records", 5);\np.put("max.poll.interval.ms", 9000);',
    },
  ],
  [
    'a default that a call replaces by its place',
    { 'a.py': `def a(t, limit=4000):\n  ${python('limit').trim()}\na("t", LIMIT)` },
  ],
  ['a second import', { 'a.py': python('L', 'from b import L'), 'b.py': 'from c import M\nL = M', 'c.py': 'M = 4000' }],
  ['a file that is not imported', { 'a.py': python('L'), 'b.py': 'L = 4000' }],
  ['a template that computes', { 'templates/a.yaml': pod('{{ mul .Values.t 1000 }}'), 'values.yaml': 't: 30' }],
])('%s is not guessed, and earns no all-clear', (_, files) => {
  const checked = check(files);
  expect(checked.consumers.map(({ settings }) => settings.unknown.has(SESSION))).toEqual([true]);
  expect(verdictOn(checked)).toMatch(/^No value was read for \S*session.?timeout/i);
});

const found = (files, processingMs) =>
  check(files, processingMs)
    .findings.map(({ severity, code, message, fix }) => `${severity} ${code}: ${message} ${fix}`)
    .join('\n');

test.each([
  [
    { 'a.js': "require('kafkajs');\nkafka.consumer({ groupId: 'g', maxPollInterval: 900000 });" },
    /warning no-effect: KafkaJS has no maxPollInterval \(900,000\).*slow handler is sessionTimeout/,
  ],
  [
    { 'a.py': 'from kafka import KafkaConsumer\nKafkaConsumer(group_id="g", rebalance_timeout_ms=9000)' },
    /error not-in-client: kafka-python has no rebalance_timeout_ms \(9,000\)/,
  ],
  [
    { 'a.py': 'KafkaConsumer(partition_assignment_strategy=[CooperativeStickyAssignor, RangePartitionAssignor])' },
    /error strategies-cannot-mix/,
  ],
  [
    { 'a.go': 'r := kafka.NewReader(kafka.ReaderConfig{GroupID: "g"})\nm, err := r.ReadMessage(ctx)' },
    /info committed-before-handled: The code reads with ReadMessage.*FetchMessage/,
  ],
  [{ 'a.go': 'kgo.NewClient(kgo.ConsumerGroup("g"), kgo.BlockRebalanceOnPoll())' }, /warning held-up-rebalance/],
  [
    { 'a.go': 'kgo.NewClient(kgo.ConsumeStartOffset(kgo.NewOffset().AtEnd()))' },
    /info records-skipped: kgo.ConsumeStartOffset is/,
  ],
  [
    { 'a.go': 'c := sarama.NewConfig()\nc.Consumer.Group.Rebalance.Timeout = 5 * time.Minute' },
    /warning join-outlasts-read-timeout.*Set Net.ReadTimeout to 305 \* time.Second/,
  ],
  [
    { 'a.py': 'from kafka import KafkaConsumer\nKafkaConsumer(group_id="g", consimer_timeout_ms=9000)' },
    /error misspelt-key: consimer_timeout_ms \(9,000\).*Write it as consumer_timeout_ms/,
  ],
  [
    { 'a.py': 'from kafka import KafkaConsumer\nKafkaConsumer("t", max_poll_records=9)' },
    /^warning slow-batch-loop.*gives no group_id/,
  ],
  [{ 'a.js': js('300000') }, /info rare-commits: autoCommitInterval is not set/],
])("the client's own rules hold for %j", (files, expected) => {
  expect(found(files, 90_000)).toMatch(expected);
});

test.each([
  ['a.py', 'from aiokafka import AIOKafkaConsumer\nAIOKafkaConsumer(group_id="g", rebalance_timeout_ms=9000)'],
  ['a.go', 'c := sarama.NewConfig()\nc.Consumer.Group.Rebalance.Timeout = time.Minute'],
])('sound options in %s raise no alarm', (file, text) => {
  expect(verdictOn(check({ [file]: text }))).toBe(
    "No errors and no warnings in the settings. The handlers' logic is not checked.",
  );
});

test("a producer's read timeout makes no consumer", () => {
  expect(check({ 'a.go': 'c := sarama.NewConfig()\nc.Net.ReadTimeout = time.Second' }).consumers).toEqual([]);
});

test('a handler that hands its payload on heartbeats if the file does', () => {
  const run = "const c = kafka.consumer({ groupId: 'g' });\nc.run({ eachBatch: (payload) => handle(payload) });";
  expect(found({ 'a.js': run }, 100)).toMatch(/^warning batch-without-heartbeat/);
  expect(found({ 'a.js': `${run}\nconst handle = ({ heartbeat }) => heartbeat();` }, 100)).not.toMatch(/warning|error/);
});

test('files that are garbled anywhere are read or refused without a crash, and no secret is shown', () => {
  for (const seed of seeds(1500)) {
    const { pick } = dice(seed);
    const files = { ...pick(FOLLOWED)[1] };
    const [file, text] = pick(Object.entries(files));
    const at = pick([...text].map((_, index) => index));
    const noise = pick(['', '(', ')', '"', '{', '\n', ',', '=', '.', '"hunter2 x"']);
    files[file] = text.slice(0, at) + noise + text.slice(at + pick([0, 1, 9, 999]));
    let said = '';
    try {
      said = found(files);
    } catch (error) {
      expect(error, files[file]).toBeInstanceOf(KafkaRebalanceError);
    }
    expect(said, files[file]).not.toContain('hunter2');
  }
});

const BRANCHES = pod('4000').replace(
  / +value.*\n/,
  (line) => `{{- if .Values.quick }}\n${line}{{- else }}\n${line.replace('4', '9')}{{- end }}\n`,
);

test.each([
  ['quick: true', 4000],
  ['quick: false', 9000],
])("with %j in a chart's values, its template's branches give %d", (values, ms) => {
  const { consumers } = check({ 'templates/a.yaml': BRANCHES, 'values.yaml': values });
  expect(consumers.map(({ settings }) => settings.values[SESSION])).toEqual([ms]);
});

test('a template whose branches cannot be decided is in doubt, at the line of its setting', () => {
  const { inDoubt, findings } = check({ 'templates/a.yaml': BRANCHES });
  expect([inDoubt, findings]).toMatchObject([true, [{ code: 'unplaced-key', evidence: [{ line: 6 }] }]]);
});
