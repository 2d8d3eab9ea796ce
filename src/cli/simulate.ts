import type { Command } from 'commander';
import type { Assignor } from '../assignors/assignor.ts';
import { BUILT_IN } from '../assignors/strategies.ts';
import { invalidAt } from '../group/error.ts';
import { showSideBySide, showSimulation } from '../report/terminal/simulation.ts';
import { type Simulation, simulate } from '../simulator/index.ts';
import { parseScenario } from '../simulator/parse-scenario.ts';
import { plansOf } from '../simulator/scenario.ts';
import { displayName, readText } from '../sources/read-text.ts';
import { readYaml } from '../sources/yaml.ts';
import { addExamples, keyAndValue, repeatable, wholeNumber } from './arguments.ts';
import { loadStrategy } from './load-strategy.ts';
import { note, print, printJson } from './output.ts';
import { Progress } from './progress.ts';

interface Options {
  strategy?: string[];
  set?: [string, string][];
  seed: number;
  json?: boolean;
}

export function addSimulate(program: Command): void {
  const command = program
    .command('simulate')
    .description('play a group over time, with no broker')
    .argument('<scenario>', 'a scenario file, or - for standard input')
    .option('--strategy <name>', 'a name or ./module.js; repeat it, or give all, to compare', repeatable(String))
    .option(
      '--set <key=value>',
      'override a setting, processing, client or duration',
      repeatable((text) => keyAndValue(text, 'max.poll.records=100')),
    )
    .option('--seed <n>', 'the seed for processing times and random', wholeNumber, 1)
    .option('--json', 'print JSON')
    .action(run);
  addExamples(command, [
    'kafka-rebalance simulate scenario.yaml --set max.poll.records=100',
    'kafka-rebalance simulate scenario.yaml --strategy all',
  ]);
}

/** `all` is every built-in strategy that the scenario's clients have. */
function everyStrategy(file: unknown, set: Record<string, string>): Assignor[] {
  const plans = plansOf(parseScenario(file, { set, strategy: 'range' }));
  if (plans.every(({ settings }) => settings.client !== 'librdkafka')) return [...BUILT_IN];
  note('librdkafka has no sticky strategy, so that one is left out.');
  return BUILT_IN.filter(({ name }) => name !== 'sticky');
}

async function run(path: string, options: Options): Promise<void> {
  const named = await Promise.all(
    (options.strategy ?? []).map((name) => (/^all$/i.test(name) ? ('all' as const) : loadStrategy(name))),
  );
  const set = Object.fromEntries(options.set ?? []);
  const text = await readText(path);
  if (text.trim() === '')
    throw invalidAt(displayName(path), undefined, 'this is empty. Start from one of examples/scenarios.');

  const progress = new Progress();
  const runs = readYaml(text, displayName(path), (file) => {
    const strategies = [...new Set(named.flatMap((each) => (each === 'all' ? everyStrategy(file, set) : [each])))];
    return (strategies.length > 0 ? strategies : [undefined]).map((strategy, index, all): [string, Simulation] => {
      const result = simulate(file, {
        strategy,
        set,
        seed: options.seed,
        onEvent: ({ atMs }, durationMs) =>
          progress.show(() => `Simulating: ${Math.floor((100 * (index + atMs / durationMs)) / all.length)}%`),
      });
      return [strategy?.name ?? result.strategy ?? '', result];
    });
  });
  progress.clear();

  const [[, first], second] = runs;
  if (options.json) printJson(second ? { runs: runs.map(([strategy, result]) => ({ ...result, strategy })) } : first);
  else print(second ? showSideBySide(runs) : showSimulation(first));
}
