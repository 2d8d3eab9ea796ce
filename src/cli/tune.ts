import { type Command, Option } from 'commander';
import { HEADROOM } from '../advice/cures.ts';
import { showTuning } from '../report/terminal/tuning.ts';
import { override } from '../scenario/override.ts';
import { plural } from '../text/words.ts';
import { questionOf } from '../tune/question.ts';
import { tune } from '../tune/tune.ts';
import { addExamples, fraction, refuseOverwritingInput } from './arguments.ts';
import { htmlOption, savePage } from './html.ts';
import { note, print, printJson, saveData } from './output.ts';
import { Progress } from './progress.ts';
import { addScenarioInput, overridesOf, type ScenarioOptions, withScenario } from './scenario-input.ts';
import { TrialPool } from './trial-pool.ts';

interface Options extends ScenarioOptions {
  headroom: number;
  save?: string;
}

export function addTune(program: Command): void {
  const command = addScenarioInput(
    program.command('tune').description('find how many members a group needs, and with which settings'),
  )
    .addOption(
      new Option('--headroom <percent>', 'keep up with this much more traffic')
        .argParser(fraction)
        .default(HEADROOM, '20%'),
    )
    .option('--save <file>', 'write the tuned scenario')
    .addOption(htmlOption())
    .action(run);
  addExamples(command, [
    'kafka-rebalance tune scenario.yaml --headroom 50%',
    'kafka-rebalance tune --bootstrap-server HOST --group ID --config app.yml',
  ]);
}

async function run(path: string | undefined, options: Options): Promise<void> {
  const { headroom, seed, save, html } = options;
  refuseOverwritingInput([save, html], [path, ...(options.config ?? []), options.commandConfig]);
  const { question, ...given } = await withScenario(path, options, (start, settings) => {
    const set = overridesOf(options);
    const changed = {
      ...start,
      scenario: { ...override(start.scenario, { set }), ...(seed !== undefined && { seed }) },
      knowsClient: start.knowsClient || 'client' in set,
    };
    return { question: questionOf(changed, headroom), assumed: start.assumed, spelling: settings, group: start.group };
  });
  const [pool, progress] = [new TrialPool(), new Progress()];
  const ticker = setInterval(() => progress.show(() => `Searching: ${plural(pool.played, 'run')} played`), 100);
  const [tuning, tuned] = await tune(question, { ...given, reach: html ? 3 : 1 }, pool).finally(() => {
    clearInterval(ticker);
    progress.clear();
    pool.close();
  });
  if (save && tuned) await saveData(save, tuned, 2);
  else if (save) note(`There is no answer, so ${save} is not written.`);
  if (html) await savePage(html, { kind: 'tuning', tuning });
  if (options.json) printJson(tuning);
  else print(showTuning(tuning));
  if (tuning.members === null) process.exitCode = 1;
}
