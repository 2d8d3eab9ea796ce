import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { load } from 'js-yaml';
import { freePort } from '../../harness/broker.ts';
import { until } from '../../harness/until.ts';

/** A real Prometheus with examples/alerts.yml, which scrapes the URL `target` each second for as long as the test lasts. */
export async function startPrometheus({ onTestFinished }, target) {
  const folder = mkdtempSync(join(tmpdir(), 'kafka-rebalance-prometheus-'));
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: [resolve('examples/alerts.yml')],
    scrape_configs: [{ job_name: 'kafka-rebalance', static_configs: [{ targets: [new URL(target).host] }] }],
  };
  writeFileSync(join(folder, 'prometheus.yml'), JSON.stringify(config));
  const address = `127.0.0.1:${await freePort()}`;
  const flags = ['--config.file=prometheus.yml', '--storage.tsdb.path=tsdb', `--web.listen-address=${address}`];
  const child = spawn('prometheus', flags, { cwd: folder, stdio: ['ignore', 'ignore', 'pipe'] });
  const closed = once(child, 'close');
  let log = '';
  child.stderr.on('data', (text) => {
    log += text;
  });
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await closed;
    rmSync(folder, { recursive: true });
  });
  const isReady = async () => {
    if (child.exitCode !== null) throw new Error(log);
    return (await fetch(`http://${address}/-/ready`).catch(() => undefined))?.ok;
  };
  await until(isReady, () => `Prometheus\n${log}`);

  const ask = async (path, parameters = {}) => {
    const response = await fetch(`http://${address}/api/v1/${path}?${new URLSearchParams(parameters)}`);
    const { data, error } = await response.json();
    if (error) throw new Error(`${error}: ${JSON.stringify(parameters)}`);
    return data;
  };
  /** The series now, each as `{ labels, value }`. */
  const query = async (expr) =>
    (await ask('query', { query: expr })).result.map(({ metric, value }) => ({ labels: metric, value: +value[1] }));
  const firing = async () => (await ask('alerts')).alerts.filter(({ state }) => state === 'firing');
  /** The titles of those queries that give no series. A query that Prometheus refuses throws. */
  const unanswered = async (queries) => {
    const answers = await Promise.all(queries.map(({ expr }) => query(expr)));
    return queries.filter((_, index) => answers[index].length === 0).map(({ title }) => title);
  };
  return { query, firing, unanswered };
}

/** Every query of the dashboard as `{ title, expr }`. `variables` replace Grafana's, and `cluster` and `group` start at All. */
export function dashboardQueries(variables = {}) {
  const { panels, templating } = JSON.parse(readFileSync('examples/deploy/grafana.json', 'utf8'));
  const menus = templating.list.filter(({ type }) => type === 'query');
  const all = Object.fromEntries(menus.map(({ name, allValue }) => [name, allValue]));
  const values = { __interval: '1m', __rate_interval: '1m', __range: '1h', ...all, ...variables };
  const ofPanels = panels.flatMap(({ title, targets = [] }) =>
    targets.map(({ refId, expr }) => ({ title: targets.length > 1 ? `${title} ${refId}` : title, expr })),
  );
  // label_values is Grafana's own, and lists one label of the series that a selector finds.
  const ofMenus = menus.map(({ name, query }) => {
    const [, selector, label] = query.match(/^label_values\((.*), (\w+)\)$/);
    return { title: `$${name}`, expr: `count by (${label}) (${selector})` };
  });
  const filled = (expr) => expr.replace(/\$(\w+)/g, (whole, name) => values[name] ?? whole);
  return [...ofPanels, ...ofMenus].map(({ title, expr }) => ({ title, expr: filled(expr) }));
}

/** The query of the KEDA example, for this group. */
export function kedaQuery(group) {
  const [{ metadata }] = load(readFileSync('examples/deploy/keda.yaml', 'utf8')).spec.triggers;
  return { title: 'KEDA', expr: metadata.query.replace('"billing"', JSON.stringify(group)) };
}
