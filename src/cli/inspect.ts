import type { Command } from 'commander';
import { inspectGroup } from '../diagnose/inspect.ts';
import { showInspection } from '../report/terminal/inspection.ts';
import { writeYaml } from '../sources/yaml.ts';
import { addExamples, refuseOverwritingInput } from './arguments.ts';
import { addGroupInput, type GroupOptions, loadGroup } from './group-input.ts';
import { print, printJson, saveFile } from './output.ts';

interface Options extends GroupOptions {
  save?: string;
}

export function addInspect(program: Command): void {
  const command = addGroupInput(program.command('inspect').description('show a group as it stands, and what is wrong'))
    .option('--save <file>', 'write the group as a group file (JSON if the name ends in .json)')
    .action(run);
  addExamples(command, ['kafka-rebalance inspect describe.txt --save group.yaml']);
}

async function run(file: string | undefined, options: Options): Promise<void> {
  refuseOverwritingInput([options.save], [file]);
  const snapshot = await loadGroup(file, options);
  const inspection = inspectGroup(snapshot);
  const { group } = snapshot;
  if (options.save) {
    await saveFile(options.save, /\.json$/i.test(options.save) ? `${JSON.stringify(group)}\n` : writeYaml(group, 3));
  }
  if (!options.json) return print(showInspection(inspection, snapshot));

  const members = inspection.group.members.map(({ id }, member) => {
    return { id, load: inspection.figures.loads[member], lag: inspection.lags?.[member] };
  });
  printJson({ group, findings: inspection.findings, members });
}
