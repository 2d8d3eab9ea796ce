import { type Command, Option } from 'commander';
import { checkSettings, DEFAULT_RESTART_MS, labelOf } from '../diagnose/settings/check.ts';
import type { Client } from '../profiles/profile.ts';
import { showCheck } from '../report/terminal/check.ts';
import { invalid } from '../text/error.ts';
import { addExamples, clientOption, duration } from './arguments.ts';
import { print, printJson } from './output.ts';
import { loadSettingsFiles } from './settings-input.ts';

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

async function run(paths: string[], options: Options): Promise<void> {
  const read = (await loadSettingsFiles(paths, options.client))();
  const check = checkSettings(read, { processingMs: options.processing, restartMs: options.restart });
  const { findings } = check;
  const consumers = read.consumers.map((each) => ({
    name: labelOf(each),
    file: each.at.file,
    client: each.settings.profile.library ?? each.settings.profile.name,
  }));
  if (options.json) printJson({ findings, client: consumers[0]?.client ?? null, consumers });
  else print(showCheck(read.consumers, check));

  if (findings.some(({ severity }) => severity === 'error')) process.exitCode = 1;
  else if (check.inDoubt) throw invalid(`could not judge. ${read.doubts[0].message}`);
}
