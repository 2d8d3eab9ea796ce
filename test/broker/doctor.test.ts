import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs from 'kafkajs';
import { describe, inject, test } from 'vitest';
import { until } from '../../harness/until.ts';
import { cli, cliJson, scratchFile } from '../support/cli.ts';
import { CLIENTS, processingStage } from '../support/processing-stage.ts';
import { realGroup, SHORT_TIMEOUTS } from '../support/real-group.ts';

const broker = inject('broker');
const tools = inject('tools');
const THREE = ['m1', 'm2', 'm3'];
const OFTEN = { 'auto.commit.interval.ms': 200 };
const PLUGIN = { strategies: ['cooperative-sticky'], config: OFTEN };
const on = (group) => ['--bootstrap-server', broker.bootstrap, '--group', group.id];
const grave = ({ findings }) =>
  findings.filter(({ severity }) => severity !== 'info').map(({ severity, code }) => `${severity} ${code}`);
const properties = (config) =>
  Object.entries(config)
    .map((entry) => entry.join('='))
    .join('\n');

async function doctor(group, args = []) {
  const { status, stdout, stderr } = await cli(['doctor', ...on(group), '--json', ...args]);
  if (status > 1) throw new Error(stderr);
  const {
    groups: [diagnosis],
    findings,
  } = JSON.parse(stdout);
  return {
    ...diagnosis,
    exit: status,
    grave: grave({ findings: [...diagnosis.findings, ...findings] }),
    told: stdout.replace(/,"window".*/, ''),
  };
}

/** From the live group alone, and at the same time with the logs so far and any settings. */
function bothWays(group, settings, more = []) {
  const logs = [...group.members].flatMap(([name, { log }]) => (log ? scratchFile(`${group.id}-${name}`, log) : []));
  const files = [...logs, broker.logFile, ...(settings ? [scratchFile(`${group.id}-settings`, settings)] : [])];
  return Promise.all([[], files].map((args) => doctor(group, [...args, ...more])));
}

async function running(context, size, names, client, start) {
  const group = await realGroup(context, { t: size });
  await Promise.all(names.map((name) => group.join(name, client, start)));
  await until(async () => Object.values(await group.settled()).every(({ t }) => t), 'every member to have partitions');
  return group;
}

async function restartAll(group, client, start) {
  const names = [...group.members.keys()];
  for (const name of names) group.member(name).kill();
  await until(
    async () => (await group.admin.describeGroups([group.id])).groups[0].members.length === 0,
    'the old members to go',
  );
  await Promise.all(names.map((name) => group.join(name, client, start)));
  await until(async () => Object.values(await group.settled()).every(({ t }) => t), 'every member to have partitions');
}

const logged = (group, pattern, times) =>
  until(
    () => [...group.members.values()].flatMap(({ log }) => log.match(pattern) ?? []).length >= times,
    `${pattern} in the logs`,
  );

