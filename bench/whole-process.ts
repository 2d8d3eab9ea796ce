import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { ROOT } from '../harness/toolchain.ts';

export interface Cost {
  seconds: number;
  megabytes: number;
  stdout: string;
}

export const CLI = join(ROOT, 'dist', 'cli.js');

/** Runs Node three times from start to exit, and returns the run of median time. */
export function costOf(args: string[], input = ''): Cost {
  const preload = ['--import', new URL('report-peak.js', import.meta.url).href];
  const runs = [1, 2, 3].map(() => {
    const start = performance.now();
    const { status, stdout, stderr } = spawnSync(process.execPath, [...preload, ...args], {
      input,
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
    });
    if (status !== 0) throw new Error(stderr);
    return {
      seconds: (performance.now() - start) / 1000,
      megabytes: Number(stderr.trim().split('\n').at(-1)) / 2 ** 20,
      stdout,
    };
  });
  return runs.sort((left, right) => left.seconds - right.seconds)[1];
}
