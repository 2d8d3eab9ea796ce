import { describe, expect, test } from 'vitest';
import { explain } from '../support/explain.ts';
import {
  broker,
  codes,
  ends,
  graded,
  id,
  java,
  joined,
  kafkajs,
  POLL,
  read,
  stamp,
  starts,
} from '../support/log-lines.ts';
import { dice, seeds } from '../support/random-group.ts';

const DAY = 86_400;
const messageOf = (lines) => read(lines).findings[0].message;
const subscribes = (at, topic = 't', client = 'app') => java(at, `Subscribed to topic(s): ${topic}`, client);
const unanswered = (at) =>
  java(
    at,
    'Group coordinator b:9092 (id: 1 rack: null) is unavailable or invalid due to cause: session timed out without receiving a heartbeat response.',
  );
const leaves = (at, member) =>
  java(at, `Member ${member} sending LeaveGroup request to coordinator b due to the consumer is being closed`);

describe('who speaks', () => {
  const listeners = [subscribes(0, 'loans', 'a'), subscribes(1, 'fines', 'b')];

  test('members that read different topics are two applications only in two processes', () => {
    expect(codes(listeners)).not.toContain('shared-group-id');
    expect(codes(listeners.map((line, at) => `service-${at}  | ${line}`))).toEqual(['shared-group-id']);
    expect(explain({ ...listeners }).findings).toMatchObject([{ code: 'shared-group-id' }]);
  });

  test("one container's join is not the return of another's member", () => {
    const lines = [
      `a-1  | ${joined(0, 1)}`,
      `a-1  | ${java(400, POLL)}`,
      `a-2  | ${joined(500, 3)}`,
      `a-1  | ${stamp(2000)} INFO up`,
    ];
    expect(codes(lines)).toEqual(['never-rejoined']);
  });

  test("a broker's log shows a Connect worker by its member id, and a sink's consumer is none", () => {
    const removal = (name) => starts(0, 4, `Removing member ${id(name)} on LeaveGroup; client reason: ${POLL}`);
    expect(read(removal('connect-1')).findings).toMatchObject([
      { fix: expect.stringContaining('rebalance.timeout.ms') },
    ]);
    expect(codes(removal('connector-consumer-files-0'))).toEqual(['slow-batch']);
  });

  test('a client that never joins is not removed when its commit is refused', () => {
    const refused = java(
      9,
      'Offset commit failed on partition t-0 at offset 5: The coordinator is not aware of this member.',
    );
    expect(codes([java(0, 'Assigned to partition(s): t-0'), refused])).toEqual(['shared-group-id']);
    expect(codes([subscribes(0), refused])).toEqual(['thrown-out']);
  });

  test("numbers in Java's client ids tell new consumers of one process from restarts and from listeners", () => {
    const lives = (nameAt) =>
      [0, 1, 2, 3, 4].flatMap((life) => [
        java(
          10 * life,
          `Request joining group due to: need to re-join with the given member-id: ${id(nameAt(life), life)}`,
          nameAt(life),
        ),
        joined(10 * life + 1, 2 * life + 1, nameAt(life)),
        leaves(10 * life + 5, id(nameAt(life), life)),
      ]);
    expect(graded(lives((life) => `consumer-g-${life + 1}`))).toEqual(['warning short-lived-consumers']);
    expect(graded(lives(() => 'consumer-g-1'))).toEqual(['warning crash-loop']);
  });

  test('a process that is started again and again is no storm', () => {
    const lines = Array.from({ length: 25 }, (_, life) => [subscribes(50 * life), joined(50 * life + 3, life)]);
    expect(graded(lines.flat())).toEqual(['warning crash-loop']);
  });
});

