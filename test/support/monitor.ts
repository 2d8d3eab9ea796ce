import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { until } from '../../harness/until.ts';
import { startCli } from './cli.ts';

/** The built command, polling twice a second for as long as the test lasts. */
export async function launchMonitor({ onTestFinished }, ...args) {
  const run = startCli(['monitor', '--listen', '0', '--interval', '500ms', '--json', ...args]);
  onTestFinished(() => void run.child.kill());
  const [url] = await until(
    () =>
      run.stderr.match(/http:\S+/) ?? (run.child.exitCode === null ? undefined : Promise.reject(new Error(run.stderr))),
    () => run.stderr,
  );
  const get = async (path, options = {}) => {
    const [response] = await once(request(new URL(path, url), options).end(), 'response');
    return { status: response.statusCode, body: await text(response) };
  };
  const statuses = async () =>
    Object.fromEntries(JSON.parse((await get('/status')).body).groups.map((each) => [each.group, each.status]));
  const events = () =>
    run.stdout
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  const ready = () =>
    until(
      async () => (await get('/healthz')).status === 200,
      () => run.stderr,
    );
  return { run, url, get, statuses, events, ready };
}

/** On one cluster, once it is ready. */
export async function startMonitor(context, server, ...args) {
  const monitor = await launchMonitor(context, '--bootstrap-server', server, '--no-state', ...args);
  await monitor.ready();
  return monitor;
}
