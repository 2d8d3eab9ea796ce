import { execFile, spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import kafkajs from 'kafkajs';
import { afterAll, beforeAll, describe, inject, test } from 'vitest';
import { Broker, freePort } from '../../harness/broker.ts';
import { compactOffsetsTopic } from '../../harness/compaction.ts';
import { makeIdleGroups } from '../../harness/idle-groups.ts';
import { startProxy } from '../../harness/proxy.ts';
import { QUICK_SETTINGS } from '../../harness/quick-broker.ts';
import { javaArgs } from '../../harness/toolchain.ts';
import { until } from '../../harness/until.ts';
import { imitating } from '../../harness/vendor.ts';
import { cli, cliJson, flowed, scratchFile } from '../support/cli.ts';
import { realGroup } from '../support/real-group.ts';

const tools = inject('tools');
const on = (server, ...groups) => ['--bootstrap-server', server, ...groups.flatMap((id) => ['--group', id])];
const codesOf = ({ findings }) => findings.map(({ code }) => code);
const OFTEN = { 'auto.commit.interval.ms': 200, 'enable.auto.offset.store': false };
const ALIKE_TIMEOUTS = { 'session.timeout.ms': 2000, 'max.poll.interval.ms': 3000 };

async function flowing(context, server, config = {}, partitions = 2) {
  const group = await realGroup(context, { t: partitions }, server);
  await group.join('reader', 'librdkafka', { config: { ...OFTEN, ...config } });
  group.startFlow();
  await until(() => group.records().length > 40, 'records to flow');
  return group;
}

describe.runIf(tools.java && tools.python)('live commands', { concurrent: true }, () => {
  test.for(['2.8.2', '3.9.1'])(
    'read a slow loop and its timeout from the history of Kafka %s',
    async (version, context) => {
      const broker = await new Broker().start({ version, settings: QUICK_SETTINGS });
      context.onTestFinished(() => broker.stop());
      // Delete horizons came with Kafka 3.1.
      if (version !== '2.8.2') await compactOffsetsTopic(broker.bootstrap);
      // With a second partition the member could commit in each stay, and every leave would also fit a crash.
      const group = await flowing(context, broker.bootstrap, ALIKE_TIMEOUTS, 1);
      const healthy = await cliJson(['doctor', ...on(broker.bootstrap)]);
      context.expect(healthy).toMatchObject({ findings: [], groups: [{ status: 'ok', type: 'classic', history: {} }] });
      context
        .expect((await cliJson(['inspect', ...on(broker.bootstrap, group.id)])).members)
        .toMatchObject([{ load: 1 }]);
      await group.write(() => 1, 'sleep 4500');
      // With timeouts so much alike, the first leave, which follows commits, can also fit a crash. Two more make a loop.
      await until(() => group.member('reader').log.match(/MAXPOLL/g)?.length >= 3, 'three poll timeouts');
      // The client logs the timeout before it leaves, and the history has it only after that.
      await until(async () => (await group.admin.describeGroups([group.id])).groups[0].state === 'Empty', 'the leave');
      const [finding] = (await cliJson(['doctor', ...on(broker.bootstrap, group.id)])).groups[0].findings;
      context.expect(finding).toMatchObject({
        code: 'slow-batch-loop',
        severity: 'error',
        set: { 'max.poll.interval.ms': context.expect.any(Number) },
      });
      context.expect(finding.message).toContain('max.poll.interval.ms (3s)');
    },
  );

  test('do not rule out a poll timeout where a leave fits both timeouts', async (context) => {
    const { bootstrap } = inject('broker');
    const group = await flowing(context, bootstrap, ALIKE_TIMEOUTS);
    await group.write((_, partition) => partition, 'sleep 4500');
    await until(() => group.member('reader').log.match(/MAXPOLL/g)?.length >= 4, 'four poll timeouts');
    const [{ severity, message }] = (await cliJson(['doctor', ...on(bootstrap, group.id)])).groups[0].findings;
    context.expect(severity, message).toBe('error');
    context.expect(message).toMatch(/or exceeds a timeout|exceeded max.poll.interval.ms \(3s\)/);
  });

  test.for([
    ['the history', 'Read', '__consumer_offsets'],
    ['a topic', 'Describe'],
  ])('say what they could not see, where the login may not read %s', async ([, permission, denied], context) => {
    const { bootstrap, addresses, folder } = inject('broker');
    const groups = await Promise.all(
      [{}, { 'group.protocol': 'consumer' }].map((config) => flowing(context, bootstrap, config)),
    );
    // Each case has a login of its own: the certificate's or the password's.
    const [listener, principal, login] = denied
      ? ['SSL', 'User:CN=test', `ssl.keystore.location=${folder}/keystore.pem`]
      : ['SASL_SSL', 'User:reader', 'sasl.mechanism=PLAIN\nsasl.username=reader\nsasl.password=correct-horse-battery'];
    const { AclOperationTypes: operations, AclPermissionTypes: permissions } = kafkajs;
    const acl = (denied ? [denied] : groups.map((group) => group.topic('t'))).flatMap((resourceName) => {
      const resource = { resourceType: 2, resourceName, resourcePatternType: 3, host: '*' };
      return [
        { ...resource, principal: 'User:*', operation: operations.ALL, permissionType: permissions.ALLOW },
        {
          ...resource,
          principal,
          operation: denied ? operations.READ : operations.ALL,
          permissionType: permissions.DENY,
        },
      ];
    });
    await groups[0].admin.createAcls({ acl });
    const config = scratchFile(
      `${listener}.properties`,
      `security.protocol=${listener}\nssl.truststore.location=${folder}/cert.pem\n${login}`,
    );
    const args = [
      'doctor',
      ...on(addresses[listener], ...groups.map(({ id }) => id)),
      '--command-config',
      config,
      '--sample',
      '2s',
    ];
    const diagnosis = await cliJson(args);
    const [told] = denied ? diagnosis.findings : diagnosis.groups.find(({ type }) => type === 'classic').findings;
    context.expect(told.fix).toContain(`the ${permission} permission`);
    context
      .expect(diagnosis.groups)
      .toMatchObject(new Array(2).fill(denied ? { status: 'ok', history: null } : { status: 'unknown' }));
    context
      .expect(diagnosis.groups.map(({ window }) => typeof window?.lag === 'number'))
      .toEqual([Boolean(denied), Boolean(denied)]);
  });

  test.for([-2, 2])('go by the broker on a machine whose clock is %i hours off', async (hours, context) => {
    const { bootstrap } = inject('broker');
    const group = await flowing(context, bootstrap);
    const shift = `data:text/javascript,const{now}=Date;Date.now=()=>now()+${hours * 3_600_000}`;
    const { stdout } = await promisify(execFile)(process.execPath, [
      '--import',
      shift,
      'dist/cli.js',
      'doctor',
      ...on(bootstrap, group.id),
      '--json',
    ]);
    const [{ status, history, window }] = JSON.parse(stdout).groups;
    context.expect([status, window.rebalances.length, window.lagMs < 5000]).toEqual(['ok', 1, true]);
    context.expect(Math.abs(Date.parse(history.to) - Date.now())).toBeLessThan(60_000);
  });

  // Not beside the tests that start brokers, since doctor has to be watching before the member hangs.
  test.for(['streams', 'share'])('judge a %s group', { concurrent: false }, async (type, context) => {
    const { bootstrap } = inject('broker');
    const group = await realGroup(context, { t: 2 });
    const member = spawn(
      'java',
      [...javaArgs('OtherGroups'), type, bootstrap, group.id, group.topic('t'), scratchFile(group.id)],
      { stdio: ['ignore', 'pipe', 'ignore'] },
    );
    context.onTestFinished(() => void member.kill('SIGKILL'));
    let handled = '';
    member.stdout.on('data', (text) => {
      handled += text;
    });
    group.startFlow();
    await until(() => handled.split('\n').length > 60, 'records to flow');
    const doctor = async () => (await cliJson(['doctor', ...on(bootstrap, `${group.id}*`), '--sample', '7s'])).groups;
    context.expect(await doctor()).toMatchObject([
      {
        type,
        status: 'ok',
        window: { members: [{ partitions: 2 }], out: context.expect.toSatisfy((out) => out > 5) },
      },
    ]);
    const hanging = sleep(3000).then(() => group.write(() => 1, 'hang'));
    const [stuck] = (await cliJson(['doctor', ...on(bootstrap, group.id), '--sample', '14s', '--max-lag', '7s']))
      .groups;
    await hanging;
    context
      .expect([stuck.status, codesOf(stuck)], JSON.stringify(stuck))
      .toEqual(['stalled', context.expect.arrayContaining(['stalled'])]);
  });
});

describe.runIf(tools.java && tools.python)('behind a proxy that imitates a service', () => {
  const [FETCH, LIST_OFFSETS, METADATA, OFFSET_FETCH, FIND_COORDINATOR, DESCRIBE_GROUPS, LIST_GROUPS, CONFIGS] = [
    1, 2, 3, 9, 10, 15, 16, 32,
  ];
  const NEWER_APIS = { 61: -1, 66: -1, 69: -1, 77: -1, 89: -1, 90: -1 };
  let [server, broker, stopProxy, limits] = ['', undefined, undefined, { versions: {} }];
  beforeAll(async () => {
    const [port, proxyPort] = [await freePort(), await freePort()];
    server = `127.0.0.1:${proxyPort}`;
    stopProxy = await startProxy(
      proxyPort,
      port,
      imitating(() => limits),
    );
    broker = await new Broker().start({
      port,
      settings: { ...QUICK_SETTINGS, 'advertised.listeners': `PLAINTEXT://${server}` },
    });
    await compactOffsetsTopic(server);
  });
  afterAll(() => stopProxy() ?? broker.stop());

  test('every version of each request gives the same answer', async (context) => {
    const group = await flowing(context, server);
    await group.drained();
    await until(async () => (await cliJson(['inspect', ...on(server, group.id)])).members[0].lag === 0, 'the commit');
    await group.member('reader').close();
    await group.write(() => 7);
    await makeIdleGroups(server, group.topic('t'), 2);
    const oldest = {
      [FETCH]: 4,
      [LIST_OFFSETS]: 1,
      [METADATA]: 4,
      [OFFSET_FETCH]: 2,
      [FIND_COORDINATOR]: 0,
      [DESCRIBE_GROUPS]: 0,
      [LIST_GROUPS]: 0,
      [CONFIGS]: 1,
    };
    for (let step = 0; step <= 8; step++) {
      const versions = Object.fromEntries(Object.entries(oldest).map(([key, version]) => [key, version + step]));
      limits = { versions: { ...versions, ...NEWER_APIS } };
      const { groups, findings } = await cliJson(['doctor', ...on(server)]);
      context.expect([findings, groups.length]).toEqual([[], 3]);
      context
        .expect(
          groups.find((each) => each.group === group.id),
          `step ${step}`,
        )
        .toMatchObject({ history: {}, window: { lag: 14, rebalances: [{}, {}] } });
    }
  });

  test.for([
    ['Redpanda 24.3', { [METADATA]: 8, [FIND_COORDINATOR]: 3, [OFFSET_FETCH]: 7, [LIST_OFFSETS]: 4 }, false],
    ['Event Hubs', { [METADATA]: 5, [FIND_COORDINATOR]: 1, [OFFSET_FETCH]: 3, [LIST_OFFSETS]: 2, [CONFIGS]: -1 }, true],
  ])('a group is judged as on %s', async ([, versions, hidesOffsetsTopic], context) => {
    limits = { versions: { ...versions, ...NEWER_APIS }, hidesOffsetsTopic };
    const group = await flowing(context, server);
    const { groups, findings } = await cliJson(['doctor', ...on(server, group.id), '--sample', '2s']);
    context.expect(groups).toMatchObject([{ status: 'ok', history: hidesOffsetsTopic ? null : {} }]);
    context
      .expect(findings.map(({ message }) => message))
      .toEqual(hidesOffsetsTopic ? [context.expect.stringContaining('does not show __consumer_offsets')] : []);
    context.expect((await cliJson(['inspect', ...on(server, group.id)])).members).toMatchObject([{ load: 2 }]);
  });

  test('a group in another offsets partition than Kafka would pick, as on Redpanda, is judged by the polls', async (context) => {
    const { expect } = context;
    const group = await flowing(context, server);
    // The next letter changes Java's hash by an odd number, and the offsets topic has two partitions.
    const shown = group.id.replace('g', 'h');
    limits = { versions: NEWER_APIS, alias: { shown, real: group.id } };
    const { groups, findings } = await cliJson(['doctor', ...on(server, shown), '--sample', '3s']);
    expect(groups).toMatchObject([
      { status: 'ok', history: null, window: { out: expect.toSatisfy((out) => out > 5) } },
    ]);
    expect(findings).toMatchObject([{ message: expect.stringContaining(`The history of "${shown}" is not used`) }]);
    const watching = cliJson(['doctor', ...on(server, shown), '--sample', '14s', '--max-lag', '7s']);
    await sleep(3000);
    group.member('reader').order({ nextMessageMs: 600_000 });
    expect((await watching).groups).toMatchObject([{ status: 'stalled' }]);
  });

  test('a request that the broker lacks is named', async ({ expect }) => {
    limits = { versions: { [OFFSET_FETCH]: -1 } };
    expect(await cli(['doctor', ...on(server)])).toMatchObject({
      status: 3,
      stderr: expect.stringContaining('does not offer the OffsetFetch request'),
    });
    limits = { versions: { [METADATA]: 3 } };
    expect(await cli(['doctor', ...on(server)])).toMatchObject({
      status: 3,
      stderr: expect.stringContaining('Metadata request only in versions 0 to 3'),
    });
  });

  test('a fleet is ordered by harm, with console groups in one line, and flags pick groups and the exit status', async (context) => {
    const { expect } = context;
    limits = { versions: {} };
    const group = await flowing(context, server);
    const ofEarlierTests = (await group.admin.listGroups()).groups
      .filter(({ groupId }) => /^g[0-9a-f]{8}$/.test(groupId) && groupId !== group.id)
      .flatMap(({ groupId }) => ['--exclude', groupId]);
    await makeIdleGroups(server, group.topic('t'), 300, 'console-consumer-');
    await group.admin.setOffsets({
      groupId: 'shop-broken',
      topic: group.topic('t'),
      partitions: [{ partition: 0, offset: '999999' }],
    });
    const { status, stdout } = await cli(['doctor', ...on(server), '--exclude', 'idle-*', ...ofEarlierTests]);
    expect([status, stdout.split('\n')[1]]).toEqual([1, expect.stringMatching(/^shop-broken +empty +offset-past-end/)]);
    expect(flowed(stdout)).toContain('abandoned-group: 300 groups');
    expect(stdout.match(/console-consumer|idle-/g)).toHaveLength(1);
    const idsOf = async (...args) => (await cliJson(['doctor', ...args])).groups.map((each) => each.group).sort();
    expect(await idsOf(...on(server, group.id, 'shop-*', 'idle-*'), '--exclude', '*-1')).toEqual([
      group.id,
      'idle-0',
      'shop-broken',
    ]);
    const statusOf = async (...args) => (await cli(['doctor', ...args])).status;
    expect(await statusOf(...on(server, group.id), '--fail-on', 'unknown', '--max-lag', '1m')).toBe(0);
    expect(await statusOf(...on(server, 'idle-*'), '--max-lag', '1s')).toBe(1);
    expect(await statusOf(...on(server, 'nothing-*'))).toBe(2);
  });
});