describe('corroboration', () => {
  test.each([
    ['a new generation', [joined(103, 3)], 'missed-heartbeats'],
    [
      "the broker's line",
      [broker(101, `Member ${id('app')} in group g has failed, removing it from the group`)],
      'missed-heartbeats',
    ],
    ['nothing', [], undefined],
    ['the same generation', [joined(103, 1)], undefined],
    ['a join an hour later', [joined(3700, 3)], undefined],
    ['a restart', [subscribes(110), joined(113, 3)], undefined],
  ])('unanswered heartbeats that are followed by %s', (_, after, removal) => {
    const found = codes([joined(0, 1), unanswered(100), ...after]);
    expect(found.filter((code) => code !== 'coordinator-trouble')).toEqual(removal ? [removal] : []);
  });

  test.each([
    ['ISO', (at) => stamp(at)],
    ['Tomcat', (at) => `${stamp(at).slice(8, 10)}-Jan-2030 ${stamp(at).slice(11, 23)}`],
    ['Kibana', (at) => `Jan ${Number(stamp(at).slice(8, 10))}, 2030 @ ${stamp(at).slice(11, 23)}`],
  ])('two timeouts are a loop only if they are close, with dates in the form of %s', (_, dateOf) => {
    const twice = (gap) => [0, gap].map((at) => `${dateOf(at)} WARN ${POLL}`);
    expect([graded(twice(400)), graded(twice(28 * DAY))]).toEqual([['error slow-batch-loop'], ['warning slow-batch']]);
  });

  test('two timeouts without dates are no loop, and neither are two crashes weeks apart', () => {
    expect(graded([POLL, POLL])).toEqual(['warning slow-batch']);
    const crash = (at) => [
      kafkajs(at, '[Consumer] Crash: KafkaJSNumberOfRetriesExceeded: no'),
      kafkajs(at + 1, '[Consumer] Restarting the consumer in 300ms'),
    ];
    expect(graded([...crash(0), ...crash(28 * DAY)])).toEqual(['warning consumer-stopped']);
  });

  test('a member that stays out until it is restarted has hung', () => {
    const lines = [subscribes(0), joined(1, 1), java(400, POLL), subscribes(4000), joined(4003, 3)];
    expect(read(lines).findings).toMatchObject([
      { code: 'never-rejoined', severity: 'error', message: expect.stringContaining('restarted 1h later') },
    ]);
  });

  test('clean restarts are an error only where they disturb another member', () => {
    const lives = (endOf) =>
      [0, 1, 2, 3].flatMap((life) => [
        starts(60 * life, 2 * life, `Adding new member ${id('app', life)}`),
        ends(60 * life + 1, 2 * life + 1),
        starts(
          60 * life + 30,
          2 * life + 1,
          `Removing member ${id('app', life)} on LeaveGroup; client reason: the consumer is being closed`,
        ),
        endOf(60 * life + 32, 2 * life + 2),
      ]);
    expect(graded(lives(ends))).toEqual(['error crash-loop']);
    expect(graded(lives((at, generation) => broker(at, `Group g with generation ${generation} is now empty`)))).toEqual(
      ['warning crash-loop'],
    );
  });

  describe("sessions that time out in a broker's log", () => {
    /** Each consumer joins at one of these minutes, and is killed. The broker removes it 75 seconds after its join. */
    const killed = (minutes, nameAt = (_life) => 'console-consumer') =>
      minutes.flatMap((minute, life) => {
        const [at, member] = [60 * minute, id(nameAt(life), minute)];
        return [
          starts(at, 2 * life, `Adding new member ${member} with group instance id None`),
          ends(at + 3, 2 * life + 1),
          broker(at + 75, `Member ${member} in group g has failed, removing it from the group`),
          starts(at + 75, 2 * life + 1, `removing member ${member} on heartbeat expiration`),
          broker(at + 75, `Group g with generation ${2 * life + 2} is now empty`),
        ];
      });
    const BY_HAND = [0, 3, 6, 70, 190, 199, 211, 400, 402, 610];
    const [sameName, ownName] = [() => 'app', (life) => `app${life}`];

    test.each([
      ['runs by hand, of which some follow at once', BY_HAND, sameName],
      ['such runs under client ids of their own', BY_HAND, ownName],
      ['a job that runs every ten minutes', [0, 10, 20, 30, 40], sameName],
    ])('are no loop if they end %s', (_, minutes, nameAt) => {
      expect(graded(killed(minutes, nameAt))).toEqual(['warning missed-heartbeats']);
    });

    test.each([
      ['at once', [0, 2, 4], sameName],
      ['under a new client id', [0, 2, 4], ownName],
      ['after the longest back-off of Kubernetes', [0, 7, 14, 21], sameName],
      ['until it is stopped for some hours', [0, 2, 4, 6, 300], sameName],
      ['after many timeouts that stand alone', [0, 60, 120, 180, 240, 300, 302, 304, 306], sameName],
      ['with a back-off that outgrows the limit, as it starts slowly', [0, 5, 10, 16, 25, 35, 45, 55, 65], sameName],
    ])('are a loop if the process is restarted %s', (_, minutes, nameAt) => {
      expect(graded(killed(minutes, nameAt))).toEqual(['error crash-loop']);
    });

    /** Members that join and stay. */
    const joining = (minute, name) => [
      starts(60 * minute, 100 + minute, `Adding new member ${id(name, minute)} with group instance id None`),
      ends(60 * minute + 3, 101 + minute),
    ];

    test('of one scale-in count once, and do not hide a later loop', () => {
      const minutes = [0, 0.01, 0.02, 0.03, 0.04, 0.05, 60, 62, 64];
      expect(graded(killed(minutes, sameName))).toEqual(['error crash-loop', 'warning common-cause']);
    });

    test('are a loop of two rounds, though the fix comes an hour later', () => {
      expect(graded([...killed([0, 2], sameName), ...joining(60, 'app')])).toEqual(['error crash-loop']);
    });

    test("are no loop where only another client's join follows each", () => {
      const lines = [0, 10, 20, 30].flatMap((minute) => [...killed([minute]), ...joining(minute + 3, `app${minute}`)]);
      expect(graded(lines)).toEqual(['warning missed-heartbeats']);
    });

    test("of runs by hand do not hide another client's loop", () => {
      const lines = [...killed(BY_HAND), ...killed([700, 702, 704], sameName)];
      expect(graded(lines)).toEqual(['error crash-loop']);
    });
  });

  test('a process whose two timers run out together was paused, and its handler is not blamed', () => {
    expect(codes([joined(0, 1), unanswered(900), java(900.5, POLL), joined(901, 3)])).toEqual(['clock-jump']);
  });
});

