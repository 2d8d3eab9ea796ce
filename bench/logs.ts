import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../harness/toolchain.ts';
import { atMost, figure, markdownTable, type Section } from './section.ts';
import { CLI, costOf } from './whole-process.ts';

const GIGABYTE = 2 ** 30;
const NOISE = [
  'INFO [UnifiedLog partition=orders-17, dir=/data] Incremented log start offset to 918273 due to segment deletion (kafka.log.UnifiedLog)',
  'INFO [Consumer clientId=billing-1, groupId=billing] Setting offset for partition orders-3 to the committed offset 4711 (ConsumerCoordinator)',
  'WARN Request to the payment service timed out after 3 tries (com.example.Payments)\n\tat com.example.Payments.charge(Payments.java:88)',
].map((text) => `[2026-01-01 00:00:00,000] ${text}\n`);

const COUNT_LINES = `let lines = 0;
require('node:readline').createInterface({ input: require('node:fs').createReadStream(process.argv[1]) }).on('line', () => lines++)`;

/** A gigabyte in which the example log's rebalances recur, a minute apart, between other lines. Returns how often. */
function writeLog(path: string): number {
  const rebalances = readFileSync(join(ROOT, 'examples', 'broker.log'), 'utf8');
  const noise = NOISE.join('').repeat(500);
  let copies = 0;
  for (let size = 0; size < GIGABYTE; copies++) {
    const later = (time: string): string =>
      new Date(Date.parse(`${time.replace(' ', 'T')}Z`) + 60_000 * copies).toISOString().slice(0, 19).replace('T', ' ');
    const block = rebalances.replace(/(?<=^\[).{19}/gm, later) + noise;
    appendFileSync(path, block);
    size += block.length;
  }
  return copies;
}

export async function benchLogs(folder: string): Promise<Section> {
  const path = join(folder, 'gigabyte.log');
  const copies = writeLog(path);
  const rebalancesIn = (stdout: string): number => JSON.parse(stdout).rebalances.length;
  const { stdout, ...explain } = costOf([CLI, 'explain', path, '--json']);
  const wanted = copies * rebalancesIn(costOf([CLI, 'explain', join(ROOT, 'examples', 'broker.log'), '--json']).stdout);
  if (rebalancesIn(stdout) !== wanted) throw new Error(`explain found ${rebalancesIn(stdout)} of ${wanted} rebalances`);
  const { stdout: _, ...readline } = costOf(['-e', COUNT_LINES, path]);
  const rows = Object.entries({
    [`explain (${figure(wanted)} rebalances)`]: explain,
    "Node's readline, only counting lines": readline,
  });
  const cells = rows.map(([name, { seconds, megabytes }]) => [
    name,
    ...[seconds, seconds / readline.seconds, megabytes].map(figure),
  ]);
  return {
    tables: [markdownTable(['1 GiB', 'Seconds', '× readline', 'Peak MB'], cells)],
    targets: [
      ...atMost('A gigabyte in under 30 s', [explain.seconds], 30, ' s'),
      ...atMost('And in 200 MB', [explain.megabytes], 200, ' MB'),
    ],
    data: { explain, readline, rebalances: wanted },
  };
}
