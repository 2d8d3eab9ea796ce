import type { Command } from 'commander';
import type { Problem } from '../advice/finding.ts';
import type { Strategy } from '../assignors/strategies.ts';
import { BUILT_IN } from '../assignors/strategies.ts';
import { type Simulation, simulate, strategiesFor, withAssumed } from '../diagnose/simulation/simulate.ts';
import { type ScenarioContent, scenarioContent } from '../report/html/content.ts';
import { recordRun } from '../report/lanes.ts';
import { showSideBySide, showSimulation } from '../report/terminal/simulation.ts';
import { flags } from '../scenario/command-options.ts';
import { isUsed, override } from '../scenario/override.ts';
import type { Scenario } from '../scenario/scenario.ts';
import type { SimulationEvent } from '../simulator/events.ts';
import { addExamples, refuseOverwritingInput, repeatable } from './arguments.ts';
import { fileArgument, htmlOption, savePage } from './html.ts';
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
function pageOf(
  path: string | undefined,
  options: Options,
  file: Scenario,
  strategy: Strategy | undefined,
  runs: Run[],
  assumed: Problem[],
): ScenarioContent {
  const { seed, config, group, client } = options;
  const given = Object.entries(overridesOf(options));
  const [set, unused] = [true, false].map((used) =>
    Object.fromEntries(given.filter(([name]) => isUsed(name) === used)),
  );
  const content = scenarioContent(
    { ...override(file, { set: unused }), ...(seed !== undefined && { seed }) },
    path === undefined
      ? undefined
      : [fileArgument(path), ...flags({ config: config?.map(fileArgument), group, client: config && client, seed })],
  );
  return {
    ...content,
    assumed,
    options: { set, ...(typeof strategy === 'string' && { strategy }) },
    strategies: runs.length > 1 || typeof strategy === 'object' ? options.strategy : undefined,
    recorded: typeof strategy === 'object' ? recordRun(content.file, { set, strategy }) : undefined,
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
  const { runs, page } = await withScenario(path, options, ({ scenario: file, unreadConcurrency, ...start }) => {
    const assumed = [...start.assumed, ...(unreadConcurrency ? [unreadConcurrency] : [])];
    // `simulate` checks it, after the overrides have had their chance to fix it.
    const nameOrModule = named.map((each) => (typeof each === 'object' && BUILT_IN.includes(each) ? each.name : each));
    const strategies = [
      ...new Set<Strategy>(nameOrModule.flatMap((each) => (each === 'all' ? strategiesFor(file, set) : [each]))),
    ];
    const runs = (strategies.length > 0 ? strategies : [undefined]).map((strategy, index, all): Run => {
      const onEvent = ({ atMs }: SimulationEvent, durationMs: number): void =>
        progress.show(() => `Simulating: ${Math.floor((100 * (index + atMs / durationMs)) / all.length)}%`);
      const result = withAssumed(simulate(file, { strategy, set, seed, onEvent }), assumed);
      return [(typeof strategy === 'object' ? strategy.name : strategy) ?? result.strategy ?? '', result];
    });
    return { runs, page: options.html && pageOf(path, options, file, strategies[0], runs, assumed) };
  });
  progress.clear();

  if (options.html && page) await savePage(options.html, page);
  const [[, first], second] = runs;
  if (options.json) printJson(second ? { runs: runs.map(([strategy, result]) => ({ ...result, strategy })) } : first);
  else print(second ? showSideBySide(runs) : showSimulation(first));
}
