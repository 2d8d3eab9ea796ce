import { resolve } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { fleetOf } from '../library/doctor.ts';
import type { Listen } from '../monitor/server.ts';
import { defaultStatePath } from '../monitor/state-file.ts';
import type { Client } from '../profiles/profile.ts';
import { lineOf } from '../report/served/alerts.ts';
import { GroupSelection } from '../sources/group-selection.ts';
import { invalid } from '../text/error.ts';
import { addExamples, clientOption } from './arguments.ts';
import { pageOf } from './html.ts';
import { addFleetOptions, durationWithin, type FleetOptions, flagOf } from './live.ts';
import { note, print, printFault, printJson } from './output.ts';

interface Options extends FleetOptions {
  client?: Client;
  listen: Listen;
  interval: number;
  state?: string | false;
  json?: boolean;
}

const INTERVAL_MS = { least: 500, most: 300_000 };

/** A port alone stays on loopback. */
function listenAddress(text: string): Listen {
  const [, bracketed, plain, port] = text.trim().match(/^(?:(?:\[([\da-f:.]+)\]|([\w.-]*)):)?(\d{1,5})$/i) ?? [];
  if (port === undefined || Number(port) > 65_535)
    throw new InvalidArgumentError('Give HOST:PORT, such as 127.0.0.1:9464.');
  return { host: bracketed ?? (plain || '127.0.0.1'), port: Number(port) };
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
    .addOption(
      new Option('--interval <time>', 'how often to poll')
        .argParser(durationWithin(INTERVAL_MS, '500ms to 5m'))
        .default(10_000, '10s'),
    )
    .option('--state <file>', 'keep open incidents here for a restart; by default under ~/.local/state')
    .option('--no-state', 'keep nothing on disk')
    .addOption(clientOption())
    .option('--json', 'print one JSON object a line')
    .action(run);
  addExamples(command, [
    'kafka-rebalance monitor --bootstrap-server localhost:9092',
    "kafka-rebalance monitor --bootstrap-server localhost:9092 --exclude 'test-*' --max-lag 15m",
    'kafka-rebalance monitor --fleet fleet.yaml',
  ]);
}

async function run(options: Options): Promise<void> {
  const {
    bootstrapServer: servers,
    commandConfig,
    fleet: fleetFile,
    group,
    exclude,
    listen,
    interval: intervalMs,
  } = options;
  const fleet = await fleetOf({ servers, commandConfig, fleetFile }, flagOf);
  if (!fleet) throw invalid('monitor needs --bootstrap-server or --fleet.');
  // Where memory is plenty, V8 lets the heap grow to four times what is live before it collects. At 15% it never stops collecting.
  setFlagsFromString('--heap-growing-percent=25');
  outliveClosedOutput();

  const identity = [servers ?? resolve(String(fleetFile)), group, exclude, listen];
  const faults = new Set<string>();
  const started = (await import('../monitor/monitor.ts')).startMonitor(fleet, {
    selection: new GroupSelection(group, exclude),
    sinceMs: options.since,
    readsHistory: options.history,
    intervalMs,
    timeoutMs: options.timeout,
    maxLagMs: options.maxLag,
    client: options.client,
    listen,
    state:
      options.state === false
        ? undefined
        : { path: options.state ?? defaultStatePath(identity), isChosen: options.state !== undefined },
    pageOf: (diagnosis) => pageOf({ kind: 'monitor', diagnosis, intervalMs }),
    onEvent: (event) => (options.json ? printJson(event) : print([lineOf(event)])),
    note,
    onFault(error) {
      if (!faults.has(String(error))) printFault(error);
      faults.add(String(error));
    },
  });
  const exit = (): Promise<void> => started.then((finish) => finish()).finally(() => process.exit(0));
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, exit);
  await started;
}

/** The page, the metrics and the alerts matter more than a reader of the output that has gone. */
function outliveClosedOutput(): void {
  const ignore = (): void => {};
  process.stderr.on('error', ignore);
  process.stdout
    .removeAllListeners('error')
    .on('error', ignore)
    .once('error', ({ code }) => note(`Standard output cannot be written (${code}). monitor goes on without it.`));
}
