import { type Command, Option } from 'commander';
import { readCommandConfig } from '../sources/live/command-config.ts';
import type { LiveGroups } from '../sources/live/live-groups.ts';
import { duration } from './arguments.ts';

export interface LiveOptions {
  bootstrapServer?: string;
  group?: string;
  commandConfig?: string;
  timeout: number;
}

export function addLiveOptions(command: Command): Command {
  return command
    .option('--bootstrap-server <host:port>', 'read from a cluster')
    .option('--command-config <file>', "TLS and SASL settings, as for Kafka's own tools")
    .addOption(
      new Option('--timeout <time>', 'how long to wait for the cluster').argParser(duration).default(10_000, '10s'),
    );
}

export async function withCluster<Result>(
  options: LiveOptions,
  work: (groups: LiveGroups) => Promise<Result>,
): Promise<Result> {
  const security = options.commandConfig ? await readCommandConfig(options.commandConfig) : {};
  // The Kafka client is large, so only commands that reach a cluster load it.
  const { LiveGroups } = await import('../sources/live/live-groups.ts');
  const groups = new LiveGroups(options.bootstrapServer ?? '', security, Math.min(options.timeout, 2 ** 30));
  try {
    return await work(groups);
  } finally {
    groups.close();
  }
}
