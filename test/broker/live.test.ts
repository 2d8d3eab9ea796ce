import { promisify } from 'node:util';
import { Connection, joinGroupV9 } from '@platformatic/kafka';
import { describe, inject, test } from 'vitest';
import { Broker, freePort } from '../../harness/broker.ts';
import { compactOffsetsTopic } from '../../harness/compaction.ts';
import { makeIdleGroups } from '../../harness/idle-groups.ts';
import { startProxy } from '../../harness/proxy.ts';
import { QUICK_SETTINGS } from '../../harness/quick-broker.ts';
import { until } from '../../harness/until.ts';
import { cli, cliJson, startCli } from '../support/cli.ts';
import { realGroup } from '../support/real-group.ts';

const broker = inject('broker');
const on = (group, server = broker.bootstrap) => ['--bootstrap-server', server, '--group', group.id];

describe.runIf(inject('tools').java)('a live group', { concurrent: true }, () => {
  test.for(['classic', 'consumer'])(
    'with the %s protocol shows true subscriptions, owners, racks and lag',
    async (protocol, context) => {
      const group = await realGroup(context, { a: 4, b: 2 });
      const config = { 'group.protocol': protocol, 'client.rack': 'rack-a', 'enable.auto.commit': false };
      await group.write(() => 3);
      await group.join('all', 'java', {
        config: { ...config, 'group.instance.id': 'pod' },
        topics: ['a', 'b', 'missing'],
      });
      await group.join('some', 'java', { config, topics: ['a'] });
      await until(async () => (await group.settled()).some.a, 'both members to own partitions');
      await group.drained();
      const inspect = () => cliJson(['inspect', ...on(group)]);
      await until(async () => (await inspect()).members.every(({ lag }) => lag === 0), 'the commits');
      const held = await group.settled();

      const seen = await inspect();
      const prefixed = (owned) =>
        Object.fromEntries(Object.entries(owned).map(([topic, list]) => [group.topic(topic), list]));
      const expected = (name, topics) => ({
        id: group.member(name).standing.memberId,
        rack: 'rack-a',
        topics: topics.map((topic) => group.topic(topic)),
        owned: prefixed(held[name]),
      });
      context
        .expect(seen.group.members)
        .toEqual(
          context.expect.arrayContaining([
            { ...expected('all', ['a', 'b']), instanceId: 'pod' },
            expected('some', ['a']),
          ]),
        );
      context.expect(seen.group.racks[group.topic('b')]).toEqual([['rack-a'], ['rack-a']]);
      context.expect((await cliJson(['inspect', '-'], JSON.stringify(seen.group))).group).toEqual(seen.group);
      context
        .expect((await cliJson(['compare', ...on(group), '--add', '1'])).strategies[2])
        .toMatchObject({ min: 2, max: 2, local: 6 });
      context
        .expect((await cliJson(['inspect', '--bootstrap-server', broker.bootstrap])).groups)
        .toContainEqual({ id: group.id, state: 'Stable', type: 'consumer', protocol });

      for (const name of ['some', 'all']) await group.member(name).close();
      await group.write(() => 5);
      context.expect((await cli(['inspect', ...on(group)])).stdout).toContain('lag 30');
      context.expect(await group.admin.listTopics()).not.toContain(group.topic('missing'));
    },
  );

  test('is simulated as another client with the equivalent of its strategy', async (context) => {
    const group = await realGroup(context, { a: 2 });
    await group.join('only', 'kafkajs');
    await group.settled();
    const asJava = ['--client', 'java', '--processing', '1ms', '--sample', '1s', '--json'];
    const { stdout, stderr } = await cli(['simulate', ...on(group), ...asJava]);
    context.expect(stderr).toContain('The group uses');
    context.expect(JSON.parse(stdout).strategy).toBe('roundrobin');
  });

  test('in mid-rebalance gets its own answer', async (context) => {
    const group = await realGroup(context, { a: 2 });
    await group.join('stuck', 'kafkajs', { config: { 'session.timeout.ms': 30_000 } });
    await group.settled();
    group.member('stuck').freeze();
    await group.join('new', 'kafkajs');
    await until(
      async () => (await group.admin.describeGroups([group.id])).groups[0].members.length === 2,
      'the rebalance',
    );
    const { status, stderr } = await cli(['inspect', ...on(group), '--timeout', '3s']);
    context.expect([status, stderr]).toEqual([3, context.expect.stringContaining('is still rebalancing')]);
  });

  test('of Connect workers, or unknown, gets its own answer', async ({ expect, onTestFinished }) => {
    const connection = new Connection('worker');
    onTestFinished(() => connection.socket.destroy());
    await promisify(connection.connect.bind(connection))('127.0.0.1', Number(broker.bootstrap.split(':')[1]));
    const protocols = [{ name: 'default', metadata: Buffer.alloc(1) }];
    const joinAsWorker = () =>
      joinGroupV9.api.async(connection, 'workers', 60_000, 60_000, '', 'worker-1', 'connect', protocols);
    await until(() => joinAsWorker().catch(() => false), 'the coordinator');
    expect(await cli(['inspect', ...on({ id: 'workers' })])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('"connect" group, not a consumer group'),
    });
    expect(await cli(['compare', ...on({ id: 'wrokers' })])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('has no group "wrokers"'),
    });
  });

  test('is awaited by watch until it exists', async (context) => {
    const group = await realGroup(context, { a: 1 });
    const watch = startCli(['watch', ...on(group), '--json']);
    context.onTestFinished(() => void watch.child.kill());
    await until(
      () => watch.stderr.includes('Waiting for the group'),
      () => watch.stderr,
    );
    await group.join('first', 'kafkajs');
    await until(
      () => watch.stdout,
      () => watch.stderr,
    );
    context.expect(JSON.parse(watch.stdout)).toMatchObject({ cause: 'member-joined', members: 1 });
  });

  test('is only read: behind a recording proxy, no other request is sent, and watch outlives a restart', async (context) => {
    const [port, proxyPort] = [await freePort(), await freePort()];
    const sent = [];
    const stopProxy = await startProxy(proxyPort, port, {
      onRequest: (_, key, client) => client === 'kafka-rebalance' && sent.push(key),
    });
    const address = `127.0.0.1:${proxyPort}`;
    const own = await new Broker().start({
      port,
      settings: { ...QUICK_SETTINGS, 'advertised.listeners': `PLAINTEXT://${address}` },
    });
    context.onTestFinished(() => own.stop().then(stopProxy));
    await compactOffsetsTopic(address);
    const group = await realGroup(context, { a: 4 }, address);
    await group.write(() => 1);
    await group.join('first', 'java', {
      topics: ['a', 'missing'],
      config: { 'session.timeout.ms': 30_000, 'enable.auto.commit': false },
    });
    await group.drained();
    await until(async () => (await cliJson(['inspect', ...on(group, address)])).members[0].lag === 0, 'the commit');

    const watch = startCli(['watch', ...on(group, address), '--json']);
    context.onTestFinished(() => void watch.child.kill());
    await until(
      () => watch.stderr.includes('Watching'),
      () => watch.stderr,
    );
    await own.halt();
    await until(
      () => watch.stderr.includes('Still trying'),
      () => watch.stderr,
    );
    await own.launch();
    await until(
      () => watch.stderr.includes('is back'),
      () => watch.stderr,
    );
    await group.join('second', 'java');
    await until(
      () => watch.stdout.includes('"member-joined"'),
      () => watch.stdout + watch.stderr,
    );
    await cli(['inspect', '--bootstrap-server', address]);
    watch.child.kill();
    await makeIdleGroups(address, group.topic('a'), 1000);
    const earlier = sent.length;
    const { groups } = await cliJson(['doctor', '--bootstrap-server', address, '--since', '10s']);
    context
      .expect(groups.filter(({ status, window }) => status === 'empty' && window.partitions.length === 4))
      .toHaveLength(1000);
    context.expect(sent.length - earlier).toBeLessThan(100);
    // Fetch, ListOffsets, Metadata, OffsetFetch, FindCoordinator, DescribeGroups, ListGroups, ApiVersions and DescribeConfigs.
    context.expect([...new Set(sent)].sort((a, b) => a - b)).toEqual([1, 2, 3, 9, 10, 15, 16, 18, 32]);
    context.expect(await group.admin.listTopics()).not.toContain(group.topic('missing'));
  });
});
