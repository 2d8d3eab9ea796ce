import { join } from 'node:path';
import { goProgram, hasJava, javaArgs, newNode, ROOT, works } from '../../harness/toolchain.ts';

const inNode = (node: string, name: string): string[] => [node, join(ROOT, 'bench', 'peers', 'node.js'), name];

export const OURS = inNode(process.execPath, 'ours');

/** Per peer: what it needs, and its command where that is installed. */
export const PEERS: Record<string, [needs: string, command: () => string[] | false]> = {
  java: [
    'a JDK and Maven',
    () => hasJava() && ['java', ...javaArgs('Bench', ['-Xms4g', '-Xmx8g', '-XX:+UseParallelGC', '-Dlog.level=OFF'])],
  ],
  'franz-go': ['Go', () => works('go', 'version') && [goProgram(join(ROOT, 'bench', 'peers', 'franz-go'))]],
  kafkajs: ['nothing', () => inNode(process.execPath, 'kafkajs')],
  platformatic: [
    'Node 22.22 or newer',
    () => [newNode()].map((node) => (node ? inNode(node, 'platformatic') : false))[0],
  ],
};
