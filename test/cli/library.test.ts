import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { check, doctor, KafkaRebalanceError } from '../../dist/doctor.js';
import { cliJson } from '../support/cli.ts';

const node = async (program) => (await promisify(execFile)(process.execPath, ['-e', program])).stdout;

test('returns what the commands print', async () => {
  const files = ['examples/incident/broker.log', 'examples/incident/application.yml'];
  expect(await doctor({ files, processing: '800ms' })).toStrictEqual(
    await cliJson(['doctor', ...files, '--processing', '800ms']),
  );
  expect(await check([files[1]], { processing: 800 })).toStrictEqual(
    await cliJson(['check', files[1], '--processing', '800ms']),
  );
});

test.each([
  [() => doctor({}), /give bootstrapServers, fleet, or files/],
  [() => doctor({ bootstrapServer: 'a:1' }), /unknown key "bootstrapServer".*bootstrapServers/],
  [() => doctor({ files: ['a'], groups: 'billing' }), /groups must be a list/],
  [() => doctor({ files: ['a'], since: '8d' }), /since must be a time from 1s to/],
  [() => check('a.yml'), /paths must be a list/],
  [() => check(['examples/none.yml']), /no such file/],
])('refuses bad input %# with its own kind of error', async (call, message) => {
  const error = await call().catch((each) => each);
  expect(error).toBeInstanceOf(KafkaRebalanceError);
  expect(error).toMatchObject({ code: 'INVALID_INPUT', message: expect.stringMatching(message) });
});

test('an abort ends a call to a silent broker, and leaves nothing that keeps the program running', async () => {
  const server = createServer((socket) => socket.on('error', () => {}).resume());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const options = `{ bootstrapServers: '127.0.0.1:${server.address().port}', timeout: '1h', signal: AbortSignal.timeout(2000) }`;
  expect(await node(`require('./dist/doctor.cjs').doctor(${options}).catch(({ name }) => console.log(name))`)).toBe(
    'TimeoutError\n',
  );
});

test.each(['kafkajs', 'confluent', 'platformatic', 'index'])('importing %s loads nothing of it', async (entry) => {
  const paths = JSON.parse(
    await node(`require('./dist/${entry}.cjs'); console.log(JSON.stringify(Object.keys(require.cache)))`),
  );
  const own = paths.filter((path) => !path.includes('node_modules')).map((path) => readFileSync(path, 'utf8'));
  const sources = [...own.join().matchAll(/#region src\/(\w+)/g)].map(([, folder]) => folder);
  expect(sources).toContain('text');
  expect(sources.filter((folder) => ['library', 'monitor', 'diagnose', 'sources'].includes(folder))).toEqual([]);
});
