import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { freePort } from '../../harness/broker.ts';
import { until } from '../../harness/until.ts';

/** A server on loopback. `answer` gives a status, with headers or without, or nothing to leave the request hanging. */
export async function startHook({ onTestFinished }, answer = () => 200) {
  const hook = { answer, requests: [], taken: [] };
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    hook.requests.push({ body, url: request.url, headers: request.headers, atMs: Date.now() });
    const [status, headers] = [hook.answer(hook.requests.length)].flat();
    if (status === 200) hook.taken.push(body);
    if (status) response.writeHead(status, headers).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(hook, { url: `http://127.0.0.1:${server.address().port}/s3cret` });
}

/** A real Alertmanager. `firing` gives its alerts that have not ended. */
export async function startAlertmanager({ onTestFinished }) {
  const folder = mkdtempSync(join(tmpdir(), 'kafka-rebalance-alertmanager-'));
  writeFileSync(
    join(folder, 'config.yml'),
    JSON.stringify({ route: { receiver: 'none' }, receivers: [{ name: 'none' }] }),
  );
  const address = `127.0.0.1:${await freePort()}`;
  const flags = [
    '--config.file=config.yml',
    '--storage.path=data',
    `--web.listen-address=${address}`,
    '--cluster.listen-address=',
  ];
  const child = spawn('prometheus-alertmanager', flags, { cwd: folder, stdio: 'ignore' });
  const closed = once(child, 'close');
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await closed;
    rmSync(folder, { recursive: true });
  });
  const firing = async () => (await fetch(`http://${address}/api/v2/alerts`)).json();
  await until(() => firing().catch(() => undefined), 'Alertmanager');
  return { url: `http://${address}`, firing };
}
