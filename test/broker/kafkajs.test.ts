import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import kafkajs from 'kafkajs';
import { describe, inject, test } from 'vitest';
import { LOGIN } from '../../harness/broker.ts';
import { until } from '../../harness/until.ts';
import { cooperativeSticky, fromAssignor } from '../../src/clients/kafkajs/index.ts';
import { scratchFile } from '../support/cli.ts';
import { explain } from '../support/explain.ts';
import { seeds } from '../support/random-group.ts';
import { realGroup } from '../support/real-group.ts';

const SESSION_MS = 3000;

/** KafkaJS consumers in this process, all from one `Kafka` object. */
async function setUp(context, partitions = 4, client = {}) {
  const group = await realGroup(context, { a: partitions });
  const topic = group.topic('a');
  const log = [];
  const logCreator = () => (entry) => log.push(JSON.stringify(entry.log));
  const kafka = new kafkajs.Kafka({ brokers: [inject('broker').bootstrap], logCreator, ...client });
  const handled = [];

  async function start({ strategy = 'cooperative-sticky', instanceId, options, run, subscription, onMessage } = {}) {
    const member = { reports: [], joins: [], crashes: [] };
    const assigner = fromAssignor(strategy, { instanceId, onRebalance: (report) => member.reports.push(report) });
    const consumer = kafka.consumer({
      groupId: group.id,
      partitionAssigners: [assigner],
      sessionTimeout: SESSION_MS,
      heartbeatInterval: 200,
      maxWaitTimeInMs: 100,
      ...options,
    });
    consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => member.joins.push(payload));
    consumer.on(consumer.events.CRASH, ({ payload }) => member.crashes.push(payload));
    context.onTestFinished(() => consumer.disconnect());
    const eachMessage = async (payload) => {
      await onMessage?.(payload);
      handled.push({ member, partition: payload.partition, offset: Number(payload.message.offset) });
    };
    await consumer.connect();
    await consumer.subscribe({ topics: [subscription ?? topic].flat(), fromBeginning: true });
    const resume = () => consumer.run(run ?? { eachMessage });
    await resume();
    return Object.assign(member, { consumer, resume, held: () => member.joins.at(-1)?.memberAssignment[topic] ?? [] });
  }

  const holding = (members, loads) =>
    until(
      () => String(members.map(({ held }) => held().length)) === String(loads),
      () => `loads of ${loads}:\n${log.slice(-20).join('\n')}`,
    );
  const duplicates = () =>
    handled.length - new Set(handled.map(({ partition, offset }) => `${partition} ${offset}`)).size;
  const drained = async () => {
    await group.stopFlow();
    const ends = await group.admin.fetchTopicOffsets(topic);
    const total = ends.reduce((sum, { high }) => sum + Number(high), 0);
    await until(() => handled.length - duplicates() >= total, 'every record');
  };
  const committed = async (groupId = group.id) =>
    (await group.admin.fetchOffsets({ groupId, topics: [topic] }))[0].partitions
      .toSorted((a, b) => a.partition - b.partition)
      .map(({ offset }) => Number(offset));
  const codes = () => explain({ log: log.join('\n') }).findings.map(({ code }) => code);
  return { group, topic, kafka, log, handled, start, holding, duplicates, drained, committed, codes };
}

/** A handler that stays in one message until it is opened. */
function gate() {
  const { promise, resolve } = withResolvers();
  const state = { isShut: false, isWaiting: false, open: resolve };
  state.pass = () => {
    state.isWaiting ||= state.isShut;
    return state.isShut ? promise : undefined;
  };
  return state;
}

function withResolvers() {
  let resolve;
  const promise = new Promise((done) => {
    resolve = done;
  });
  return { promise, resolve };
}

