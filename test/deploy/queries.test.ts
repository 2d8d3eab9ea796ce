import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, inject, test } from 'vitest';
import { until } from '../../harness/until.ts';
import { dashboardQueries, kedaQuery, startPrometheus } from '../support/prometheus.ts';

/** The metrics of docs/monitor.md for one stalled group and one with a warning, at this scrape. */
function metricsAt(scrape, cluster) {
  const billing = 'group="billing"';
  const ofCluster = [
    ['group_status', `${billing},status="stalled"`, 1],
    ['group_status', 'group="audit",status="ok"', 1],
    ['finding', `${billing},code="stalled",severity="error"`, 1],
    ['finding', 'group="audit",code="scaling-churn",severity="warning"', 1],
    ['lag_records', `${billing},topic="orders"`, 700],
    ['lag_records', `${billing},topic="refunds"`, 50],
    ['lag_seconds', `${billing},topic="orders"`, 70],
    ['lag_unknown_partitions', `${billing},topic="refunds"`, 1],
    ['rebalances_total', `${billing},cause="poll-timeout"`, scrape],
    ['members', billing, 2],
    ['members_needed', billing, 3],
    ['records_in_total', `${billing},topic="orders"`, 10 * scrape],
    ['records_out_total', `${billing},topic="orders"`, 0],
    ['last_poll_timestamp_seconds', '', Date.now() / 1000],
  ].map(([name, labels, value]) => [name, [cluster && `cluster="${cluster}"`, labels].filter(Boolean).join(), value]);
  const ofReceiver = ['notification_failures_total', 'notifications_dropped_total'].map((name) => [
    name,
    'receiver="1",format="slack"',
    0,
  ]);
  return [...ofCluster, ...ofReceiver].map(([name, labels, value]) => `kafka_rebalance_${name}{${labels}} ${value}\n`);
}

async function startMock({ onTestFinished }, cluster) {
  const mock = { url: '', scrapes: 0, isFailing: false, isMended: false };
  const server = createServer((_, response) => {
    const lines = metricsAt(++mock.scrapes, cluster).filter((line) => !(mock.isMended && line.includes('_finding')));
    response.writeHead(mock.isFailing ? 500 : 200, { 'content-type': 'text/plain' }).end(lines.join(''));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  mock.url = `http://127.0.0.1:${server.address().port}`;
  return mock;
}

describe.runIf(inject('tools').prometheus)('a real Prometheus', { concurrent: true }, () => {
  test.for([
    ['with', 'prod'],
    ['without', undefined],
  ])('answers every query of the examples %s a cluster label', async ([, cluster], context) => {
    const { expect } = context;
    const mock = await startMock(context, cluster);
    const { query, firing, unanswered } = await startPrometheus(context, mock.url);
    const values = async ({ expr }) => (await query(expr)).map(({ value }) => value);
    const panel = (title, variables = {}) => values(dashboardQueries(variables).find((each) => each.title === title));
    const scrapes = (count, from = mock.scrapes) => until(() => mock.scrapes >= from + count, 'scrapes');

    await until(async () => (await values({ expr: 'count_over_time(kafka_rebalance_members[1m])' }))[0] >= 3, 'data');
    expect(await unanswered([...dashboardQueries(), kedaQuery('billing')])).toEqual([]);
    expect(await unanswered(dashboardQueries({ group: 'billing', ...(cluster && { cluster }) }))).toEqual([]);
    const titles = ['Groups', 'Open errors', 'Open warnings', 'Longest wait', 'Clusters not read', 'Groups C'];
    expect(await Promise.all(titles.map((title) => panel(title)))).toEqual([[2], [1], [1], [70], [0], [750]]);
    expect(await panel('Open errors', { group: 'audit' })).toEqual([0]);
    expect(await panel('Groups', { cluster: 'other' })).toEqual([]);
    expect(await values(kedaQuery('billing'))).toEqual([3]);

    // While the scrapes fail, the alert stays the same one, and nothing reads as 0.
    const [{ activeAt }] = await until(async () => (await firing()).length > 0 && firing(), 'the alert');
    mock.isFailing = true;
    await scrapes(1);
    await until(async () => (await values({ expr: 'up' }))[0] === 0, 'a failed scrape');
    await scrapes(2);
    expect([await values(kedaQuery('billing')), await panel('Open errors')]).toEqual([[], []]);
    expect(await firing()).toMatchObject([{ activeAt, labels: { alertname: 'KafkaGroupError', group: 'billing' } }]);
    Object.assign(mock, { isFailing: false, isMended: true });
    await until(async () => (await firing()).length === 0, 'the alert to clear', 30_000);
  });
});
