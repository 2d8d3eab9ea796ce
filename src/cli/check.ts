import { type Command, Option } from 'commander';
import { checkConfigs } from '../diagnose/check.ts';
import { CLIENTS } from '../profiles/clients.ts';
import type { Client } from '../profiles/profile.ts';
import { showFindings } from '../report/terminal/findings.ts';
import { wrap } from '../report/terminal/text.ts';
import { readConsumerConfigs } from '../sources/config/consumer-config.ts';
import { displayName, readText } from '../sources/read-text.ts';
import { addExamples, duration } from './arguments.ts';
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
    .argument('<config>', 'a properties, Spring, env or KafkaJS options file, or - for standard input')
    .option('--processing <time>', 'what one record takes at its slowest, such as 800ms', duration)
    .addOption(
      new Option('--restart <time>', 'what a restart takes, for static members')
        .argParser(duration)
        .default(30_000, '30s'),
    )
    .addOption(new Option('--client <name>', 'override the guess').choices(CLIENTS))
    .option('--json', 'print JSON')
    .action(run);
  addExamples(command, [
    'kafka-rebalance check application.yml --processing 800ms',
    'kafka-rebalance check consumer.properties --client librdkafka',
  ]);
}

async function run(path: string, options: Options): Promise<void> {
  const configs = readConsumerConfigs(await readText(path), displayName(path), options.client);
  const findings = checkConfigs(configs, { processingMs: options.processing, restartMs: options.restart });
  const client = configs[0].settings.profile.name;
  if (findings.some(({ severity }) => severity === 'error')) process.exitCode = 1;
  if (options.json) return printJson({ findings, client });
  const heading = `Judged as a ${client} consumer${options.client ? '' : ' (a guess: --client overrides it)'}.`;
  const verdict = findings.every(({ severity }) => severity === 'info') ? ' No errors and no warnings.' : '';
  print([...wrap(heading + verdict), ...(findings.length > 0 ? ['', ...showFindings(findings, '')] : [])]);
}
