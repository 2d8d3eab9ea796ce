import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Broker } from '../harness/broker.ts';
import { makeIdleGroups } from '../harness/idle-groups.ts';
import { RealGroup } from '../harness/real-group.ts';
import { until } from '../harness/until.ts';
import { atMost, type Section } from './section.ts';
import { CLI } from './whole-process.ts';

const GROUPS = 1000;
const PARTITIONS = 50;
const SAMPLE_SECONDS = 10;

export async function benchDoctor(): Promise<Section> {
  const broker = await new Broker().start();
  const group = new RealGroup(broker.bootstrap);
  try {
    await group.create({ t: PARTITIONS });
    await until(() => group.admin.describeGroups(['first']).catch(() => false), 'a coordinator');
    await makeIdleGroups(broker.bootstrap, group.topic('t'), GROUPS);
    group.startFlow();
    const startedMs = performance.now();
    const args = [CLI, 'doctor', '--bootstrap-server', broker.bootstrap, '--sample', `${SAMPLE_SECONDS}s`, '--json'];
    const { stdout } = await promisify(execFile)(process.execPath, args, { maxBuffer: 2 ** 28 });
    const beyond = (performance.now() - startedMs) / 1000 - SAMPLE_SECONDS;
    if (JSON.parse(stdout).groups.length !== GROUPS) throw new Error('doctor missed some groups');
    return {
      tables: [],
      targets: atMost('1,000 groups take at most 10 s beyond the window', [beyond], 10, ' s'),
      data: { beyond },
    };
  } finally {
    await group.dispose();
    await broker.stop();
  }
}
