import { once } from 'node:events';
import { createServer } from 'node:net';
import kafkajs from 'kafkajs';
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest';
import { ThreeBrokers } from '../../harness/cluster.ts';
import { MemberProcess } from '../../harness/member.ts';
import { until } from '../../harness/until.ts';
import { cli, cliJson, flowed, startCli } from '../support/cli.ts';
import { SHORT_TIMEOUTS } from '../support/real-group.ts';

describe.runIf(inject('tools').java)('with one of three brokers away', () => {
  const cluster = new ThreeBrokers();
  const members = [];
  let admin;
  let producer;
  let away;
  let groups;
  const on = (group) => ['--bootstrap-server', `${away.bootstrap},${cluster.bootstrap}`, '--group', group];

  async function start(client, group, topics) {
    const member = await new MemberProcess(client).ready();
    members.push(member);
    const config = {
      ...SHORT_TIMEOUTS,
      'bootstrap.servers': cluster.bootstrap,
      'group.id': group,
      'client.id': client,
    };
    member.start({ topics, strategies: ['range'], config: { ...config, 'auto.offset.reset': 'earliest' } });
    await until(
      () => member.standing?.event === 'assigned',
      () => member.log,
    );
    return member;
  }

  beforeAll(async () => {
    // A killed broker stays unfenced for the whole test, and one that shuts down is fenced at once.
    await cluster.start({
      'offsets.topic.replication.factor': 1,
      'offsets.topic.num.partitions': 3,
      'broker.session.timeout.ms': 600_000,
      'group.initial.rebalance.delay.ms': 0,
      'group.min.session.timeout.ms': 2000,
    });
    away = cluster.brokers[2];
    const kafka = new kafkajs.Kafka({ brokers: [cluster.brokers[0].bootstrap], logLevel: kafkajs.logLevel.NOTHING });
    [admin, producer] = [kafka.admin(), kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner })];
    const placed = (topic, nodes) => ({
      topic,
      replicaAssignment: nodes.map((node, partition) => ({ partition, replicas: [node] })),
    });
    await admin.createTopics({ topics: [placed('healthy', [1, 2]), placed('fragile', [1, 3])], waitForLeaders: false });
    await until(() => admin.describeGroups(['any']).catch(() => false), 'the offsets topic');
    const [{ partitions }] = (await admin.fetchTopicMetadata({ topics: ['__consumer_offsets'] })).topics;
    // Java's hash of one letter is its code, and that picks the group's offsets partition.
    const nodeOf = (id) => partitions.find(({ partitionId }) => partitionId === id.charCodeAt(0) % 3).leader;
    const ids = [...'abcdefghijkl'];
    groups = { away: ids.find((id) => nodeOf(id) === 3), here: ids.filter((id) => nodeOf(id) !== 3) };

    await producer.connect();
    for (const topic of ['healthy', 'fragile']) {
      await producer.send({ topic, messages: [0, 0, 1, 1, 1].map((partition) => ({ partition, value: 'x' })) });
    }
    const fromStart = [0, 1].map((partition) => ({ partition, offset: '0' }));
    for (const [groupId, topic] of [
      [groups.here[0], 'healthy'],
      [groups.here[1], 'fragile'],
      [groups.away, 'healthy'],
    ]) {
      await admin.setOffsets({ groupId, topic, partitions: fromStart });
    }
    await Promise.all([admin.disconnect(), producer.disconnect()]);
  });
  afterAll(async () => {
    for (const member of members) member.kill();
    await cluster.stop();
  });

  describe('silent and not yet fenced', { concurrent: true }, () => {
    const quickly = ['--timeout', '6s'];
    beforeAll(() => away.signal('SIGSTOP'));
    afterAll(() => away.signal('SIGCONT'));

    test('a group that needs nothing from it is inspected and watched', async ({ onTestFinished }) => {
      expect((await cli(['inspect', ...on(groups.here[0])])).stdout).toMatch(/, lag 5\b/);
      const watch = startCli(['watch', ...on(groups.here[0])]);
      onTestFinished(() => void watch.child.kill());
      await until(
        () => watch.stderr.includes('Watching'),
        () => watch.stderr,
      );
    });

    test('the lag that it holds is called unknown', async () => {
      const text = flowed((await cli(['inspect', ...on(groups.here[1]), ...quickly])).stdout);
      expect(text).toMatch(/lag at least 2 .*lag-unknown The lag of fragile-1 .* broker 3/);
    });

    test('the list of groups says what it lacks', async () => {
      const listing = await cliJson(['inspect', '--bootstrap-server', cluster.bootstrap, ...quickly]);
      expect(listing.groups.map(({ id }) => id)).toEqual(groups.here.slice(0, 2));
      expect(listing.gaps).toEqual([expect.stringContaining('no answer from broker 3')]);
    });

    test('a group that it coordinates ends with status 3', async () => {
      expect(await cli(['inspect', ...on(groups.away), ...quickly])).toMatchObject({ status: 3 });
    });
  });

  describe('shut down', { concurrent: true }, () => {
    beforeAll(() => away.halt('SIGTERM'));

    test('a group in its offsets partition is not called missing', async () => {
      const { status, stderr } = await cli(['inspect', ...on(groups.away), '--timeout', '3s']);
      expect([status, stderr]).toEqual([3, expect.stringContaining('__consumer_offsets is offline')]);
    });

    test('a leaderless partition is an error', async () => {
      const { findings } = await cliJson(['inspect', ...on(groups.here[1])]);
      expect(findings[0]).toMatchObject({
        code: 'leaderless-partitions',
        message: expect.stringContaining('fragile-1'),
      });
    });

    test.for(inject('tools').node ? ['kafkajs', 'platformatic'] : ['kafkajs'])(
      'a %s leader assigns a topic with a leaderless partition, whose reader reads the rest',
      async (client) => {
        const group = groups.here[client === 'kafkajs' ? 2 : 3];
        const leader = await start(client, group, ['healthy']);
        const reader = await start('kafkajs', group, ['fragile']);
        await until(() => reader.events.filter(({ event }) => event === 'record').length === 2, 'the other partition');
        expect(reader.standing.held).toEqual({ fragile: [0, 1] });
        expect(leader.standing).toMatchObject({ leader: true, held: { healthy: [0, 1] } });
      },
    );
  });
});

test.for([
  ['a negative length', Buffer.from('fffffffc01', 'hex')],
  ['a negative length and a known id', Buffer.from('8000000000000001', 'hex')],
  ['a cut reply', Buffer.from('000000050000000100', 'hex')],
])('%s from a server is one line and status 3', async ([, reply], { onTestFinished }) => {
  const server = createServer((socket) => socket.on('error', () => {}).once('data', () => socket.write(reply)));
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { status, stderr } = await cli(['inspect', '--bootstrap-server', `127.0.0.1:${server.address().port}`]);
  expect([status, stderr]).toEqual([3, expect.stringMatching(/^[^\n]*not Kafka's[^\n]*\n$/)]);
});
