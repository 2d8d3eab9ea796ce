import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { CACHE, hasJava, javaArgs, newNode, ROOT, works } from '../../harness/toolchain.ts';

const inNode = (node: string, name: string): string[] => [node, join(ROOT, 'bench', 'peers', 'node.js'), name];

export const OURS = inNode(process.execPath, 'ours');

function buildFranzGo(): string[] {
  const binary = join(CACHE, 'franz-go-peer');
  execFileSync('go', ['build', '-o', binary], {
    cwd: join(ROOT, 'bench', 'peers', 'franz-go'),
    stdio: ['ignore', 2, 2],
  });
  return [binary];
}

/** Per peer: what it needs, and its command where that is installed. */
export const PEERS: Record<string, [needs: string, command: () => string[] | false]> = {
  java: [
    'a JDK and Maven',
    () => hasJava() && ['java', ...javaArgs('Bench', ['-Xms4g', '-Xmx8g', '-XX:+UseParallelGC', '-Dlog.level=OFF'])],
  ],
  'franz-go': ['Go', () => works('go', 'version') && buildFranzGo()],
  kafkajs: ['nothing', () => inNode(process.execPath, 'kafkajs')],
  platformatic: [
    'Node 22.22 or newer',
    () => [newNode()].map((node) => (node ? inNode(node, 'platformatic') : false))[0],
  ],
};