describe.runIf(inject('tools').java)('KafkaJS with the plug-in', { concurrent: true }, () => {
  test.for(['cooperative-sticky', 'range'])(
    'under %s, a message may outlast the session',
    async (strategy, context) => {
      const { group, start, drained, duplicates } = await setUp(context, 1);
      await group.write(() => 2);
      const member = await start({
        strategy,
        onMessage: ({ message }) => message.offset === '0' && sleep(2 * SESSION_MS),
      });
      await drained();
      context.expect([member.reports.length, duplicates()]).toEqual([1, 0]);
    },
  );

  test('a member that makes no progress leaves, says why and comes back', async (context) => {
    const { group, start, holding, drained, codes } = await setUp(context);
    const stuck = gate();
    const options = { rebalanceTimeout: SESSION_MS };
    const members = [await start({ options, onMessage: stuck.pass }), await start({ options })];
    await holding(members, [2, 2]);
    stuck.isShut = true;
    group.startFlow();
    await until(() => members[1].held().length === 4, 'the other to take over');
    stuck.open();
    await until(() => members[0].reports.some(({ cause }) => cause === 'poll-timeout'), 'its return');
    await holding(members, [2, 2]);
    await drained();
    context.expect(codes()).toEqual(['slow-batch']);
  });

  test('a join stops only those who give or take, and does not wait for a busy member', async (context) => {
    const { expect } = context;
    const { group, topic, start, holding, handled, drained, duplicates, log } = await setUp(context, 3);
    const busy = gate();
    const [first, second] = [await start({ onMessage: busy.pass }), await start()];
    await holding([first, second], [2, 1]);
    group.startFlow();
    busy.isShut = true;
    await until(() => busy.isWaiting, 'a slow message');
    const [joins, reports] = [second.joins.length, second.reports.length];
    const joining = start();
    await until(() => second.reports.length > reports, 'the first round');
    const before = handled.length;
    await until(() => handled.length > before + 5, 'records while the first member is busy');
    busy.open();
    const third = await joining;
    await holding([first, second, third], [1, 1, 1]);
    await drained();

    expect([second.joins.length, duplicates()]).toEqual([joins, 0]);
    expect(first.reports.at(-2).lost).toEqual({ [topic]: third.held() });
    expect(first.reports.at(-1)).toMatchObject({
      cause: 'cooperative-follow-up',
      gained: {},
      held: { [topic]: first.held() },
    });
    expect(third.reports.at(-1).gained).toEqual({ [topic]: third.held() });
    const { rebalances, findings } = explain({ log: log.join('\n') });
    const round = ['member-joined', 'cooperative-follow-up'];
    expect(rebalances.map(({ cause }) => cause)).toEqual(['member-joined', ...round, ...round]);
    expect(findings.map(({ code }) => code)).toEqual(['harmless-rebalance']);
  });

  test.for(['cooperative-sticky', 'sticky'])(
    'under %s, a static leader restarts without a rebalance, and notices what grew meanwhile',
    async (strategy, context) => {
      const { group, start, holding } = await setUp(context);
      let leader = await start({ strategy, instanceId: 'pod-0' });
      const other = await start({ strategy, instanceId: 'pod-1' });
      await holding([leader, other], [2, 2]);
      const [held, { generation }] = [leader.held(), other.reports.at(-1)];
      await leader.consumer.disconnect();
      leader = await start({ strategy, instanceId: 'pod-0' });
      await sleep(SESSION_MS + 1500);
      context.expect([leader.held(), other.reports.at(-1).generation]).toEqual([held, generation]);

      await leader.consumer.disconnect();
      await group.grow('a', 6);
      leader = await start({ strategy, instanceId: 'pod-0' });
      await holding([leader, other], [3, 3]);
    },
  );

  test.for(['cooperative-sticky', 'range'])(
    'under %s, a static member that restarts with other topics is given those at once',
    async (strategy, context) => {
      const { group, topic, start } = await setUp(context, 2);
      await group.create({ b: 2, c: 2 });
      const [b, c] = [group.topic('b'), group.topic('c')];
      // The session outlasts the test, so nothing here is due to its end.
      const as = (instanceId, subscription) =>
        start({ strategy, instanceId, subscription, options: { sessionTimeout: 300_000 } });
      const holds = (member, name, count) =>
        until(() => member.joins.at(-1).memberAssignment[name]?.length === count, `${count} partitions of ${name}`);
      const other = await as('pod-0', [topic, b]);
      let member = await as('pod-1', [topic, b]);
      await holds(member, b, 1);
      await member.consumer.disconnect();
      member = await as('pod-1', [topic]);
      await holds(other, b, 2);
      await member.consumer.disconnect();
      member = await as('pod-1', [topic, c]);
      await holds(member, c, 2);
      context.expect([...other.crashes, ...member.crashes]).toEqual([]);
    },
  );

  test('the buffered sink example writes each row once through joins and leaves', async (context) => {
    const { group, topic, committed } = await setUp(context, 6);
    const file = scratchFile('rows.txt', '');
    const env = { ...process.env, KAFKA_BROKER: inject('broker').bootstrap };
    const run = async (partitions) => {
      const child = spawn(process.execPath, ['examples/kafkajs-buffered-sink.js', topic, file], { env });
      context.onTestFinished(() => void child.kill('SIGKILL'));
      let output = '';
      child.stdout.on('data', (text) => (output += text));
      const owns = (count) =>
        until(
          () =>
            output
              .match(/I own.*/g)
              ?.at(-1)
              .match(/\d/g)?.length === count,
          () => output,
        );
      await owns(partitions);
      await sleep(1000);
      return { owns, stop: () => child.kill() && once(child, 'close') };
    };
    group.startFlow(() => 7);
    const [first, second, third] = [await run(6), await run(3), await run(2)];
    await first.stop();
    await third.owns(3);
    await Promise.all([second.stop(), third.stop()]);
    const rows = readFileSync(file, 'utf8').match(/^\d+ \d+/gm);
    const expected = (await committed(`${topic}-sink`)).flatMap((end, partition) =>
      seeds(end, 0).map((offset) => `${partition} ${offset}`),
    );
    context.expect(rows.sort()).toEqual(expected.sort());
    context.expect(rows.length).toBeGreaterThan(600);
  });

  test.for([
    ['works in a minified bundle', [], /joined with 4 partitions/],
    [
      'refuses a second copy of KafkaJS',
      ['kafkajs'],
      /restart false: This consumer comes from another copy of KafkaJS/,
    ],
  ])('it %s', async ([, external, output], context) => {
    const { group, topic } = await setUp(context);
    const contents = `
      import { Kafka } from 'kafkajs';
      import { cooperativeSticky } from 'kafka-rebalance/kafkajs';
      const kafka = new Kafka({ brokers: ['${inject('broker').bootstrap}'], logLevel: 0 });
      const consumer = kafka.consumer({ groupId: '${group.id}', partitionAssigners: [cooperativeSticky] });
      consumer.on('consumer.group_join', ({ payload }) => console.log('joined with', payload.memberAssignment['${topic}'].length, 'partitions'));
      consumer.on('consumer.crash', ({ payload }) => console.log('restart ' + payload.restart + ':', payload.error.message));
      consumer.subscribe({ topics: ['${topic}'] }).then(() => consumer.run({ eachMessage() {} })).then(() => consumer.disconnect());`;
    const exactly = {
      name: 'external',
      setup: (bundler) =>
        bundler.onResolve({ filter: /^kafkajs$/ }, ({ path }) => ({ external: external.includes(path) })),
    };
    const options = {
      stdin: { contents, resolveDir: '.' },
      bundle: true,
      minify: true,
      platform: 'node',
      plugins: [exactly],
    };
    const outfile = scratchFile(`${group.id}.cjs`);
    await build({ ...options, outfile });
    const env = { ...process.env, NODE_PATH: resolve('node_modules') };
    context.expect((await promisify(execFile)(process.execPath, [outfile], { env })).stdout).toMatch(output);
  });

  test('a second member with the same instance id ends the first for good', async (context) => {
    const { group, start, codes } = await setUp(context);
    group.startFlow();
    const [first, second] = [await start({ instanceId: 'pod' }), await start({ instanceId: 'pod' })];
    await until(() => first.crashes.length > 0, 'the first to stop');
    context
      .expect(first.crashes)
      .toMatchObject([{ restart: false, error: { message: context.expect.stringContaining('same instanceId') } }]);
    context.expect([second.crashes, second.held().length, codes()]).toEqual([[], 4, ['shared-instance-id']]);
  });

  test('eachBatch on concurrent partitions with manual commits repeats nothing through joins and leaves', async (context) => {
    const { group, topic, start, holding, handled, drained, duplicates } = await setUp(context, 6);
    group.startFlow();
    const eachBatch = async ({ batch: { partition, messages }, commitOffsetsIfNecessary }) => {
      await sleep(20);
      for (const { offset } of messages) handled.push({ partition, offset });
      const offset = String(Number(messages.at(-1).offset) + 1);
      await commitOffsetsIfNecessary({ topics: [{ topic, partitions: [{ partition, offset }] }] });
    };
    const run = { autoCommit: false, partitionsConsumedConcurrently: 3, eachBatch };
    const members = [await start({ run }), await start({ run }), await start({ run })];
    await holding(members, [2, 2, 2]);
    await members.shift().consumer.disconnect();
    await holding(members, [3, 3]);
    await drained();
    context.expect([duplicates(), members.flatMap(({ crashes }) => crashes)]).toEqual([0, []]);
  });

  test('patterns, pause, seek, and stop and run again work as without it', async (context) => {
    const { expect } = context;
    const { group, topic, start, handled, committed } = await setUp(context, 1);
    await group.write(() => 3);
    const { consumer, resume, joins } = await start({ subscription: new RegExp(`^${group.id}\\.`) });
    const reaches = (offset) => until(async () => (await committed())[0] === offset, `offset ${offset}`);
    await reaches(3);
    consumer.pause([{ topic }]);
    await group.write(() => 1);
    await sleep(500);
    expect(handled).toHaveLength(3);
    consumer.seek({ topic, partition: 0, offset: '2' });
    consumer.resume([{ topic }]);
    await reaches(4);
    await consumer.stop();
    expect((await group.admin.describeGroups([group.id])).groups[0].members).toEqual([]);
    await group.write(() => 1);
    await resume();
    await reaches(5);
    expect([handled.map(({ offset }) => offset), joins.map(({ isLeader }) => isLeader)]).toEqual([
      [0, 1, 2, 2, 3, 4],
      [true, true],
    ]);
  });

  test('a crash in the handler restarts the consumer at its commit', async (context) => {
    const { group, start, drained, duplicates } = await setUp(context, 1);
    await group.write(() => 3);
    let failures = 2;
    const onMessage = ({ message }) => message.offset === '1' && failures-- > 0 && Promise.reject(new Error('no'));
    const member = await start({ onMessage, options: { retry: { retries: 1, initialRetryTime: 50 } } });
    await drained();
    context.expect([member.crashes.map(({ restart }) => restart), duplicates()]).toEqual([[true], 0]);
  });

  test("a transaction's offsets count as committed", async (context) => {
    const { group, kafka, start, committed } = await setUp(context, 1);
    await group.write(() => 2);
    const producer = kafka.producer({ transactionalId: group.id, idempotent: true, maxInFlightRequests: 1 });
    await producer.connect();
    context.onTestFinished(() => producer.disconnect());
    let left;
    const eachBatch = async ({ batch, resolveOffset, uncommittedOffsets }) => {
      const transaction = await producer.transaction();
      resolveOffset(batch.lastOffset());
      await transaction.sendOffsets({ consumerGroupId: group.id, ...uncommittedOffsets() });
      await transaction.commit();
      left = uncommittedOffsets();
    };
    await start({ run: { autoCommit: false, eachBatch } });
    await until(async () => left && (await committed())[0] === 2, 'the commit');
    context.expect(left).toEqual({ topics: [] });
  });

  test('the connections that it opens have TLS and SASL too', async (context) => {
    const { addresses, folder } = inject('broker');
    const secure = {
      brokers: [addresses.SASL_SSL],
      ssl: { ca: readFileSync(`${folder}/cert.pem`) },
      sasl: { mechanism: 'scram-sha-256', ...LOGIN },
    };
    const { group, start, holding, drained } = await setUp(context, 4, secure);
    // The first member must cancel a waiting fetch, and log in again, to read what it gains in time.
    const options = { maxWaitTimeInMs: 600_000 };
    const [first, second] = [await start({ options }), await start({ options })];
    await holding([first, second], [2, 2]);
    await second.consumer.disconnect();
    await holding([first], [4]);
    await group.write((_, partition) => Number(second.held().includes(partition)));
    await drained();
  });

  test('a strategy that the group lacks is a fatal error, and a listener that throws is none', async (context) => {
    const { start, log } = await setUp(context);
    const faulty = fromAssignor('range', { onRebalance: () => JSON.parse('') });
    const first = await start({ options: { partitionAssigners: [faulty] } });
    const second = await start({ options: { partitionAssigners: [cooperativeSticky] } });
    context
      .expect([first.crashes, second.crashes.map(({ restart, error }) => [restart, error.type])])
      .toEqual([[], [[false, 'INCONSISTENT_GROUP_PROTOCOL']]]);
    context.expect(log.join()).toContain('onRebalance failed');
  });
});
