import type { Command } from 'commander';
import { explainLogs } from '../diagnose/logs/explain.ts';
import { LogEventStore } from '../diagnose/logs/log-event-store.ts';
import type { Client } from '../profiles/profile.ts';
import { showExplanation } from '../report/terminal/explanation.ts';
import { scanLog } from '../sources/logs/scan.ts';
import { addExamples, clientOption, refuseOverwritingInput } from './arguments.ts';
import { htmlOption, savePage } from './html.ts';
import { print, printJson } from './output.ts';
import { Progress } from './progress.ts';

interface Options {
  group?: string;
  client?: Client;
  json?: boolean;
  html?: string;
}

export function addExplain(program: Command): void {
  const command = program
    .command('explain')
    .description('find the cause of each rebalance in broker and client logs')
    .argument('<logs...>', 'broker or client logs, plain or gzip, or - for standard input')
    .option('--group <id>', 'only this group')
    .addOption(clientOption())
    .option('--json', 'print JSON')
    .addOption(htmlOption())
    .action(run);
  addExamples(command, [
    'kafka-rebalance explain server.log* app-*.log',
    'kubectl logs deploy/billing | kafka-rebalance explain -',
  ]);
}

async function run(paths: string[], options: Options): Promise<void> {
  refuseOverwritingInput([options.html], paths);
  const store = new LogEventStore(options.group);
  const progress = new Progress();

  let lines = 0;
  for (const path of new Set(paths)) lines += await scanLog(path, store, progress.ofReading());
  progress.clear();
  const explanation = explainLogs(store, lines, options.client);
  if (options.html) await savePage(options.html, { kind: 'explanation', explanation });
  if (options.json) printJson(explanation);
  else print(showExplanation(explanation));
}