describe("Kafka's errors", () => {
  test.each([
    'err=FENCED_INSTANCE_ID',
    'reason: :fenced_instance_id',
    'org.apache.kafka.common.errors.FencedInstanceIdException: no',
    'kafka.errors.FencedInstanceIdError',
    'RD_KAFKA_RESP_ERR_FENCED_INSTANCE_ID',
    'ErrorCode.FencedInstanceId',
    '[82] Fenced Instance ID: no',
    'Broker: Static consumer fenced by other consumer with same group.instance.id',
    'The broker rejected this static consumer since another consumer with the same group.instance.id has registered',
  ])('%s is a fenced instance id', (text) => {
    expect(codes(`${stamp(0)} ${text}`)).toEqual(['shared-instance-id']);
  });

  test.each([
    'IS_FENCED_INSTANCE_ID=false',
    'fenced_instance_id_total 0',
    'MyCommitFailedException: no',
    '\tat org.apache.kafka.common.errors.FencedInstanceIdException.<init>(A.java:1)',
    broker(0, 'Dynamic member with unknown member id joins group g in Empty state.'),
    broker(0, 'Answered a heartbeat with UNKNOWN_MEMBER_ID'),
    `${stamp(0)} INFO [Producer clientId=p] no\norg.apache.kafka.common.errors.TopicAuthorizationException: [consumers]`,
  ])('%s names no error of a member', (text) => {
    expect(codes(text)).toEqual(['nothing-relevant']);
  });

  test('a refusal is an error until the member gets past it', () => {
    const denied = java(1, 'Error while fetching metadata with correlation id 2 : {t=TOPIC_AUTHORIZATION_FAILED}');
    const assigned = (at, partitions) =>
      java(at, `Notifying assignor about the new Assignment(partitions=[${partitions}])`);
    expect(read([denied, joined(2, 1), assigned(2, '')]).findings[0]).toMatchObject({
      severity: 'error',
      fix: expect.stringContaining('READ on the topic'),
    });
    expect(graded([denied, joined(2, 1), assigned(2, 't-0')])).toEqual([
      'info broker-refuses',
      'info harmless-rebalance',
    ]);
  });

  test("the broker's own reason is given as the cause", () => {
    const lines = [starts(0, 1, 'Updating metadata for member m during Stable'), ends(1, 2)];
    expect(messageOf(lines)).toContain('"Updating metadata for member" as its reason');
    expect(messageOf(lines)).not.toContain('not in these lines');
  });

  test('a cluster that cannot create the offsets topic is told so', () => {
    const line = `[${stamp(0)}] ERROR [KafkaApi-1] Number of alive brokers '1' does not meet the required replication factor '3' for the offsets topic (kafka.server.KafkaApis)`;
    expect(read([line, line.replace(stamp(0), stamp(60))]).findings).toMatchObject([
      { severity: 'error', fix: expect.stringContaining('offsets.topic.replication.factor=1') },
    ]);
  });
});

