import type { Command } from 'commander';
import { settle } from '../assignors/assignor.ts';
import { BUILT_IN, random, usesTraffic, withTolerance } from '../assignors/strategies.ts';
import { Assignment } from '../group/assignment.ts';
import { mergeAlikeTopics } from '../group/classes.ts';
import { measure, measureWork } from '../group/figures.ts';
import { indexSnapshot } from '../group/snapshot.ts';
import { partitionsIn } from '../group/topics.ts';
import { showAssignment } from '../report/terminal/assignment.ts';
import { freshSeed } from '../seed.ts';
import { addExamples, fraction, wholeNumber } from './arguments.ts';
import { addGroupInput, addWhatIfs, type GroupOptions, loadGroup } from './group-input.ts';
import { SHORT_SAMPLE_MS } from './live.ts';
import { loadStrategy } from './load-strategy.ts';
import { note, print, printJson } from './output.ts';

interface Options extends GroupOptions {
  strategy: string;
  tolerance?: number;
}

export function addAssign(program: Command): void {
  const command = addWhatIfs(addGroupInput(program.command('assign').description('show one assignment')))
    .option(
      '--strategy <name>',
      'range, roundrobin, sticky, cooperative-sticky, load-aware, random or ./module.js',
      'range',
    )
    .option('--seed <n>', 'the seed for the random strategy, to repeat a result', wholeNumber)
    .option(
      '--tolerance <percent>',
      'for load-aware: how much more work than necessary the busiest member may have (default: 10%)',
      fraction,
    )
    .action(run);
  addExamples(command, [
    'kafka-rebalance assign --partitions orders=3 --members 2',
    'kafka-rebalance assign group.yaml --strategy sticky --add 1',
    'kafka-rebalance assign describe.txt --strategy ./my-assignor.js --json',
  ]);
}

async function run(file: string | undefined, options: Options): Promise<void> {
  const named = await loadStrategy(options.strategy);
  const assignor = withTolerance(named, options.tolerance);
  const sample = options.sample ?? (options.bootstrapServer && usesTraffic(assignor) ? SHORT_SAMPLE_MS : undefined);
  const [snapshot] = await loadGroup(file, { ...options, sample });
  const group = indexSnapshot(snapshot);
  const seed = snapshot.seed ?? freshSeed();
  const owners = assignor.solve(group, seed, note);
  if (assignor === random && snapshot.seed === undefined) note(`Repeat this result with --seed ${seed}.`);
  if (usesTraffic(assignor) && !group.traffic)
    note(
      BUILT_IN.includes(named)
        ? 'No traffic is known, so members keep their partitions, and the others are assigned by partition count.'
        : `No traffic is known, so the traffic that ${assignor.name} is given is undefined.`,
    );
  const work = group.traffic && measureWork(group, group.traffic.work, settle(assignor, group, seed));
  const shares = work && Object.fromEntries(group.members.map(({ id }, member) => [id, work.shares[member]]));
  if (options.json)
    return printJson({ strategy: assignor.name, assignment: new Assignment(group, owners), peak: work?.peak, shares });
  const outcome = { strategy: assignor.name, owners, ...measure(group, owners), work };
  const { classOf } = mergeAlikeTopics(group);
  const subscribed = classOf.reduce(
    (sum, topicClass, topic) => sum + (topicClass < 0 ? 0 : partitionsIn(group, topic)),
    0,
  );
  print(showAssignment(group, outcome, subscribed - outcome.assigned, snapshot.name));
}
