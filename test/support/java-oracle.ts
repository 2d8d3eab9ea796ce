import { execFileSync } from 'node:child_process';
import { javaArgs, QUICK_START } from '../../harness/toolchain.ts';

/** Puts questions to Kafka's own Java client: see harness/java/Oracle.java. */
export function askJava(questions) {
  const input = questions.map((question) => JSON.stringify(question)).join('\n');
  const args = javaArgs('Oracle', [...QUICK_START, '-Dlog.level=OFF']);
  const output = execFileSync('java', args, { input, encoding: 'utf8', maxBuffer: 2 ** 28 });
  return output
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}
