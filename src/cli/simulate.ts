import type { Command } from 'commander';
import { advise } from '../advice/advise.ts';
import { gravestFirst } from '../advice/finding.ts';
import type { Strategy } from '../assignors/strategies.ts';
import { BUILT_IN } from '../assignors/strategies.ts';
import type { SimulateOptions } from '../diagnose/simulation/simulate.ts';
import { type Simulation, simulate, strategiesFor } from '../diagnose/simulation/simulate.ts';
import type { ScenarioContent } from '../report/html/content.ts';
import { recordRun } from '../report/lanes.ts';
import { showSideBySide, showSimulation } from '../report/terminal/simulation.ts';
import { customAssignors, override } from '../scenario/override.ts';
import { parseScenario } from '../scenario/plan-scenario.ts';
import type { Scenario } from '../scenario/scenario.ts';
import type { SimulationEvent } from '../simulator/events.ts';
import { addExamples, refuseOverwritingInput, repeatable } from './arguments.ts';
import { htmlOption, savePage } from './html.ts';
import { loadStrategy } from './load-strategy.ts';
import { print, printJson } from './output.ts';
import { Progress } from './progress.ts';
import { addScenarioInput, overridesOf, type ScenarioOptions, withScenario } from './scenario-input.ts';

interface Options extends ScenarioOptions {
  strategy?: string[];
}

type Run = [strategy: string, result: Simulation];

export function addSimulate(program: Command): void {
  const command = addScenarioInput(
    program.command('simulate').description("simulate a group's rebalances, lag and duplicates, with no broker"),
  )
    .option('--strategy <name>', 'a name or ./module.js; repeat it, or give all, to compare', repeatable(String))
    .addOption(htmlOption())
    .action(run);
  addExamples(command, [
    'kafka-rebalance simulate scenario.yaml --set max.poll.records=100',
    'kafka-rebalance simulate scenario.yaml --strategy all',
    'kafka-rebalance simulate --bootstrap-server HOST --group ID --set members=6',
  ]);
}

/** The page repeats the first run by itself, which it can only do for a built-in strategy. */
function pageOf(scenario: Scenario, options: SimulateOptions, runs: Run[]): ScenarioContent {
  const custom = customAssignors(options);
  return {
    kind: 'scenario',
    file: {
      ...parseScenario(override(scenario, custom.length > 0 ? { set: options.set } : options)),
      ...(options.seed !== undefined && { seed: options.seed }),
    },
    recorded: custom.length > 0 ? recordRun(scenario, options) : undefined,
    sideBySide:
      runs.length > 1 ? runs.map(([name, { rebalances, totals }]) => [name, { rebalances, totals }]) : undefined,
  };
}

async function run(path: string | undefined, options: Options): Promise<void> {
  const { seed, strategy: names = [] } = options;
  refuseOverwritingInput([options.html], [path, ...(options.config ?? []), options.commandConfig, ...names]);
  const named = await Promise.all(
    names.map((name) => (/^(all|uniform)$/i.test(name) ? name.toLowerCase() : loadStrategy(name))),
  );
  const set = overridesOf(options);

  const progress = new Progress();
  const { runs, page } = await withScenario(path, options, ({ scenario: file, assumed, unreadConcurrency = [] }) => {
    // `simulate` checks it, after the overrides have had their chance to fix it.
    const nameOrModule = named.map((each) => (typeof each === 'object' && BUILT_IN.includes(each) ? each.name : each));
    const strategies = [
      ...new Set<Strategy>(nameOrModule.flatMap((each) => (each === 'all' ? strategiesFor(file, set) : [each]))),
    ];
    const runs = (strategies.length > 0 ? strategies : [undefined]).map((strategy, index, all): Run => {
      const onEvent = ({ atMs }: SimulationEvent, durationMs: number): void =>
        progress.show(() => `Simulating: ${Math.floor((100 * (index + atMs / durationMs)) / all.length)}%`);
      const result = simulate(file, { strategy, set, seed, onEvent });
      result.findings = gravestFirst([
        ...[assumed, unreadConcurrency].flat().map((problem) => advise(problem, [])),
        ...result.findings,
      ]);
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
