import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../harness/broker.ts';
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

/** A proxy counts monitor's requests. A poll begins with ListGroups, and ends at the time that the metrics give. */
async function costOf(groups: number): Promise<Cost> {
  const [port, proxyPort, listenPort] = [await freePort(), await freePort(), await freePort()];
  const polls: { fromMs: number; requests: number }[] = [];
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
    const args = ['monitor', '--bootstrap-server', broker.bootstrap, '--listen', String(listenPort)];
    args.push('--interval', `${INTERVAL_MS}ms`);
    const child = spawn(process.execPath, [...REPORTING, CLI, ...args], { stdio: ['ignore', 'inherit', 'pipe'] });
    let log = '';
    child.stderr.on('data', (text) => {
      log += text;
    });
    const [seconds, scrapes]: number[][] = [[], []];
    const scrape = async (): Promise<string> => {
      const startedMs = performance.now();
      const metrics = await (await fetch(`http://127.0.0.1:${listenPort}/metrics`)).text();
      scrapes.push(performance.now() - startedMs);
      return metrics;
    };
    try {
      // The first two fill the window.
      for (let at = 2; at < 2 + POLLS; at++) {
        await until(
          () => polls.length > at,
          () => log,
        );
        // One scrape falls into the poll, each time at another point of it.
        await sleep((at % 10) * 60);
        await scrape();
        await sleep(polls[at].fromMs + 0.8 * INTERVAL_MS - Date.now());
        const endOf = (text: string): number =>
          Number(text.match(/^kafka_rebalance_last_poll_timestamp_seconds (.*)/m)?.[1]);
        let metrics = await scrape();
        while (endOf(metrics) < polls[at].fromMs / 1000) metrics = await sleep(200).then(scrape);
        if (metrics.match(/status="ok"/g)?.length !== groups)
          throw new Error('monitor did not find every group to be ok');
        seconds.push(endOf(metrics) - polls[at].fromMs / 1000);
      }
    } finally {
      child.kill();
      await once(child, 'close');
    }
    return {
      pollSeconds: Math.max(...seconds),
      usualPollSeconds: median(seconds),
      peerSeconds: await describeSeconds(broker, '--all-groups'),
      scrapeMs: Math.max(...scrapes),
      usualScrapeMs: median(scrapes),
      requests: median(polls.slice(2).map(({ requests }) => requests)),
      megabytes: JSON.parse(log.slice(log.lastIndexOf('{'))).peakBytes / 2 ** 20,
    };
  }).finally(stopProxy);
}

export async function benchMonitor(): Promise<Section> {
  const [few, many, week] = [await costOf(25), await costOf(1000), await heapOverAWeek()];
  const cells = Object.entries({ '25 groups': few, '1,000 groups': many }).map(([name, each]) => [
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
  ]);
  const titles = [
    'monitor on',
    'Median poll, s',
    'Longest poll, s',
    '× kafka-consumer-groups --describe',
    'Requests a poll',
    'Median scrape, ms',
    'Longest scrape, ms',
    'Peak MB',
  ];
  return {
    tables: [
      markdownTable(titles, cells),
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
