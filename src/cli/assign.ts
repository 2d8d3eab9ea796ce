import type { Command } from 'commander';
import { random } from '../assignors/strategies.ts';
import { Assignment } from '../group/assignment.ts';
import { mergeAlikeTopics } from '../group/classes.ts';
import { measure } from '../group/figures.ts';
import { indexGroup } from '../group/index-group.ts';
import { partitionsIn } from '../group/topics.ts';
import { showAssignment } from '../report/terminal/assignment.ts';
import { freshSeed } from '../seed.ts';
import { addExamples, wholeNumber } from './arguments.ts';
import { addGroupInput, addWhatIfs, type GroupOptions, loadGroup } from './group-input.ts';
import { loadStrategy } from './load-strategy.ts';
import { note, print, printJson } from './output.ts';

interface Options extends GroupOptions {
  strategy: string;
  seed?: number;
}

export function addAssign(program: Command): void {
  const command = addWhatIfs(addGroupInput(program.command('assign').description('show one assignment')))
    .option('--strategy <name>', 'range, roundrobin, sticky, cooperative-sticky, random or ./module.js', 'range')
    .option('--seed <n>', 'makes random repeat', wholeNumber)
    .action(run);
  addExamples(command, [
    'kafka-rebalance assign group.yaml --strategy sticky --add 1',
    'kafka-rebalance assign describe.txt --strategy ./my-assignor.js --json',
  ]);
}

async function run(file: string | undefined, options: Options): Promise<void> {
  const assignor = await loadStrategy(options.strategy);
  const snapshot = await loadGroup(file, options);
  const group = indexGroup(snapshot.group);
  const seed = options.seed ?? freshSeed();
  const owners = assignor.solve(group, seed, note);
  if (assignor === random && options.seed === undefined) note(`Repeat this result with --seed ${seed}.`);
  if (options.json) return printJson({ strategy: assignor.name, assignment: new Assignment(group, owners) });

  const outcome = { strategy: assignor.name, owners, ...measure(group, owners) };
  const { classOf } = mergeAlikeTopics(group);
  const subscribed = classOf.reduce(
    (sum, topicClass, topic) => sum + (topicClass < 0 ? 0 : partitionsIn(group, topic)),
    0,
  );
  print(showAssignment(group, outcome, subscribed - outcome.assigned, snapshot.name));
}
