#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { KafkaRebalanceError, messageOf } from '../group/error.ts';
import { printable } from '../report/terminal/text.ts';
import { addExamples } from './arguments.ts';
import { addAssign } from './assign.ts';
import { addCheck } from './check.ts';
import { addCompare } from './compare.ts';
import { addExplain } from './explain.ts';
import { addInspect } from './inspect.ts';
import { addPlayground } from './playground.ts';
import { addSimulate } from './simulate.ts';
import { addWatch } from './watch.ts';

const BAD_INPUT = 2;
const BROKER_FAILED = 3;

function complain(message: string): void {
  process.stderr.write(`kafka-rebalance: ${printable(message)}\n`);
}

const program = new Command('kafka-rebalance')
  .description('Assign, simulate and diagnose Kafka consumer group rebalances.')
  .version(manifest.version)
  .exitOverride()
  .configureOutput({
    outputError: (text) =>
      complain(
        text
          .trim()
          .replace(/^error: /, '')
          .replace('\n(', ' ('),
      ),
  });
for (const add of [addCompare, addAssign, addInspect, addSimulate, addCheck, addExplain, addWatch, addPlayground])
  add(program);
addExamples(program, [
  'kafka-rebalance compare describe.txt --add 1',
  'kafka-rebalance simulate scenario.yaml --strategy all',
  'kafka-rebalance check application.yml --processing 800ms',
  'kafka-rebalance explain server.log app.log',
  'kafka-rebalance help compare',
]);

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') complain(`cannot write the output: ${error.message}`);
  process.exit(error.code === 'EPIPE' ? undefined : BAD_INPUT);
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : BAD_INPUT;
  else {
    complain(messageOf(error));
    process.exitCode =
      error instanceof KafkaRebalanceError && error.code.startsWith('BROKER') ? BROKER_FAILED : BAD_INPUT;
  }
}
