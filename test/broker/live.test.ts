import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { Connection, joinGroupV9 } from 'platformatic-kafka-1';
import { describe, inject, test } from 'vitest';
import { Broker, freePort, LOGIN } from '../../harness/broker.ts';
import { startProxy } from '../../harness/proxy.ts';
import { QUICK_SETTINGS } from '../../harness/quick-broker.ts';
import { until } from '../../harness/until.ts';
import { cli, cliJson, flowed, scratchFile, startCli } from '../support/cli.ts';
import { realGroup } from '../support/real-group.ts';

const broker = inject('broker');
const on = (group, server = broker.bootstrap) => ['--bootstrap-server', server, '--group', group.id];
const pem = (name) => join(broker.folder, name);
let files = 0;
const withConfig = (listener, lines) => [
  'inspect',
  '--bootstrap-server',
  broker.addresses[listener],
  '--command-config',
  scratchFile(`client-${files++}.properties`, lines.join('\n')),
];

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
    onTestFinished(() => connection.close());
    await connection.connect('127.0.0.1', Number(broker.bootstrap.split(':')[1]));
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

  test('is only read: behind a recording proxy, no other request is sent, and watch outlives a restart', async (context) => {
    const [port, proxyPort] = [await freePort(), await freePort()];
    const sent = new Set();
    const stopProxy = await startProxy(
      proxyPort,
      port,
      (key, client) => void (client === 'kafka-rebalance' && sent.add(key)),
    );
    const address = `127.0.0.1:${proxyPort}`;
    const own = await new Broker().start({
      port,
      settings: { ...QUICK_SETTINGS, 'advertised.listeners': `PLAINTEXT://${address}` },
    });
    context.onTestFinished(() => own.stop().then(stopProxy));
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
    // ListOffsets, Metadata, OffsetFetch, FindCoordinator, DescribeGroups, ListGroups and ApiVersions.
    context.expect([...sent].sort((a, b) => a - b)).toEqual([2, 3, 9, 10, 15, 16, 18]);
    context.expect(await group.admin.listTopics()).not.toContain(group.topic('missing'));
  });
});

describe.runIf(inject('tools').java)('--command-config', { concurrent: true }, () => {
  const trust = () => ['ssl.truststore.type=PEM', `ssl.truststore.location=${pem('cert.pem')}`];
  const jaas = (password) =>
    `sasl.jaas.config=org.example.LoginModule required \\\n  username="${LOGIN.username}" \\\n  password="${password}";`;
  const sasl = (mechanism, password = LOGIN.password) => [
    'security.protocol=SASL_SSL',
    `sasl.mechanism=${mechanism}`,
    jaas(password),
  ];

  test.for(
    Object.entries({
      PLAIN: () => ['SASL_SSL', [...sasl('PLAIN'), ...trust()]],
      'SCRAM-SHA-256': () => [
        'SASL_SSL',
        [
          ...sasl('SCRAM-SHA-256'),
          `ssl.truststore.certificates=${readFileSync(pem('cert.pem'), 'utf8').trim().replaceAll('\n', ' \\\n')}`,
        ],
      ],
      "librdkafka's keys": () => [
        'SASL_SSL',
        [
          'security.protocol=sasl_ssl',
          'sasl.mechanisms=SCRAM-SHA-512',
          `sasl.username=${LOGIN.username}`,
          `sasl.password=${LOGIN.password}`,
          `ssl.ca.location=${pem('cert.pem')}`,
        ],
      ],
      'a client certificate': () => [
        'SSL',
        ['security.protocol=SSL', ...trust(), `ssl.keystore.location=${pem('keystore.pem')}`],
      ],
    }),
  )('connects with %s', async ([, config], { expect }) => {
    expect(await cliJson(withConfig(...config()))).toEqual({ groups: expect.any(Array) });
  });

  test.for([
    ['refused the login', 3, () => ['SASL_SSL', [...sasl('PLAIN', 'wrong-horse'), ...trust()]]],
    ['refused the login', 3, () => ['SASL_SSL', [...sasl('SCRAM-SHA-512', 'wrong-horse'), ...trust()]]],
    ['is not trusted', 3, () => ['SASL_SSL', sasl('PLAIN')]],
    ['client certificate', 3, () => ['SSL', ['security.protocol=SSL', ...trust()]]],
    ['--command-config sets TLS and SASL', 3, () => ['SASL_SSL', ['client.id=x']]],
    [
      'only PEM is supported',
      2,
      () => ['SSL', ['security.protocol=SSL', 'ssl.truststore.location=a.jks', 'ssl.truststore.password=horse']],
    ],
    ['Kerberos', 2, () => ['SASL_SSL', sasl('GSSAPI')]],
  ])('says "%s" in one line, with no password', async ([message, status, config], { expect }) => {
    const result = await cli([...withConfig(...config()), '--timeout', '4s']);
    expect([result.status, result.stderr.trim().split('\n').length, flowed(result.stderr)]).toEqual([
      status,
      1,
      expect.stringContaining(message),
    ]);
    expect(result.stdout + result.stderr).not.toContain('horse');
  });

  test('a closed port and a silent server each end with status 3', async ({ expect }) => {
    const silent = createServer((socket) => socket.resume()).listen(0, '127.0.0.1');
    await once(silent, 'listening');
    const inspect = (port) => cli(['inspect', '--bootstrap-server', `127.0.0.1:${port}`, '--timeout', '2s']);
    expect(await inspect(await freePort())).toMatchObject({
      status: 3,
      stderr: expect.stringContaining('ECONNREFUSED'),
    });
    expect(await inspect(silent.address().port)).toMatchObject({
      status: 3,
      stderr: expect.stringContaining('did not answer in time'),
    });
    silent.close();
  });
});
