import type { Command } from 'commander';
import { compareStrategies } from '../diagnose/compare.ts';
import { Assignment } from '../group/assignment.ts';
import { indexGroup } from '../group/index-group.ts';
import { showComparison } from '../report/terminal/comparison.ts';
import { addExamples, repeatable, wholeNumber } from './arguments.ts';
import { addGroupInput, addWhatIfs, type GroupOptions, loadGroup } from './group-input.ts';
import { loadStrategy } from './load-strategy.ts';
import { print, printJson } from './output.ts';

interface Options extends GroupOptions {
  strategy?: string[];
  seed: number;
}

export function addCompare(program: Command): void {
  const command = addWhatIfs(
    addGroupInput(program.command('compare').description('compare all strategies and recommend one')),
  )
    .option('--strategy <module>', 'also compare a custom assignor', repeatable(String))
    .option('--seed <n>', 'the seed for random', wholeNumber, 1)
    .action(run);
  addExamples(command, [
    'kafka-consumer-groups --bootstrap-server HOST --describe --group ID > g.txt',
    'kafka-rebalance compare g.txt --add 2',
    'kafka-rebalance compare group.yaml --remove c1 --partitions orders=12',
  ]);
}

async function run(file: string | undefined, options: Options): Promise<void> {
  const extra = await Promise.all((options.strategy ?? []).map(loadStrategy));
  const snapshot = await loadGroup(file, options);
  const comparison = compareStrategies(indexGroup(snapshot.group), options.seed, extra);
  if (!options.json) return print(showComparison(comparison, snapshot.name));

  const { group, outcomes, recommended, reason, caveats } = comparison;
  const strategies = outcomes.map(({ strategy, min, max, moved, idle, local, owners }) => {
    return { strategy, min, max, moved, idle, local, assignment: new Assignment(group, owners) };
  });
  printJson({ strategies, recommended, reason, caveats });
}
