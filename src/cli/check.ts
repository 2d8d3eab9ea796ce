import { type Command, Option } from 'commander';
import { DEFAULT_RESTART_MS } from '../diagnose/settings/check.ts';
import { runCheck } from '../library/check.ts';
import type { Client } from '../profiles/profile.ts';
import { showCheck } from '../report/terminal/check.ts';
import { invalid } from '../text/error.ts';
import { addExamples, clientOption, duration } from './arguments.ts';
import { print, printJson } from './output.ts';

interface Options {
  client?: Client;
  processing?: number;
  restart: number;
  json?: boolean;
}

export function addCheck(program: Command): void {
  const command = program
    .command('check')
    .description('find settings that will cause rebalances, duplicates or loss')
    .argument('<files...>', 'settings, code, manifests or a Java log, or - for standard input')
    .option('--processing <time>', 'the time to process the slowest record, such as 800ms', duration)
    .addOption(
      new Option('--restart <time>', 'the time that a restart takes, to check the session timeout of static members')
        .argParser(duration)
        .default(DEFAULT_RESTART_MS, '30s'),
    )
    .addOption(clientOption())
    .option('--json', 'print JSON')
    .action(run);
  addExamples(command, [
    'kafka-rebalance check application.yml --processing 800ms',
    'kafka-rebalance check consumer.properties --client librdkafka',
    'kubectl logs deploy/billing | kafka-rebalance check -',
  ]);
}

async function run(paths: string[], { json, ...options }: Options): Promise<void> {
  const { result, read, check } = await runCheck(paths, options);
  if (json) printJson(result);
  else print(showCheck(read.consumers, check));

  if (result.findings.some(({ severity }) => severity === 'error')) process.exitCode = 1;
  else if (result.inDoubt) throw invalid(`could not judge. ${read.doubts[0].message}`);
}
