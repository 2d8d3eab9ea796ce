import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { describe, test } from 'vitest';
import { freePort } from '../../harness/broker.ts';
import { until } from '../../harness/until.ts';
import { serve } from '../../src/monitor/server.ts';
import { cli, scratchFile } from '../support/cli.ts';
import { launchMonitor } from '../support/monitor.ts';
import { startHook } from '../support/receivers.ts';

const NOWHERE = `127.0.0.1:${await freePort()}`;
const fleetFile = (name, more) =>
  scratchFile(name, JSON.stringify({ clusters: { prod: { bootstrapServers: NOWHERE } }, ...more }));

describe('monitor', { concurrent: true }, () => {
  test('answers 500 for a route that throws, and goes on', async ({ expect, onTestFinished }) => {
    const faults = [];
    const routes = { '/bad': () => Promise.reject(new Error('s3cret')), '/good': () => [200, 'text/plain', ''] };
    const server = await serve(routes, { host: '127.0.0.1', port: 0 }, (error) => faults.push(error.message));
    onTestFinished(() => server.close().closeAllConnections());
    const get = (path) => fetch(`http://127.0.0.1:${server.address().port}${path}`);
    const bad = await get('/bad');
    expect([bad.status, await bad.text(), faults]).toEqual([500, expect.not.stringContaining('s3cret'), ['s3cret']]);
    expect((await get('/good')).status).toBe(200);
  });

  test('outlives a closed output, and is alive but not ready without a cluster', async (context) => {
    const { run, get } = await launchMonitor(context, '--bootstrap-server', NOWHERE, '--no-state');
    run.child.stdout.destroy();
    await until(
      () => run.stderr.includes('Standard output cannot be written'),
      () => run.stderr,
    );
    context.expect([(await get('/livez')).status, (await get('/healthz')).status]).toEqual([200, 503]);
  });

  test('delivers after a restart what it could not before, once, and never shows the URL', async (context) => {
    const { expect } = context;
    const hook = await startHook(context, () => 503);
    const state = scratchFile('restart.json');
    const args = ['--fleet', fleetFile('restart.yaml', { notify: [{ url: hook.url }] }), '--state', state];
    const first = await launchMonitor(context, ...args);
    await until(() => hook.requests.length > 1, 'a second attempt');
    const { body } = await first.get('/metrics');
    expect(body).toMatch(/notification_failures_total\{receiver="1",format="json"\} [12]/);
    first.run.child.kill();
    expect(await once(first.run.child, 'close')).toEqual([0, null]);
    expect(body + first.run.stdout + first.run.stderr + readFileSync(state)).not.toContain('s3cret');

    hook.answer = () => 200;
    const second = await launchMonitor(context, ...args);
    await until(() => hook.taken.length > 0 && second.events().length > 0, 'the delivery');
    expect(hook.taken).toEqual(first.events());
    expect(second.events()).toMatchObject([
      { event: 'opened', resumed: true, cluster: 'prod', incident: hook.taken[0].incident },
    ]);

    second.run.child.kill();
    await once(second.run.child, 'close');
    const added = await startHook(context);
    fleetFile('restart.yaml', { notify: [{ url: hook.url }, { url: added.url }] });
    await launchMonitor(context, ...args);
    await until(() => added.taken.length > 0, 'the new receiver to be told');
    expect([added.taken, hook.taken.length]).toMatchObject([
      [{ event: 'opened', incident: hook.taken[0].incident }],
      1,
    ]);
  });

  test('does not take another file for its state', async ({ expect }) => {
    const fleet = fleetFile('own.yaml');
    const before = readFileSync(fleet, 'utf8');
    const { status, stderr } = await cli(['monitor', '--fleet', fleet, '--listen', '0', '--state', fleet]);
    expect([status, stderr, readFileSync(fleet, 'utf8')]).toEqual([
      2,
      expect.stringContaining('not a state file'),
      before,
    ]);
  });

  test.for([
    [['--bootstrap-server', NOWHERE, '--bootstrap-server', NOWHERE], /given twice.*--fleet/],
    [['--bootstrap-server', NOWHERE, '--fleet', 'fleet.yaml'], /--fleet takes the place of --bootstrap-server/],
    [
      ['--fleet', fleetFile('login.yaml', { clusters: { a: { bootstrapServers: NOWHERE, commandConfig: 'none' } } })],
      /login.yaml:1: commandConfig names no file/,
    ],
  ])('and doctor refuse %j before anything starts', async ([args, message], { expect }) => {
    for (const command of ['monitor', 'doctor'])
      expect(await cli([command, ...args])).toEqual({ status: 2, stdout: '', stderr: expect.stringMatching(message) });
  });
});

test('the environment names the cluster only where there is no other source', async ({ expect, onTestFinished }) => {
  process.env.KAFKA_BOOTSTRAP_SERVERS = NOWHERE;
  onTestFinished(() => void delete process.env.KAFKA_BOOTSTRAP_SERVERS);
  const runs = [
    ['doctor'],
    ['inspect'],
    ['inspect', 'examples/describe.txt'],
    ['assign', '--partitions', 'a=1', '--members', '1'],
  ];
  expect(await Promise.all(runs.map(async (args) => (await cli(args)).status))).toEqual([3, 3, 0, 0]);
});
