import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';
import { describe, inject, test } from 'vitest';
import { Broker, freePort } from '../../harness/broker.ts';
import { compactOffsetsTopic } from '../../harness/compaction.ts';
import { QUICK_SETTINGS } from '../../harness/quick-broker.ts';
import { findChromium } from '../../harness/toolchain.ts';
import { until } from '../../harness/until.ts';
import { cli, scratchFile } from '../support/cli.ts';
import { launchMonitor, startMonitor } from '../support/monitor.ts';
import { dashboardQueries, kedaQuery, startPrometheus } from '../support/prometheus.ts';
import { realGroup } from '../support/real-group.ts';
import { startAlertmanager, startHook } from '../support/receivers.ts';
import { tokenEndpoint } from '../support/token-endpoint.ts';

const tools = inject('tools');
const OFTEN = { config: { 'auto.commit.interval.ms': 200, 'session.timeout.ms': 3000 } };

describe.runIf(tools.java && tools.python)('monitor', { concurrent: true }, () => {
  test.runIf(tools.prometheus)(
    'makes a real Prometheus fire an alert for a stalled group, and clear it',
    async (context) => {
      const { expect } = context;
      const group = await realGroup(context, { t: 2 });
      const monitor = await startMonitor(
        context,
        inject('broker').bootstrap,
        '--group',
        `${group.id}*`,
        '--max-lag',
        '8s',
      );
      const { firing } = await startPrometheus(context, monitor.url);

      await group.join('reader', 'librdkafka', OFTEN);
      group.startFlow();
      await until(
        async () => group.records().length > 60 && (await monitor.statuses())[group.id] === 'ok',
        'the new group',
      );
      group.member('reader').order({ pause: true });
      const alert = await until(
        async () => (await firing())?.find(({ labels }) => labels.code === 'stalled'),
        'the alert',
      );
      expect(alert.labels).toMatchObject({ alertname: 'KafkaGroupError', group: group.id, code: 'stalled' });
      const { body } = await monitor.get('/metrics');
      execFileSync('promtool', ['check', 'metrics'], { input: body });
      execFileSync('promtool', ['check', 'rules', 'examples/alerts.yml']);
      expect(body).toMatch(
        new RegExp(`lag_seconds\\{group="${group.id}",topic="${group.topic('t')}"\\} ([89]|\\d\\d)`),
      );

      await group.member('reader').close();
      await group.join('successor', 'librdkafka', OFTEN);
      await until(async () => (await firing())?.length === 0, 'the alert to clear');
      // A new member can be in one long batch, so it may be a warning first.
      const told = monitor.events().filter(({ finding }) => finding.code === 'stalled');
      expect(told.map(({ event }) => event).join()).toMatch(/^opened,(changed,)?closed$/);
      expect(new Set(told.map(({ incident }) => incident)).size).toBe(1);
      expect((await monitor.get('/metrics')).body).toMatch(/rebalances_total\{.*cause="member-joined"\} [12]/);
    },
  );

  test.runIf(tools.prometheus && tools.alertmanager)(
    'on a fleet with a cluster that is down tells an incident once over a restart, and fills the dashboard',
    async (context) => {
      const { expect } = context;
      const group = await realGroup(context, { t: 2 });
      const [alertmanager, slack, silent] = await Promise.all([
        startAlertmanager(context),
        startHook(context),
        startHook(context, () => undefined),
      ]);
      const fleet = scratchFile(
        'fleet.yaml',
        JSON.stringify({
          pageUrl: 'https://page.example/',
          clusters: {
            down: { bootstrapServers: `127.0.0.1:${await freePort()}` },
            prod: { bootstrapServers: inject('broker').bootstrap },
          },
          groups: [
            { match: '*', ignore: true },
            { match: group.id, ignore: false, maxLag: '8s', labels: { team: 'payments' } },
          ],
          notify: [
            { url: silent.url },
            { url: alertmanager.url, format: 'alertmanager', labels: { cluster: 'prod' } },
            { url: slack.url, format: 'slack', labels: { team: 'payments' } },
          ],
        }),
      );
      const args = ['--fleet', fleet, '--state', scratchFile('fleet-state.json')];
      const first = await launchMonitor(context, ...args);
      await first.ready();
      const prometheus = await startPrometheus(context, first.url);
      await group.join('reader', 'librdkafka', OFTEN);
      group.startFlow();
      await until(
        async () => group.records().length > 60 && (await first.statuses())[group.id] === 'ok',
        'the new group',
      );
      expect(await first.statuses()).toEqual({ [group.id]: 'ok' });

      // Prometheus sees a counter rise only after it has scraped it once.
      await until(async () => (await prometheus.query('kafka_rebalance_rebalances_total')).length > 0, 'a scrape');
      await group.join('second', 'librdkafka', OFTEN);
      await until(() => group.held().second.t, 'a rebalance');
      await Promise.all(['reader', 'second'].map((name) => group.member(name).close()));
      const [alert] = await until(
        async () => (await alertmanager.firing()).length > 0 && alertmanager.firing(),
        'the alert',
      );
      expect(alert).toMatchObject({
        labels: { cluster: 'prod', group: group.id, team: 'payments', severity: 'error' },
        generatorURL: `https://page.example/?group=${group.id}&cluster=prod`,
      });
      let unanswered;
      await until(
        async () => {
          unanswered = await prometheus.unanswered([...dashboardQueries({ cluster: 'prod' }), kedaQuery(group.id)]);
          return unanswered.length === 1;
        },
        () => unanswered.join(),
      );
      expect(unanswered).toEqual(['Partitions with an unknown lag']);
      execFileSync('promtool', ['check', 'metrics'], { input: (await first.get('/metrics')).body });
      const { status, stdout } = await cli(['doctor', '--fleet', fleet, '--json']);
      expect([status, JSON.parse(stdout)]).toMatchObject([
        1,
        {
          groups: [{ group: group.id, cluster: 'prod', labels: { team: 'payments' } }],
          findings: [{ code: 'not-seen', cluster: 'down' }],
        },
      ]);

      first.run.child.kill();
      await once(first.run.child, 'close');
      const second = await launchMonitor(context, ...args);
      await second.ready();
      const [opened] = first.events().filter(({ cluster }) => cluster === 'prod');
      const [{ findings }] = JSON.parse((await second.get('/status')).body).groups;
      expect(findings[0]).toMatchObject({ incident: opened.incident, from: opened.finding.from });
      await group.join('successor', 'librdkafka', OFTEN);
      await until(async () => (await alertmanager.firing()).length === 0 && slack.taken.length > 1, 'the alert to end');
      expect(slack.taken.map(({ text }) => text.split(' in group')[0])).toEqual([
        'Error: no-members',
        'Resolved: no-members',
      ]);
    },
  );

  test('and doctor name a consumer that hung before they began, from a compacted offsets topic', async (context) => {
    const { expect } = context;
    const { bootstrap } = inject('broker');
    const group = await realGroup(context, { t: 1 });
    await group.join('hung', 'librdkafka', OFTEN);
    group.startFlow();
    await until(() => group.records().length > 40, 'records to flow');
    group.member('hung').order({ nextMessageMs: 600_000 });
    const [{ high }] = await group.admin.fetchTopicOffsets(group.topic('t'));
    // At ten records a second, this is past the default deadline.
    await until(
      async () => (await group.admin.fetchTopicOffsets(group.topic('t')))[0].high > Number(high) + 640,
      'records to wait',
    );
    const monitor = await startMonitor(context, bootstrap, '--group', group.id);
    const { status, stdout } = await cli(['doctor', '--bootstrap-server', bootstrap, '--group', group.id, '--json']);
    const [{ history, findings }] = JSON.parse(stdout).groups;
    const stalled = { code: 'stalled', severity: 'error', subject: { name: expect.stringMatching(/^hung-/) } };
    expect([status, findings[0]], stdout).toMatchObject([1, stalled]);
    expect(Date.parse(history.to) - Date.parse(history.from)).toBeGreaterThan(6000);
    await until(() => monitor.events().length > 0, 'the finding to open');
    expect(monitor.events()).toMatchObject([{ event: 'opened', group: group.id, finding: stalled }]);
  });

  test('says that it is blind while the broker is away, outlives that and its token, and forgets a deleted group', async (context) => {
    const { expect } = context;
    const broker = await new Broker().start({
      secure: true,
      settings: { ...QUICK_SETTINGS, 'connections.max.reauth.ms': 3000, 'sasl.oauthbearer.clock.skew.seconds': 0 },
    });
    context.onTestFinished(() => broker.stop());
    await compactOffsetsTopic(broker.bootstrap);
    const endpoint = await tokenEndpoint(context, broker.folder, 4);
    const login = scratchFile(
      'oauth.properties',
      `security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\nssl.truststore.location=${broker.folder}/cert.pem\nsasl.oauthbearer.token.endpoint.url=${endpoint.url}\nsasl.jaas.config=Login required clientId=app clientSecret=right-horse scope=kafka;`,
    );
    const group = await realGroup(context, { t: 1 }, broker.bootstrap);
    await group.join('reader', 'librdkafka', {
      config: { 'auto.commit.interval.ms': 200, 'session.timeout.ms': 45_000 },
    });
    await group.write(() => 5);
    await group.drained();
    const monitor = await startMonitor(
      context,
      broker.addresses.SASL_SSL,
      '--command-config',
      login,
      '--timeout',
      '4s',
    );
    const is = (status) =>
      until(
        async () => (await monitor.statuses())[group.id] === status,
        () => `${status}\n${monitor.run.stderr}`,
      );
    await is('ok');
    await until(() => endpoint.issued >= 4, 'new tokens');
    expect(monitor.run.stderr).not.toContain('Still trying');

    await broker.halt();
    await until(async () => (await monitor.get('/healthz')).status === 503, 'the health check to fail');
    const served = await Promise.all(
      ['/', '/status', '/metrics', '/healthz'].map(async (path) => (await monitor.get(path)).body),
    );
    expect(await monitor.statuses()).toEqual({ [group.id]: 'unknown' });
    expect(served[2]).not.toMatch(/status="ok"|lag_records\{/);
    expect(served.join()).not.toMatch(new RegExp(`right-horse|${broker.addresses.SASL_SSL}`));
    await broker.launch();
    await is('ok');
    expect(JSON.parse((await monitor.get('/status')).body).groups[0].history).not.toBeNull();

    await group.member('reader').close();
    await group.admin.deleteGroups([group.id]);
    await until(async () => !(await monitor.get('/metrics')).body.includes(group.id), 'the metrics to go');
    expect(monitor.events().filter(({ finding }) => finding.severity === 'error')).toEqual([]);
    monitor.run.child.kill('SIGTERM');
    expect(await once(monitor.run.child, 'close')).toEqual([0, null]);
  });

  test.runIf(tools.chromium)(
    "serves only what it should, keeps names as text, and keeps the reader's place",
    async (context) => {
      const { expect } = context;
      const group = await realGroup(context, { t: 1 });
      await group.write(() => 3);
      const commit = (name, offset) =>
        group.admin.setOffsets({
          groupId: `${group.id}${name}`,
          topic: group.topic('t'),
          partitions: [{ partition: 0, offset }],
        });
      const markup = '"}\\\n</script><img src=x onerror=alert(1)>';
      for (const name of ['-a', '-b', markup]) await commit(name, '3');
      const monitor = await startMonitor(context, inject('broker').bootstrap, '--group', `${group.id}*`);
      const statusOf = async (...args) => (await monitor.get(...args)).status;
      expect(await statusOf('/status', { headers: { host: 'example.com' } })).toBe(403);
      expect([await statusOf('/status', { method: 'POST' }), await statusOf('/other')]).toEqual([405, 404]);
      expect(await monitor.get('/', { method: 'HEAD' })).toEqual({ status: 200, body: '' });
      expect((await monitor.get('/metrics')).body).toContain(`group="${group.id}\\"}\\\\\\n</script>`);

      const browser = await chromium.launch({ executablePath: findChromium() });
      context.onTestFinished(() => browser.close());
      const page = await browser.newPage({ viewport: { width: 1000, height: 400 } });
      await page.goto(monitor.url);
      await page.getByRole('button', { name: `${group.id}-b` }).press('Enter');
      await page.getByRole('heading', { name: `${group.id}-b` }).waitFor();
      await page.getByLabel('Find a group').fill(group.id);
      await page.evaluate(() => scrollTo(0, 150));
      await commit('-a', '99');
      const firstRow = page.getByRole('table', { name: 'Groups' }).getByRole('row').nth(1);
      await firstRow.getByText('offset-past-end').waitFor();
      await sleep(600);
      expect(await page.locator('h2').first().innerText()).toContain(`${group.id}-b`);
      expect([await page.getByLabel('Find a group').inputValue(), await page.evaluate(() => scrollY > 100)]).toEqual([
        group.id,
        true,
      ]);
      expect(await page.locator('img').count()).toBe(0);
      monitor.run.child.kill();
      await page.getByRole('alert').getByText('monitor does not answer').waitFor();
    },
  );
});