describe('an error that is not understood', () => {
  test.each([
    [java(5, 'The widget broke').replace('INFO', 'ERROR'), 'The widget broke'],
    [`${stamp(5)} ERROR 7 --- [main] com.acme.OrderConsumer : Cannot store order 17`, 'Cannot store order…'],
    [
      `[${stamp(5)}] ERROR [GroupCoordinator 1]: The widget broke (kafka.coordinator.group.GroupCoordinator)`,
      'The widget broke',
    ],
    [kafkajs(5, 'The widget broke', { level: 'ERROR' }), 'The widget broke'],
  ])('%s is quoted in place of an all-clear', (line, quote) => {
    expect(read([joined(0, 1), line]).findings).toMatchObject([
      { code: 'lines-not-understood', message: expect.stringContaining(`"${quote}"`) },
      { code: 'rebalancing' },
    ]);
  });

  test.each([
    'password hunter2',
    'sasl.jaas.config: x required hunter2',
    'with https://me:hunter2@host/',
    'me:hunter2@host',
    'x=hunter2',
    'for {"card":"hunter2"}',
    "for 'hunter2'",
    'Authorization: Bearer hunter2',
    'hunter2abcdefghijklmnop',
  ])('is cut before %s', (secret) => {
    const message = messageOf(java(0, `Login failed ${secret}`).replace('INFO', 'ERROR'));
    expect([message.includes('"Login failed'), message.includes('hunter2')]).toEqual([true, false]);
  });
});

const librdkafka = (at, handle, text) =>
  `%4|${1_893_456_000 + at}.000|X|rdkafka#consumer-${handle}| [thrd:main]: ${text}`;
const error = (at, text) => `${stamp(at)} ERROR ${text}`;
const finds = (at) => `[sarama] ${stamp(at)} client/coordinator coordinator for g is #2 (b:9092)`;
const timesOut = (at, port) => error(at, `from consumer: read tcp 192.0.2.1:4000->192.0.2.2:${port}: i/o timeout`);

