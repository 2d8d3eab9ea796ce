import type { AddressInfo } from 'node:net';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { FindingEvent } from '../diagnose/monitor/incidents.ts';
import { Monitor } from '../diagnose/monitor/monitor.ts';
import type { Client } from '../profiles/profile.ts';
import { printable } from '../report/terminal/text.ts';
import type { LiveGroups } from '../sources/live/live-groups.ts';
import { SECOND_POLL_MS } from '../sources/live/past-traffic.ts';
import { invalid, KafkaRebalanceError } from '../text/error.ts';
import { addExamples, clientOption, duration } from './arguments.ts';
import { addFleetOptions, type FleetOptions, selectionOf, withCluster } from './live.ts';
import type { Listen } from './monitor-server.ts';
import { note, print, printJson } from './output.ts';

interface Options extends FleetOptions {
  client?: Client;
  listen: Listen;
  interval: number;
  json?: boolean;
}

/** Their longer histories are in memory together. */
const LATE_GROUPS_PER_POLL = 100;
const INTERVAL_MS = { least: 500, most: 300_000 };

/** A port alone stays on loopback. */
function listenAddress(text: string): Listen {
  const [, bracketed, plain, port] = text.trim().match(/^(?:(?:\[([\da-f:.]+)\]|([\w.-]*)):)?(\d{1,5})$/i) ?? [];
  if (port === undefined || Number(port) > 65_535)
    throw new InvalidArgumentError('Give HOST:PORT, such as 127.0.0.1:9464.');
  return { host: bracketed ?? (plain || '127.0.0.1'), port: Number(port) };
}

function interval(text: string): number {
  const ms = duration(text);
  if (ms < INTERVAL_MS.least || ms > INTERVAL_MS.most) throw new InvalidArgumentError('Give from 500ms to 5m.');
  return ms;
}

export function addMonitor(program: Command): void {
  const command = addFleetOptions(
    program.command('monitor').description('run doctor continuously, with a web page, metrics and alerts'),
  )
    .addOption(
      new Option('--listen <host:port>', 'the address for the page and the metrics')
        .argParser(listenAddress)
        .default(listenAddress('9464'), '127.0.0.1:9464'),
    )
    .addOption(new Option('--interval <time>', 'how often to poll').argParser(interval).default(10_000, '10s'))
    .addOption(clientOption())
    .option('--json', 'print one JSON object a line')
    .action(run);
  addExamples(command, [
    'kafka-rebalance monitor --bootstrap-server localhost:9092',
    "kafka-rebalance monitor --bootstrap-server localhost:9092 --exclude 'test-*' --max-lag 15m",
  ]);
}

async function run(options: Options): Promise<void> {
  if (options.bootstrapServer === undefined) throw invalid('monitor needs --bootstrap-server.');
  // It stores nothing, so there is nothing to finish.
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(0));
  // Where memory is plenty, V8 lets the heap grow to four times what is live before it collects.
  setFlagsFromString('--heap-growing-percent=25');
  const monitor = new Monitor(
    { intervalMs: options.interval, timeoutMs: options.timeout, maxLagMs: options.maxLag, client: options.client },
    Date.now(),
  );
  await withCluster(options, async (groups) => {
    const server = await (await import('./monitor-server.ts')).serve(monitor, options.listen, options.interval);
    const { address, port, family } = server.address() as AddressInfo;
    note(`Serving on http://${family === 'IPv6' ? `[${address}]` : address}:${port}/`);
    groups.hideAddresses();
    await follow(groups, monitor, options);
  });
}

async function follow(groups: LiveGroups, monitor: Monitor, options: Options): Promise<never> {
  const { gapsIn } = await import('./watch-groups.ts');
  const selection = selectionOf(options);
  const survey = groups.newSurvey({ sinceMs: options.since, readsHistory: options.history });
  let reading: Promise<void> | undefined;
  for (let failure: string | undefined; ; ) {
    const startedMs = Date.now();
    let events: FindingEvent[] = [];
    try {
      const listed = await groups.followListed(survey, selection);
      await groups.poll(survey);
      // A longer history can clear a group, so the verdicts wait for it, but only for one interval. It is then read beside the polls.
      if (!reading) {
        reading = groups.readFurtherBack(survey, LATE_GROUPS_PER_POLL).finally(() => {
          reading = undefined;
        });
        await Promise.race([reading, sleep(options.interval)]);
      }
      const missing = selection.named.filter((id) => !survey.timelines.has(id));
      // Until its second poll a timeline lacks its past traffic, and would show every old record as new.
      if (survey.polls > 1)
        events = await whileServing(
          monitor.onPoll([...survey.timelines.values()], gapsIn(survey, listed, missing), Date.now),
        );
      if (failure !== undefined) note('The cluster can be reached again.');
      failure = undefined;
    } catch (error) {
      if (!(error instanceof KafkaRebalanceError)) throw error;
      if (failure !== error.message) note(`Still trying: ${error.message}`);
      failure = error.message;
      events = monitor.onFailure(failure, Date.now());
    }
    for (const event of events) options.json ? printJson(event) : print([lineOf(event)]);
    const waitMs =
      survey.polls === 1 && failure === undefined ? SECOND_POLL_MS : startedMs + options.interval - Date.now();
    await sleep(Math.max(SECOND_POLL_MS, waitMs));
  }
}

/** Lets a scrape in between the steps, which for a thousand groups take a good part of a second. */
async function whileServing<Result>(steps: Generator<void, Result>): Promise<Result> {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
    await setImmediate();
  }
}

function lineOf({ at, event, group, finding: { severity, code, message, fix } }: FindingEvent): string {
  const what = event === 'closed' ? '' : `: ${message} Fix: ${fix}`;
  return printable(`${at} ${event} ${severity} ${code}${group === null ? '' : ` in group ${group}`}${what}`);
}
