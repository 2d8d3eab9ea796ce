import { setTimeout as sleep } from 'node:timers/promises';
import { alterClientQuotasV1, Connection, offsetCommitV8 } from '@platformatic/kafka';
import { describe, inject, test } from 'vitest';
import { Broker } from '../../harness/broker.ts';
import { compactOffsetsTopic } from '../../harness/compaction.ts';
import { QUICK_SETTINGS } from '../../harness/quick-broker.ts';
import { until } from '../../harness/until.ts';
import { cliJson } from '../support/cli.ts';
import { startMonitor } from '../support/monitor.ts';
import { realGroup } from '../support/real-group.ts';

const tools = inject('tools');
const OFTEN = { 'auto.commit.interval.ms': 200, 'enable.auto.offset.store': false };

/** These tests harm their broker, so each has its own. */
async function flowingAlone(context, { settings = {}, config = {}, client = 'librdkafka' } = {}) {
  const broker = await new Broker().start({ settings: { ...QUICK_SETTINGS, ...settings } });
  context.onTestFinished(() => broker.stop());
  await compactOffsetsTopic(broker.bootstrap);
  const group = await realGroup(context, { t: 2 }, broker.bootstrap);
  await group.join('reader', client, { config: { ...OFTEN, ...config } });
  group.startFlow();
  await until(() => group.records().length > 80, 'records to flow');
  const doctor = (...args) => cliJson(['doctor', '--bootstrap-server', broker.bootstrap, '--group', group.id, ...args]);
  return { broker, group, doctor };
}

const described = async (group) => (await group.admin.describeGroups([group.id]).catch(() => undefined))?.groups[0];
const diagnosisIn = async (monitor) => JSON.parse((await monitor.get('/status')).body).groups[0];

/** Waits for the monitor to show the coordinator's member with both partitions. */
async function showsReader(monitor, group) {
  let seen;
  await until(
    async () => {
      const [real, shown] = [await described(group), await diagnosisIn(monitor)];
      const members = shown.window?.members.map(({ id, partitions }) => [id, partitions]);
      seen = JSON.stringify([real?.state, members, shown.findings]);
      return real?.state === 'Stable' && String(members) === String([real.members[0].memberId, 2]);
    },
    () => `the live member: ${seen}`,
    30_000,
  );
}

describe.runIf(tools.java && tools.python)('the history', () => {
  test('begins after a compaction, which is not taken for a time without commits', async (context) => {
    const { expect } = context;
    const { broker, group, doctor } = await flowingAlone(context);
    const compactedMs = Date.now();
    await compactOffsetsTopic(broker.bootstrap);
    const handled = group.records().length;
    await until(() => group.records().length > handled + 60, 'more records');
    const [{ status, history, window }] = (await doctor()).groups;
    expect([status, window.rebalances, window.members.length]).toEqual(['ok', [], 1]);
    expect(Date.parse(history.from)).toSatisfy((ms) => ms >= compactedMs && ms < Date.parse(history.to));
  });

  test('is read under a fetch quota, as far back as that allows', async (context) => {
    const { expect } = context;
    const { broker, group, doctor } = await flowingAlone(context);
    const [host, port] = broker.bootstrap.split(':');
    const connection = new Connection('quota');
    context.onTestFinished(() => void connection.socket.destroy());
    await new Promise((resolve) => connection.connect(host, Number(port), resolve));
    // 2 MB in each partition of the offsets topic, where the quota lets 200 kB through in ten seconds.
    const commit = { partitionIndex: 0, committedOffset: 0n, committedLeaderEpoch: -1 };
    const topics = [{ name: group.topic('t'), partitions: [{ ...commit, committedMetadata: 'x'.repeat(4000) }] }];
    for (let at = 0; at < 1000; at++)
      await offsetCommitV8.api.async(connection, `filler-${at % 2}`, -1, '', null, topics);
    const entities = [{ entityType: 'client-id', entityName: 'kafka-rebalance' }];
    const ops = [{ key: 'consumer_byte_rate', value: 20_000, remove: false }];
    await alterClientQuotasV1.api.async(connection, [{ entities, ops }], false);
    const handled = group.records().length;
    await until(() => group.records().length > handled + 60, 'more records');
    group.member('reader').order({ nextMessageMs: 600_000 });

    const { groups, findings } = await doctor('--max-lag', '5s');
    expect(groups, JSON.stringify(findings)).toMatchObject([
      { status: 'stalled', history: { from: expect.any(String) } },
    ]);
    expect(findings).toMatchObject([{ severity: 'info', message: expect.stringContaining('too large to read') }]);
  });

  test('does not hide a member that the coordinator has expired, and then loaded again', async (context) => {
    // After a freeze, it is a race whether the coordinator unloads before it has written the expiry. The linger and the kill decide it.
    const { broker, group } = await flowingAlone(context, {
      client: 'kafkajs',
      settings: { 'group.coordinator.append.linger.ms': 3000, 'offsets.commit.timeout.ms': 20_000 },
      config: { 'session.timeout.ms': 10_000, 'auto.commit.interval.ms': 600_000 },
    });
    const monitor = await startMonitor(context, broker.bootstrap, '--group', group.id);
    await showsReader(monitor, group);
    const [{ memberId }] = (await described(group)).members;
    group.member('reader').freeze();
    await until(async () => (await diagnosisIn(monitor))?.window?.members.length === 0, 'the session to time out');
    await broker.halt();
    await broker.launch();
    await until(async () => (await described(group))?.state === 'Stable', 'the group to be loaded');
    context.expect((await described(group)).members).toMatchObject([{ memberId }]);
    await showsReader(monitor, group);
    context.expect((await diagnosisIn(monitor)).findings.map(({ code }) => code)).not.toContain('unowned-partitions');
  });

  test('leaves monitor with the live members after a freeze that outlasts every session', async (context) => {
    // A lone broker that is fenced lists no brokers in its metadata. Java ignores that reply, but librdkafka 2.16 drops
    // its only broker and does not connect again (confluentinc/librdkafka#5301).
    const { broker, group } = await flowingAlone(context, { client: 'java' });
    const monitor = await startMonitor(context, broker.bootstrap, '--group', group.id);
    await showsReader(monitor, group);
    broker.signal('SIGSTOP');
    // The broker's own session is 9 s, so it is also fenced.
    await sleep(12_000);
    broker.signal('SIGCONT');
    const handled = group.records().length;
    await until(() => group.records().length > handled + 100, 'records to flow again');
    await showsReader(monitor, group);
    await until(async () => (await diagnosisIn(monitor)).status === 'ok', 'the status ok');
    context.expect(monitor.events().map(({ finding }) => finding.code)).not.toContain('unowned-partitions');
  });
});
