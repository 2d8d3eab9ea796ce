import { atMost, figure, markdownTable, type Section } from './section.ts';
import { CLI, costOf } from './whole-process.ts';

const GROUP = { topics: { t: 200 }, members: 20, produce: { t: 2000 }, processing: '8ms', duration: '1h' };
const CASES = {
  even: GROUP,
  'slow batches': { ...GROUP, produce: { t: 20 }, processing: '800ms' },
  'hot partitions, KafkaJS': { ...GROUP, client: 'kafkajs', processing: '200ms' },
  'skewed, KafkaJS': {
    ...GROUP,
    client: 'kafkajs',
    produce: { t: Array.from({ length: 200 }, (_, at) => (at % 20 ? 7 : 60)) },
  },
};

export async function benchTune(): Promise<Section> {
  const rows = Object.entries(CASES).map(([name, scenario]) => {
    const [hour, search] = ['simulate', 'tune'].map((command) =>
      costOf([CLI, command, '-', '--json'], JSON.stringify(scenario)),
    );
    return {
      name,
      members: JSON.parse(search.stdout).members,
      seconds: search.seconds,
      ratio: search.seconds / hour.seconds,
    };
  });
  const cells = rows.map(({ name, members, seconds, ratio }) => [name, ...[members, seconds, ratio].map(figure)]);
  return {
    tables: [markdownTable(['20 members, 200 partitions', 'Answer', 'Seconds', '× one simulated hour'], cells)],
    targets: atMost(
      'No longer than ten one-hour simulations',
      rows.map(({ ratio }) => ratio),
      10,
      '×',
    ),
    data: rows,
  };
}
