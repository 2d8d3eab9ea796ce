import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { RealGroup } from '../../harness/real-group.ts';
import { ROOT } from '../../harness/toolchain.ts';
import { median } from '../section.ts';

const PARTITIONS = 12;
const MOST_PER_WRITE = 5000;

/** The plug-in's throughput over KafkaJS's: the median of the ratios within pairs of runs, each in a new process. */
export async function throughputRatio(
  bootstrap: string,
  { records, pairs, roundTripMs }: { records: number; pairs: number; roundTripMs?: number },
): Promise<number> {
  const group = await new RealGroup(bootstrap).create({ t: PARTITIONS });
  for (let left = records / PARTITIONS; left > 0; left -= MOST_PER_WRITE)
    await group.write(() => Math.min(left, MOST_PER_WRITE));
  const script = join(ROOT, 'bench', 'incidents', 'throughput.js');
  const rate = async (withPlugin: boolean): Promise<number> => {
    const args = [script, bootstrap, group.topic('t'), records, withPlugin, roundTripMs ?? ''].map(String);
    return Number((await promisify(execFile)(process.execPath, args)).stdout);
  };
  await rate(false);
  const ratios: number[] = [];
  for (let pair = 0; pair < pairs; pair++) {
    const pluginFirst = pair % 2 === 0;
    const [first, second] = [await rate(pluginFirst), await rate(!pluginFirst)];
    ratios.push(pluginFirst ? first / second : second / first);
  }
  await group.dispose();
  return median(ratios);
}