describe.runIf(tools.java && tools.python)('doctor on a real incident', { concurrent: true }, () => {
  test('a slow KafkaJS handler, and the fix ends it', async (context) => {
    const { expect } = context;
    const start = {
      processingMs: 3500,
      config: { ...OFTEN, 'session.timeout.ms': 2000, 'max.poll.interval.ms': 20_000 },
    };
    const group = await running(context, 3, THREE, 'kafkajs', start);
    await group.write(() => 30);
    await logged(group, /not aware of this member/g, 6);
    const options = {
      groupId: group.id,
      sessionTimeout: 2000,
      heartbeatInterval: 200,
      maxWaitTimeInMs: 100,
      rebalanceTimeout: 20_000,
    };
    const [alone, joined] = await bothWays(group, JSON.stringify(options));
    expect(alone, alone.told).toMatchObject({ status: 'rebalancing', exit: 1, grave: ['error slow-batch-loop'] });
    expect(alone.findings[0].fix).toContain('partitionAssigners');
    expect(joined, joined.told).toMatchObject({ status: 'rebalancing', grave: ['error slow-batch-loop'] });
    expect(joined.findings[0].set).toEqual({ 'partition.assignment.strategy': 'cooperativeSticky' });
    expect(joined.processing.ms).toBeGreaterThan(3000);
    await restartAll(group, 'kafkajs', { ...start, strategies: ['cooperative-sticky'] });
    const cured = await doctor(group, ['--sample', '12s']);
    expect(cured, cured.told).toMatchObject({ grave: [], window: { out: expect.toSatisfy((out) => out > 0) } });
  });

  test('a Java poll-timeout loop, from its log alone in numbers, and the fix ends it', async (context) => {
    const { expect } = context;
    const config = {
      'max.poll.interval.ms': 2000,
      'max.poll.records': 70,
      'enable.auto.commit': false,
      'session.timeout.ms': 12_000,
    };
    const group = await running(context, 2, ['m1', 'm2'], 'java', { processingMs: 50, config });
    await group.write(() => 2000);
    await logged(group, /poll timeout has expired/g, 6);
    const [alone, joined] = await bothWays(group);
    expect(alone, alone.told).toMatchObject({ status: 'rebalancing', exit: 1, grave: ['error slow-batch-loop'] });
    expect(joined, joined.told).toMatchObject({ status: 'rebalancing', grave: ['error slow-batch-loop'] });
    expect(alone.findings[0].message).toContain('max.poll.interval.ms (2s)');
    const { set } = joined.findings[0];
    expect(set['max.poll.records']).toSatisfy((records) => records >= 5 && records <= 20);
    await restartAll(group, 'java', { processingMs: 50, config: { ...config, ...set } });
    const cured = await doctor(group, ['--sample', '8s']);
    expect(cured, cured.told).toMatchObject({ status: 'catching-up', grave: [], exit: 0 });
    expect(cured.processing).toEqual({ from: 'member', ms: expect.toSatisfy((ms) => ms > 45 && ms < 70) });
  });

  test('a crash loop', async (context) => {
    const start = { ...PLUGIN, config: { ...OFTEN, 'session.timeout.ms': 2000 } };
    const group = await running(context, 4, ['steady'], 'kafkajs', start);
    group.startFlow();
    let [crashes, isOver] = [0, false];
    const crashing = (async () => {
      for (; !isOver; crashes++) {
        await group.join('shaky', 'kafkajs', start);
        await until(() => group.held().shaky.t, 'the member to get partitions');
        group.member('shaky').kill();
        await sleep(2500);
      }
    })();
    await until(() => crashes >= 2, 'two crashes');
    const diagnoses = await bothWays(group);
    isOver = true;
    await crashing;
    for (const each of diagnoses)
      context.expect(each, each.told).toMatchObject({ status: 'rebalancing', grave: ['error crash-loop'] });
  });

  test('a hot partition', async (context) => {
    const config = { ...OFTEN, 'enable.auto.offset.store': false };
    const group = await running(context, 4, ['m1', 'm2'], 'librdkafka', { processingMs: 20, config });
    group.startFlow((_, partition) => (partition === 0 ? 9 : 1));
    await until(() => group.records().length > 400, 'the lag to grow');
    for (const each of await bothWays(group, properties({ 'group.id': group.id, ...config }))) {
      context.expect(each, each.told).toMatchObject({ status: 'falling-behind', grave: ['warning hot-partition'] });
      context.expect(each.findings[0].message).toMatch(/t-0 alone .*No assignment can help/);
    }
  });

  test('too few members, and tune names a number that keeps up where one fewer does not', async (context) => {
    const { expect } = context;
    const start = { ...PLUGIN, paceMs: 20.5 };
    const group = await running(context, 6, ['kafkajs-1'], 'kafkajs', start);
    const flowAt = (perSecond) => {
      const [sinceMs, written] = [Date.now(), new Array(6).fill(0)];
      group.startFlow((_, partition) => {
        const records = Math.floor(((Date.now() - sinceMs) * perSecond) / 6000) - written[partition];
        written[partition] += records;
        return records;
      });
    };
    flowAt(96);
    await until(() => group.records().length > 450, 'the lag to grow');
    const [diagnoses, tuned] = await Promise.all([bothWays(group), cliJson(['tune', ...on(group)])]);
    for (const each of diagnoses) {
      expect(each, each.told).toMatchObject({ status: 'falling-behind', grave: ['warning falling-behind'] });
      expect(each.findings[0].fix).toContain('run 3 members');
    }
    expect(tuned.alternative).toMatchObject({ members: 3, set: {} });
    expect(tuned.runs.before.run.durationMs).toBe(tuned.runs.after.run.durationMs);
    await group.stopFlow();
    // A member whose partitions happen to be caught up would not show what it can do.
    await group.write(() => 150);
    flowAt(1.2 * 96);
    const lagNow = async () => {
      const ends = await group.admin.fetchTopicOffsets(group.topic('t'));
      return ends.reduce((sum, { high }) => sum + Number(high), 0) - new Set(group.records()).size;
    };
    const growthWith = async (name) => {
      await group.join(name, 'kafkajs', start);
      await until(async () => (await group.settled())[name].t, 'the newcomer to have partitions');
      const before = await lagNow();
      await sleep(6000);
      return (await lagNow()) - before;
    };
    expect(await growthWith('kafkajs-2')).toBeGreaterThan(50);
    expect(await growthWith('kafkajs-3')).toBeLessThan(-50);
  });

  test('a stuck member', async (context) => {
    const group = await running(context, 6, THREE, 'kafkajs', PLUGIN);
    group.startFlow();
    await until(() => group.records().length > 30, 'records to flow');
    group.member('m2').order({ nextMessageMs: 600_000 });
    await sleep(6500);
    const code = `import { cooperativeSticky } from 'kafka-rebalance/kafkajs';\nkafka.consumer({ groupId: '${group.id}', partitionAssigners: [cooperativeSticky] });`;
    for (const each of await bothWays(group, code, ['--max-lag', '5s'])) {
      context
        .expect(each, each.told)
        .toMatchObject({ status: 'stalled', grave: ['error lag-too-old', 'warning stalled'] });
      context.expect(each.findings[1].subject.name).toMatch(/^m2-/);
    }
  });

  test('a stuck key under `processing`, with the true lag', async (context) => {
    const stage = await processingStage(context, Object.keys(CLIENTS)[0], 1);
    await stage.write(1000, (at) => (at === 10 || at === 20 ? 'stuck' : `k${at}`));
    await stage.start(
      { backoffMs: 50 },
      ({ message }) => String(message.key) === 'stuck' && Promise.reject(new Error('no')),
    );
    await stage.finishes(998);
    await sleep(4000);
    const found = await doctor(stage.group, ['--max-lag', '3s']);
    context
      .expect(found, found.told)
      .toMatchObject({ grave: ['error lag-too-old', 'warning stuck-key'], window: { lag: 2 } });
    context.expect(found.findings[1].message).toContain('offsets 10, 20');

    const withLog = await doctor(stage.group, ['--max-lag', '3s', scratchFile(stage.group.id, stage.logs.join('\n'))]);
    context.expect(withLog.grave, withLog.told).toEqual(found.grave);
    context.expect(withLog.findings[1].message).toContain('offsets 10, 20');
    context.expect(withLog.findings[1].evidence).not.toEqual([]);
  });

  test("a producer's first transaction is no harm within its timeout, unless a finished record waits behind it", async (context) => {
    const { expect } = context;
    const group = await running(context, 1, ['m1'], 'kafkajs', PLUGIN);
    const kafka = new kafkajs.Kafka({ brokers: [broker.bootstrap], logLevel: kafkajs.logLevel.NOTHING });
    const producer = kafka.producer({ transactionalId: `${group.id}-writer`, transactionTimeout: 600_000 });
    await producer.connect();
    context.onTestFinished(() => producer.disconnect());
    for (let round = 1; round <= 5; round++) {
      await group.write(() => 3);
      await sleep(600);
    }
    const transaction = await producer.transaction();
    await transaction.send({ topic: group.topic('t'), messages: [{ value: 'a' }, { value: 'b' }, { value: 'c' }] });
    await sleep(6000);
    const deadlineNow = async () => (await doctor(group)).window.partitions[0].deadlineMs;
    expect(await deadlineNow()).toBe(600_000);
    await group.write(() => 3);
    expect(await deadlineNow()).toBeLessThan(70_000);
    const { findings } = await doctor(group, ['--max-lag', '5s']);
    expect(findings.find(({ code }) => code === 'open-transaction').message).toContain(`${group.id}-writer`);
    await transaction.abort();
  });

  test('a rolling deploy is no fault', async (context) => {
    const group = await running(context, 6, THREE, 'kafkajs', PLUGIN);
    group.startFlow();
    for (const name of THREE) {
      await group.member(name).close();
      group.start(name, { ...PLUGIN, config: { ...SHORT_TIMEOUTS, ...OFTEN } });
      await until(async () => (await group.settled())[name].t, 'its successor');
    }
    for (const each of await bothWays(group)) {
      context.expect(each, each.told).toMatchObject({ status: 'ok', grave: [] });
      context.expect(each.findings.map(({ code }) => code)).toContain('rolling-deploy');
    }
  });
});
