import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Broker, freePort } from '../../harness/broker.ts';
import { startProxy } from '../../harness/proxy.ts';
import { until } from '../../harness/until.ts';
import { atMost, figure, markdownTable, median, type Section } from '../section.ts';
import { CLI } from '../whole-process.ts';
import { describeSeconds, REPORTING, withFleet } from './measure.ts';
import { heapOverAWeek } from './simulated-week.ts';

/** Enough past commits and polls to fill every series, after which monitor thins them and grows no more. */
const [PAST_ROUNDS, POLLS] = [60, 45];
const INTERVAL_MS = 3000;
const LIST_GROUPS = 16;

interface Cost {
  pollSeconds: number;
  usualPollSeconds: number;
  peerSeconds: number;
  scrapeMs: number;
  usualScrapeMs: number;
  requests: number;
  megabytes: number;
}

interface Watched {
  broker: Broker;
  polls: { fromMs: number; requests: number }[];
}

/** Each cluster has a broker of its own, behind a proxy that counts monitor's requests. A poll begins with ListGroups. */
async function withClusters<Result>(
  count: number,
  groups: number,
  work: (clusters: Watched[]) => Promise<Result>,
): Promise<Result> {
  if (count === 0) return work([]);
  const [port, proxyPort] = [await freePort(), await freePort()];
  const polls: Watched['polls'] = [];
  const stopProxy = await startProxy(proxyPort, port, {
    onRequest(_, apiKey, clientId) {
      if (clientId !== 'kafka-rebalance') return;
      if (apiKey === LIST_GROUPS) polls.push({ fromMs: Date.now(), requests: 0 });
      if (polls.length > 0) polls[polls.length - 1].requests++;
    },
  });
  const options = { port, settings: { 'advertised.listeners': `PLAINTEXT://127.0.0.1:${proxyPort}` } };
  return withFleet(options, async (fleet, broker) => {
    await fleet.start(groups, Math.min(groups, 100), PAST_ROUNDS);
    return withClusters(count - 1, groups, (others) => work([{ broker, polls }, ...others]));
  }).finally(stopProxy);
}

/** A poll ends at the time that the metrics give. */
async function costOf(clusters: Watched[], groups: number, intervalMs: number): Promise<Cost> {
  const [listenPort, folder] = [await freePort(), clusters[0].broker.folder];
  const entries = clusters.map(({ broker }, at) => [`c${at}`, { bootstrapServers: broker.bootstrap }]);
  const fleet = { clusters: Object.fromEntries(entries), groups: [{ match: '*', labels: { team: 'a' } }] };
  writeFileSync(join(folder, 'fleet.json'), JSON.stringify(fleet));
  const args = ['monitor', '--fleet', join(folder, 'fleet.json'), '--state', join(folder, 'state.json')];
  args.push('--listen', String(listenPort), '--interval', `${intervalMs}ms`);
  const child = spawn(process.execPath, [...REPORTING, CLI, ...args], { stdio: ['ignore', 'inherit', 'pipe'] });
  let log = '';
  child.stderr.on('data', (text) => {
    log += text;
  });
  const scrapes: number[] = [];
  const seconds = new Map<object, number>();
  const scrape = async (): Promise<void> => {
    const startedMs = performance.now();
    const metrics = await (await fetch(`http://127.0.0.1:${listenPort}/metrics`)).text();
    scrapes.push(performance.now() - startedMs);
    if (metrics.match(/status="ok"/g)?.length !== groups * clusters.length)
      throw new Error('monitor did not find every group to be ok');
    const ends = [...metrics.matchAll(/^kafka_rebalance_last_poll_timestamp_seconds\S* (.*)/gm)].map(
      ([, end]) => 1000 * Number(end),
    );
    for (const [at, { polls }] of clusters.entries()) {
      // The first two fill the window.
      const poll = polls.slice(2).findLast(({ fromMs }) => fromMs < ends[at]);
      if (poll) seconds.set(poll, (ends[at] - poll.fromMs) / 1000);
    }
  };
  try {
    await until(
      () => clusters.every(({ polls }) => polls.length > 2),
      () => log,
    );
    // More than one in each interval, so that the end of every poll is seen, and each time at another point of it.
    while (clusters[0].polls.length < 2 + POLLS) await Promise.all([scrape(), sleep(0.43 * intervalMs)]);
  } finally {
    child.kill();
    await once(child, 'close');
  }
  return {
    pollSeconds: Math.max(...seconds.values()),
    usualPollSeconds: median([...seconds.values()]),
    peerSeconds: clusters.length * (await describeSeconds(clusters[0].broker, '--all-groups')),
    scrapeMs: Math.max(...scrapes),
    usualScrapeMs: median(scrapes),
    requests: clusters.length * median(clusters[0].polls.slice(2).map(({ requests }) => requests)),
    megabytes: JSON.parse(log.slice(log.lastIndexOf('{'))).peakBytes / 2 ** 20,
  };
}

const measure = (count: number, groups: number, intervalMs: number): Promise<Cost> =>
  withClusters(count, groups, (clusters) => costOf(clusters, groups, intervalMs));

const TITLES = [
  'monitor on',
  'Median poll, s',
  'Longest poll, s',
  '× kafka-consumer-groups --describe',
  'Requests a poll',
  'Median scrape, ms',
  'Longest scrape, ms',
  'Peak MB',
];

const tableOf = (costs: Record<string, Cost>): string =>
  markdownTable(
    TITLES,
    Object.entries(costs).map(([name, each]) => [
      name,
      ...[
        each.usualPollSeconds,
        each.pollSeconds,
        each.pollSeconds / each.peerSeconds,
        each.requests,
        each.usualScrapeMs,
        each.scrapeMs,
        each.megabytes,
      ].map(figure),
    ]),
  );

export async function benchClusters(): Promise<Section> {
  const cost = await measure(3, 1000, 10_000);
  return {
    tables: [tableOf({ '3 clusters of 1,000 groups': cost })],
    targets: [
      ...atMost('A poll in 5 s', [cost.pollSeconds], 5, ' s'),
      ...atMost('A scrape in 500 ms', [cost.scrapeMs], 500, ' ms'),
      ...atMost('The process in 600 MB', [cost.megabytes], 600, ' MB'),
    ],
    data: { cost },
  };
}

export async function benchMonitor(): Promise<Section> {
  const [few, many, week] = [
    await measure(1, 25, INTERVAL_MS),
    await measure(1, 1000, INTERVAL_MS),
    await heapOverAWeek(),
  ];
  return {
    tables: [
      tableOf({ '25 groups': few, '1,000 groups': many }),
      `Heap after each day of a simulated week, in MB: ${week.map(figure).join(', ')}`,
    ],
    targets: [
      ...atMost('A poll of 1,000 groups in 2 s', [many.pollSeconds], 2, ' s'),
      ...atMost('A scrape in 200 ms', [many.scrapeMs], 200, ' ms'),
      ...atMost('The process in 300 MB', [many.megabytes], 300, ' MB'),
      ...atMost('Requests for 1,000 groups, over those for 25', [many.requests / few.requests], 1.5, '×'),
      ...atMost("The heap at a week's end, over that after two days", [week[week.length - 1] / week[1]], 1.1, '×'),
    ],
    data: { few, many, week },
  };
}
