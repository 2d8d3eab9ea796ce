import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Broker } from '../../harness/broker.ts';
import { atMost, figure, markdownTable, type Section } from '../section.ts';
import { committer, connectTo } from './fleet.ts';
import { type DoctorCost, describeSeconds, doctorCost, withFleet } from './measure.ts';

const MB = 2 ** 20;
const FILLER_PARTITIONS = 1000;
/** 128 MB within the time asked for, 16 MB before it, and one fetch. */
const BUDGET_MB = 148;

type Row = DoctorCost & { peerSeconds: number };

async function rowOf(broker: Broker, groups: number, ...args: string[]): Promise<Row> {
  const cost = await doctorCost(broker, ...args);
  const sound = cost.diagnosis.groups.filter(({ status, history }) => status === 'ok' && history).length;
  if (sound !== groups) throw new Error(`doctor found ${sound} of ${groups} groups to be ok`);
  return { ...cost, peerSeconds: await describeSeconds(broker, ...(args.length > 0 ? args : ['--all-groups'])) };
}

const fleetOf = (groups: number): Promise<Row> =>
  withFleet({}, async (fleet, broker) => {
    await fleet.start(groups, Math.min(groups, 100));
    return rowOf(broker, groups);
  });

/** One group beside another whose commits fill the only offsets partition, which is not compacted. */
const inLargePartition = (): Promise<Row[]> =>
  withFleet(
    { settings: { 'offsets.topic.num.partitions': 1, 'offsets.topic.segment.bytes': 2e9 } },
    async (fleet, broker) => {
      await fleet.createTopics(['filler'], FILLER_PARTITIONS);
      await fleet.start(1, 1);
      const connection = await connectTo(broker.bootstrap);
      const folder = join(broker.folder, 'data', '__consumer_offsets-0');
      const size = (): number =>
        readdirSync(folder).reduce(
          (sum, name) => sum + (name.endsWith('.log') ? statSync(join(folder, name)).size : 0),
          0,
        );
      const commit = committer(connection, 'filler', 'filler', FILLER_PARTITIONS);
      const rows: Row[] = [];
      for (const megabytes of [100, 1000]) {
        for (let offset = 0; size() < megabytes * MB; offset++)
          await Promise.all([1, 2, 3, 4].map(() => commit(offset)));
        rows.push(await rowOf(broker, 1, '--group', 'group-0'));
      }
      connection.socket.destroy();
      return rows;
    },
  );

export async function benchDoctor(): Promise<Section> {
  const [few, many, [large, huge]] = [await fleetOf(25), await fleetOf(1000), await inLargePartition()];
  const rows = Object.entries({
    '25 groups': few,
    '1,000 groups': many,
    'One group, in 100 MB': large,
    'One group, in 1,000 MB': huge,
  });
  const saysSo = huge.diagnosis.findings.some(({ message }) => message.includes('too large'));
  const { from = '', to = '' } = huge.diagnosis.groups[0].history ?? {};
  const cells = rows.map(([name, { seconds, peerSeconds, megabytes, readMegabytes }]) => [
    name,
    ...[seconds, seconds / peerSeconds, megabytes, readMegabytes].map(figure),
  ]);
  return {
    tables: [
      markdownTable(['doctor on', 'Seconds', '× kafka-consumer-groups --describe', 'Peak MB', 'MB read'], cells),
    ],
    targets: [
      ...atMost('25 groups in 3 s', [few.seconds], 3, ' s'),
      ...atMost('1,000 groups in 5 s', [many.seconds], 5, ' s'),
      ...atMost('A partition of 100 MB in 5 s', [large.seconds], 5, ' s'),
      ...atMost('And in 200 MB', [large.megabytes], 200, ' MB'),
      ...atMost('At ten times that, the byte budget holds', [huge.readMegabytes], BUDGET_MB, ' MB'),
      {
        target: 'And the output says how far back it looked',
        measured: `${figure((Date.parse(to) - Date.parse(from)) / 1000)} s`,
        met: saysSo,
      },
    ],
    data: Object.fromEntries(rows.map(([name, { diagnosis: _, ...row }]) => [name, row])),
  };
}
