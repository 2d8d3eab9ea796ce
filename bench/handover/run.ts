import { Broker } from '../../harness/broker.ts';
import { ThreeBrokers } from '../../harness/cluster.ts';
import { throughputRatio } from '../incidents/throughput-ratio.ts';
import { atLeast, atMost, figure, markdownTable, median, type Section } from '../section.ts';
import { type Contender, type Joins, playJoins } from './joins.ts';

/** The harness would shorten this one default. */
const KAFKAJS_DEFAULTS = { 'fetch.max.wait.ms': 5000 };
const COOPERATIVE = ['cooperative-sticky'];
const ALONE: Contender = { title: 'KafkaJS alone', client: 'kafkajs', start: { config: KAFKAJS_DEFAULTS } };
const PLUGIN: Contender = { ...ALONE, title: 'With the plug-in', start: { ...ALONE.start, strategies: COOPERATIVE } };
const CONTENDERS: Contender[] = [
  PLUGIN,
  ALONE,
  { title: 'librdkafka, cooperative', client: 'librdkafka', start: { strategies: COOPERATIVE } },
  { title: 'librdkafka, new protocol', client: 'librdkafka', start: { config: { 'group.protocol': 'consumer' } } },
];

const seconds = (ms: number | undefined): string => (ms === undefined ? '' : `${figure(ms / 1000)} s`);
const withSink = (contender: Contender): Contender => ({
  ...contender,
  start: { ...contender.start, commits: 'sink' },
});

/** The plug-in plays by itself, since its waits are short enough to be disturbed by other processes. */
async function playAll(bootstrap: string, options: Parameters<typeof playJoins>[2]): Promise<Joins[]> {
  const ours = await playJoins(bootstrap, PLUGIN, options);
  return [ours, ...(await Promise.all(CONTENDERS.slice(1).map((each) => playJoins(bootstrap, each, options))))];
}

export async function benchHandover(): Promise<Section> {
  let busy: Joins[];
  let inStep: Joins[];
  let sinks: Joins[];
  let quiet: Joins[];
  let committing: number;
  const broker = await new Broker().start();
  const playBoth = (change: (contender: Contender) => Contender): Promise<Joins[]> =>
    Promise.all([PLUGIN, ALONE].map((each) => playJoins(broker.bootstrap, change(each), { joins: 3, isInStep: true })));
  try {
    busy = await playAll(broker.bootstrap, { joins: 5 });
    inStep = await playBoth((each) => each);
    sinks = await playBoth(withSink);
    committing = await throughputRatio(broker.bootstrap, { records: 2400, pairs: 5, roundTripMs: 20 });
  } finally {
    await broker.stop();
  }
  const cluster = await new ThreeBrokers().start({});
  try {
    quiet = await playAll(cluster.brokers[0].bootstrap, { joins: 3, isQuiet: true });
  } finally {
    await cluster.stop();
  }

  const [ours, ...peers] = busy.map(({ waitsMs }) => median(waitsMs));
  const mean = (values: number[]): number | undefined =>
    values.length > 0 ? values.reduce((sum, each) => sum + each) / values.length : undefined;
  const waits = (run: Joins | undefined): string =>
    run ? `${seconds(median(run.waitsMs))} (${seconds(Math.max(...run.waitsMs))})` : '';
  const runMs = (at: number): number | undefined => mean([...busy[at].runsMs, ...quiet[at].runsMs]);
  const rows = CONTENDERS.map(({ title }, at) => [
    title,
    ...[busy, quiet, inStep].map((runs) => waits(runs[at])),
    seconds(runMs(at)),
    sinks[at] ? `${sinks[at].duplicates} of ${sinks[at].records}` : '',
  ]);
  const titles = [
    'Client',
    'Longest wait',
    'Quiet, three brokers',
    'In step',
    "Newcomer's run()",
    "A sink's duplicates",
  ];
  return {
    tables: [markdownTable(titles, rows)],
    targets: [
      ...atMost('Any record waits a fifth as long as with the best peer', [ours / Math.min(...peers)], 0.2, '×'),
      ...atMost('Any record waits under 1 s on a quiet topic on three brokers', quiet[0].waitsMs, 1000, ' ms'),
      ...atMost("A newcomer's run() is no slower than KafkaJS's", [Number(runMs(0)) / Number(runMs(1))], 1, '×'),
      atLeast("Throughput with a commit for each record, at 20 ms, is 0.95 of KafkaJS's", committing, 0.95, '×'),
      ...atMost('No duplicates from a sink that flushes in onRevoke', [sinks[0].duplicates], 0, ''),
    ],
    data: { contenders: CONTENDERS.map(({ title }) => title), busy, quiet, inStep, sinks, committing },
  };
}
