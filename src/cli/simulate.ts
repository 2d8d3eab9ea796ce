import type { Command } from 'commander';
import type { Strategy } from '../assignors/strategies.ts';
import { BUILT_IN } from '../assignors/strategies.ts';
import type { SimulateOptions } from '../diagnose/simulate.ts';
import { type Simulation, simulate, strategiesFor } from '../diagnose/simulate.ts';
import type { ScenarioContent } from '../report/html/content.ts';
import { recordRun } from '../report/lanes.ts';
import { showSideBySide, showSimulation } from '../report/terminal/simulation.ts';
import { customAssignors, override } from '../scenario/override.ts';
import { parseScenario } from '../scenario/plan-scenario.ts';
import type { Scenario } from '../scenario/scenario.ts';
import type { SimulationEvent } from '../simulator/events.ts';
import { displayName, readText } from '../sources/read-text.ts';
import { readYaml } from '../sources/yaml.ts';
import { invalidAt } from '../text/error.ts';
import { addExamples, keyAndValue, refuseOverwritingInput, repeatable, wholeNumber } from './arguments.ts';
import { htmlOption, savePage } from './html.ts';
import { loadStrategy } from './load-strategy.ts';
import { print, printJson } from './output.ts';
import { Progress } from './progress.ts';

interface Options {
  strategy?: string[];
  set?: [string, string][];
  seed: number;
  json?: boolean;
  html?: string;
}

type Run = [strategy: string, result: Simulation];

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
    .addOption(htmlOption())
    .action(run);
  addExamples(command, [
    'kafka-rebalance simulate scenario.yaml --set max.poll.records=100',
    'kafka-rebalance simulate scenario.yaml --strategy all',
  ]);
}

/** The page repeats the first run by itself, which it can only do for a built-in strategy. */
function pageOf(scenario: Scenario, options: SimulateOptions & { seed: number }, runs: Run[]): ScenarioContent {
  const custom = customAssignors(options);
  return {
    kind: 'scenario',
    seed: options.seed,
    file: parseScenario(override(scenario, custom.length > 0 ? { set: options.set } : options)),
    recorded: custom.length > 0 ? recordRun(scenario, options) : undefined,
    sideBySide:
      runs.length > 1 ? runs.map(([name, { rebalances, totals }]) => [name, { rebalances, totals }]) : undefined,
  };
}

async function run(path: string, options: Options): Promise<void> {
  const { seed, strategy: names = [] } = options;
  refuseOverwritingInput([options.html], [path, ...names]);
  const named = await Promise.all(
    names.map((name) => (/^(all|uniform)$/i.test(name) ? name.toLowerCase() : loadStrategy(name))),
  );
  const set = Object.fromEntries(options.set ?? []);
  const text = await readText(path);
  if (text.trim() === '')
    throw invalidAt(displayName(path), undefined, 'this is empty. Start from one of examples/scenarios.');

  const progress = new Progress();
  const { runs, page } = readYaml(text, displayName(path), (value) => {
    // `simulate` checks it, after the overrides have had their chance to mend it.
    const file = value as Scenario;
    const nameOrModule = named.map((each) => (typeof each === 'object' && BUILT_IN.includes(each) ? each.name : each));
    const strategies = [
      ...new Set<Strategy>(nameOrModule.flatMap((each) => (each === 'all' ? strategiesFor(file, set) : [each]))),
    ];
    const runs = (strategies.length > 0 ? strategies : [undefined]).map((strategy, index, all): Run => {
      const onEvent = ({ atMs }: SimulationEvent, durationMs: number): void =>
        progress.show(() => `Simulating: ${Math.floor((100 * (index + atMs / durationMs)) / all.length)}%`);
      const result = simulate(file, { strategy, set, seed, onEvent });
      return [(typeof strategy === 'object' ? strategy.name : strategy) ?? result.strategy ?? '', result];
    });
    return { runs, page: options.html ? pageOf(file, { set, seed, strategy: strategies[0] }, runs) : undefined };
  });
  progress.clear();

  if (options.html && page) await savePage(options.html, page);
  const [[, first], second] = runs;
  if (options.json) printJson(second ? { runs: runs.map(([strategy, result]) => ({ ...result, strategy })) } : first);
  else print(second ? showSideBySide(runs) : showSimulation(first));
}