test.each([
  [
    "another group's join does not revive a consumer that stopped",
    [java(0, 'JoinGroup failed due to fatal error: Group authorization failed.', 'a', 'other'), joined(5, 1)],
    ['error consumer-stopped', 'info harmless-rebalance'],
  ],
  [
    "an application's error of the same name is not Kafka's, but rules out an all-clear",
    [joined(0, 1), error(5, 'GET /teams/x rejected: INVALID_GROUP_ID')],
    ['info lines-not-understood', 'info rebalancing'],
  ],
  [
    "a producer's failed login is not the group's",
    [
      joined(0, 1),
      error(5, '[kafka-producer-network-thread | p] no'),
      'org.apache.kafka.common.errors.SaslAuthenticationException: no',
    ],
    ['info lines-not-understood', 'info rebalancing'],
  ],
  [
    'a container that was killed earns no all-clear',
    [joined(0, 1), 'app-1 exited with code 137'],
    ['info lines-not-understood', 'info rebalancing'],
  ],
  [
    'a Streams client in the state ERROR has stopped',
    [joined(0, 1), `${stamp(5)} INFO stream-client [a] State transition from PENDING_ERROR to ERROR`],
    ['error consumer-stopped'],
  ],
  [
    "a database's timeouts are no held join",
    [finds(0), timesOut(30, 5432), finds(32), timesOut(62, 5432)],
    ['info nothing-relevant'],
  ],
  ["the coordinator's are", [finds(0), timesOut(30, 9092), finds(32), timesOut(62, 9092)], ['error held-up-rebalance']],
  [
    'consumers of one process that time out together share a cause, and are no loop',
    [1, 2, 3, 4].map((handle) => librdkafka(0, handle, 'Application maximum poll interval (300000ms) exceeded by 9ms')),
    ['warning common-cause', 'warning slow-batch'],
  ],
  [
    'a request that waits behind a join shows a held-up rebalance',
    librdkafka(
      0,
      1,
      'Timed out OffsetFetchRequest in flight (after 150177ms, timeout #0): possibly held back by preceeding blocking JoinGroupRequest',
    ),
    ['warning held-up-rebalance'],
  ],
  [
    'pods that start one after another and stay are not restarted',
    [0, 1, 2, 3, 4].flatMap((pod) => [
      subscribes(20 * pod),
      ...Array.from({ length: pod + 1 }, () => joined(20 * pod + 3, pod + 1)),
    ]),
    ['info harmless-rebalance'],
  ],
])('%s', (_, lines, expected) => {
  expect(graded(lines)).toEqual(expected);
});

test.each([
  'failed for payload={"msg":"Jane Doe"}',
  'cannot parse record: Jane Doe',
  'for alice/Jane',
  '{a} password=x ERROR Jane Doe',
  '[Jane|Doe] is bad',
])("a record's content is not quoted from: %s", (text) => {
  expect(messageOf(error(0, `consumer ${text}`))).toMatch(/^The logs have 1 error(?!.*Jane)/);
});

test('a consumer without a reset policy is not said to have skipped records', () => {
  const [{ message, fix }] = read(
    'OffsetOutOfRangeException: Offsets out of range with no configured reset policy for partitions: {t-0=5}',
  ).findings;
  expect([message.includes('skipped nothing'), fix.includes('auto.offset.reset')]).toEqual([true, false]);
});

test('a member that never finds its coordinator again is an error, and one that does is not', () => {
  const found = (at) => java(at, 'Discovered group coordinator b:9092');
  const lines = [
    found(0),
    joined(1, 1),
    java(50, 'Group coordinator b:9092 is unavailable or invalid due to cause: null'),
  ];
  const goesOn = `${stamp(4000)} INFO up`;
  expect([graded([...lines, goesOn]), graded([...lines, found(52), goesOn])]).toEqual([
    ['error coordinator-trouble'],
    ['info coordinator-trouble'],
  ]);
});

test('a line of any shape is quoted or left out, and never stops the scan', () => {
  const pieces = ['a.b', 'word', '12', ' ', ' ', '[', ']', '{', '"', ':', '-', '=', '|', '(', 'x'.repeat(50)];
  for (const seed of seeds(300)) {
    const { pick } = dice(seed);
    const noise = () => Array.from({ length: 80 }, () => pick(pieces)).join('');
    expect(codes(`${noise()} ERROR consumer ${noise()}`), `seed ${seed}`).toContain('lines-not-understood');
  }
});

test('a log with no-break spaces says the same', () => {
  expect(codes(java(0, POLL).replaceAll(' ', '\u00a0'))).toEqual(['slow-batch']);
});

test('the error that a broker logs for an added partition does not rule out an all-clear', () => {
  const added = error(
    5,
    '[Broker id=1] Expected partition t-7 with topic id x to exist, but it was missing. Creating... (state.change.logger)',
  );
  expect(codes([joined(0, 1), added])).toEqual(['harmless-rebalance']);
});
