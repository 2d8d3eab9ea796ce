import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { pythonWithClients } from '../../harness/toolchain.ts';

/** Puts questions to the real librdkafka: see harness/members/librdkafka_oracle.py. */
export async function askLibrdkafka(questions) {
  const run = promisify(execFile)(pythonWithClients(), ['harness/members/librdkafka_oracle.py'], {
    timeout: 150_000,
    maxBuffer: 2 ** 26,
  });
  run.child.stdin.end(JSON.stringify(questions));
  return JSON.parse((await run).stdout);
}
