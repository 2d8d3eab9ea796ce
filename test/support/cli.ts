import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

/** Starts the built command. `stdout` and `stderr` fill as it runs. */
export function startCli(args, input = '') {
  const child = spawn(process.execPath, ['dist/cli.js', ...args]);
  const run = { child, stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      run[name] += text;
    });
  }
  child.stdin.on('error', () => {}).end(input);
  return run;
}

export async function cli(args, input = '') {
  const run = startCli(args, input);
  const [status] = await once(run.child, 'close');
  return { status, stdout: run.stdout, stderr: run.stderr };
}

export async function cliJson(args, input = '') {
  const { status, stdout, stderr } = await cli([...args, '--json'], input);
  if (status > 1) throw new Error(`exit ${status}: ${stderr}`);
  return JSON.parse(stdout);
}

const folder = mkdtempSync(join(tmpdir(), 'kafka-rebalance-test-'));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

export function scratchFile(name, content) {
  if (content !== undefined) writeFileSync(join(folder, name), content);
  return join(folder, name);
}

/** Undoes line wrapping. */
export const flowed = (text) => text.replace(/\s+/g, ' ');
