// Installs and builds what is missing or stale, so that any npm script works as the first command in a clone.
import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function npm(command) {
  console.error(`Running npm ${command}...`);
  const { status } = spawnSync(`npm ${command} --loglevel=error`, { shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) npm('ci --include=dev');
const inputs = ['src', 'examples'].flatMap((top) =>
  readdirSync(top, { recursive: true }).map((file) => join(top, file)),
);
if ([...inputs, 'tsdown.config.ts'].some((file) => changedAt(file) > changedAt('dist/cli.js')))
  npm('run --silent build');
