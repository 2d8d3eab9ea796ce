import { atMost, figure, markdownTable, type Section } from './section.ts';
import { CLI, costOf } from './whole-process.ts';

const BASE = { members: 100, hours: 1, perSecond: 100_000, handling: { processing: '50us' } as object };
const CASES = {
  base: BASE,
  '10× members': { ...BASE, members: 1000 },
  '10× duration': { ...BASE, hours: 10 },
  '10× traffic': { ...BASE, perSecond: 1_000_000 },
  '100 handlers each': {
    ...BASE,
    handling: {
      client: 'kafkajs',
      processing: '20ms',
      config: { partitionAssigners: 'cooperative-sticky', 'processing.concurrency': 100 },
    },
  },
};

export async function benchSimulator(): Promise<Section> {
  const rows = Object.entries(CASES).map(([name, { members, hours, perSecond, handling }]) => {
    const events = [
      { at: '10m', crash: 'c1' },
      { at: '20m', join: 'late' },
      { at: '30m', leave: 'c2' },
    ];
    const scenario = {
      topics: { t: 1000 },
      members,
      produce: { t: perSecond },
      ...handling,
      events,
      duration: `${hours}h`,
    };
    const { seconds, megabytes, stdout } = costOf([CLI, 'simulate', '-', '--json'], JSON.stringify(scenario));
    const { processed, produced } = JSON.parse(stdout).totals;
    if (processed < 0.99 * produced) throw new Error(`${name}: the simulated group did not keep up`);
    return { name, seconds, megabytes, processed };
  });
  const [base, members, duration, traffic] = rows;
  const cells = rows.map((row) => [
    row.name,
    ...[row.processed, row.seconds, row.seconds / base.seconds, row.megabytes].map(figure),
  ]);
  return {
    tables: [markdownTable(['Run', 'Records', 'Seconds', '× base', 'Peak MB'], cells)],
    targets: [
      ...atMost('An hour in under 5 s', [base.seconds], 5, ' s'),
      ...atMost(
        'Ten times the members or the duration costs at most 15×',
        [members, duration].map(({ seconds }) => seconds / base.seconds),
        15,
        '×',
      ),
      ...atMost('Memory does not grow with traffic (within a tenth)', [traffic.megabytes / base.megabytes], 1.1, '×'),
    ],
    data: rows,
  };
}
