import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Snapshot } from '../group/snapshot.ts';
import { prepareCluster, usingCluster } from '../library/clusters.ts';
import { DEFAULT_SINCE_MS, DEFAULT_TIMEOUT_MS, SAMPLE_MS, SINCE_MS } from '../library/options.ts';
import type { LiveGroups } from '../sources/live/live-groups.ts';
import { formatDuration } from '../text/duration.ts';
import { invalid } from '../text/error.ts';
import { duration, repeatable } from './arguments.ts';
import { note } from './output.ts';

interface ClusterOptions {
  bootstrapServer?: string;
  commandConfig?: string;
  timeout: number;
}

export interface LiveOptions extends ClusterOptions {
  group?: string;
  sample?: number | undefined;
}

/** For the commands that judge many groups. */
export interface FleetOptions extends ClusterOptions {
  fleet?: string;
  group?: string[];
  exclude?: string[];
  since: number;
  history: boolean;
  maxLag?: number;
}

/** commander would keep the last of several values, and drop the others in silence. */
const once =
  (fix: string) =>
  (text: string, earlier: string | undefined): string => {
    if (earlier !== undefined) throw invalid(fix);
    return text;
  };

const SEVERAL_CLUSTERS = 'For several clusters, give doctor or monitor a fleet file with --fleet.';

export function addLiveOptions(command: Command): Command {
  return command
    .option(
      '--bootstrap-server <host:port>',
      'read from a cluster; without another source, $KAFKA_BOOTSTRAP_SERVERS names it',
      once(`--bootstrap-server is given twice. Join the brokers of one cluster with commas. ${SEVERAL_CLUSTERS}`),
    )
    .option(
      '--command-config <file>',
      "TLS and SASL settings, as for Kafka's own tools",
      once(`--command-config is given twice. ${SEVERAL_CLUSTERS}`),
    )
    .addOption(
      new Option('--timeout <time>', 'how long to wait for the cluster')
        .argParser(duration)
        .default(DEFAULT_TIMEOUT_MS, '10s'),
    )
    .hook('preAction', () => {
      const { bootstrapServer, fleet, members, partitions, group } = command.opts();
      const isMadeUp = group === undefined && (members ?? partitions) !== undefined;
      if (command.args.length > 0 || isMadeUp || (bootstrapServer ?? fleet) !== undefined) return;
      command.setOptionValue('bootstrapServer', process.env.KAFKA_BOOTSTRAP_SERVERS?.trim() || undefined);
    });
}

export const durationWithin =
  ({ least, most }: { least: number; most: number }, range: string) =>
  (text: string): number => {
    const ms = duration(text);
    if (ms < least || ms > most) throw new InvalidArgumentError(`Give from ${range}.`);
    return ms;
  };

export const sinceOption = (): Option =>
  new Option('--since <time>', "how far back to read the cluster's history")
    .argParser(durationWithin(SINCE_MS, '1s to 7d'))
    .default(DEFAULT_SINCE_MS, '1h');

export function addFleetOptions(command: Command): Command {
  return addLiveOptions(command)
    .option(
      '--fleet <file>',
      'read the clusters of a fleet file',
      once('--fleet is given twice. Put all clusters in one file.'),
    )
    .option('--group <id>', 'only this group; repeat it for more, and use * as a wildcard', repeatable(String))
    .option('--exclude <id>', 'not this group; repeat it for more, and use * as a wildcard', repeatable(String))
    .addOption(sinceOption())
    .option('--no-history', 'do not read __consumer_offsets')
    .option('--max-lag <time>', 'report an error if a record has waited longer than this', duration);
}

/** The flag for an option of the library. */
export const flagOf = (option: string): string =>
  option === 'bootstrapServers' ? '--bootstrap-server' : `--${option.replace(/[A-Z]/g, '-$&').toLowerCase()}`;

/** For a command that cannot do without traffic. */
export const SHORT_SAMPLE_MS = 10_000;

export const sampleOption = (description = 'measure the traffic of a live group for this long, such as 10s'): Option =>
  new Option('--sample <time>', description).argParser(durationWithin(SAMPLE_MS, '1s to 1h'));

export function namedGroup({ group }: LiveOptions): string {
  if (group === undefined)
    throw invalid('--bootstrap-server needs --group. Run inspect without --group to list the groups.');
  return group;
}

export async function readLiveGroup(options: LiveOptions): Promise<Snapshot> {
  const group = namedGroup(options);
  const { sample } = options;
  if (sample) note(`Measuring the traffic for ${formatDuration(sample)}.`);
  return withCluster(options, (groups) => groups.snapshot(group, sample));
}

export async function withCluster<Result>(
  options: ClusterOptions,
  work: (groups: LiveGroups) => Promise<Result>,
): Promise<Result> {
  const { bootstrapServer: bootstrapServers = '', commandConfig, timeout } = options;
  return usingCluster(await prepareCluster({ bootstrapServers, commandConfig }, timeout), work);
}
