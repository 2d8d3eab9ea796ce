import { type Command, InvalidArgumentError } from 'commander';
import { SEVERITIES } from '../advice/finding.ts';
import type { Diagnosis } from '../diagnose/doctor/doctor.ts';
import { runDoctor } from '../library/doctor.ts';
import { FILE_KINDS, type FileKind } from '../library/options.ts';
import type { Client } from '../profiles/profile.ts';
import { showDiagnosis } from '../report/terminal/diagnosis.ts';
import { invalid } from '../text/error.ts';
import { addExamples, clientOption, duration, failOnOption, keyAndValue, refuseOverwritingInput } from './arguments.ts';
import { htmlOption, savePage } from './html.ts';
import { addFleetOptions, type FleetOptions, flagOf, sampleOption } from './live.ts';
import { print, printJson } from './output.ts';
import { Progress } from './progress.ts';

const FAIL_ON = ['error', 'warning', 'unknown'] as const;

type FilesByKind = Partial<Record<FileKind, string[]>>;

interface Options extends FleetOptions {
  as?: FilesByKind;
  sample?: number;
  processing?: number;
  client?: Client;
  failOn: (typeof FAIL_ON)[number];
  json?: boolean;
  html?: string;
}

function kindAndFile(text: string, earlier: FilesByKind = {}): FilesByKind {
  const [name, file] = keyAndValue(text, 'log=app.txt');
  const kind = FILE_KINDS.find((each) => each === name);
  if (!kind || !file)
    throw new InvalidArgumentError(`Write it like log=app.txt, with one of ${FILE_KINDS.join(', ')}.`);
  return { ...earlier, [kind]: [...(earlier[kind] ?? []), file] };
}

export function addDoctor(program: Command): void {
  const command = addFleetOptions(
    program.command('doctor').description('find out what is wrong with a group, and what to change'),
  )
    .argument('[files...]', 'logs, settings, describe output and folders in any mix, or - for standard input')
    .option('--as <kind=file>', `read a file as this kind: ${FILE_KINDS.join(', ')}`, kindAndFile)
    .addOption(sampleOption('watch the group for this long; by default, only if its history is not enough'))
    .option('--processing <time>', 'the time to process one record, such as 800ms', duration)
    .addOption(clientOption())
    .addOption(failOnOption(FAIL_ON))
    .option('--json', 'print JSON')
    .addOption(htmlOption())
    .action(run);
  addExamples(command, [
    'kafka-rebalance doctor --bootstrap-server localhost:9092 --group billing',
    "kafka-rebalance doctor --bootstrap-server localhost:9092 --group 'shop-*' --max-lag 10m",
    'kafka-rebalance doctor --fleet fleet.yaml',
    'kafka-rebalance doctor app.log application.yml describe.txt',
    'kafka-rebalance doctor --bootstrap-server localhost:9092 --html report.html',
  ]);
}

async function run(files: string[], options: Options): Promise<void> {
  const { bootstrapServer: bootstrapServers, group: groups, failOn, json, html, ...same } = options;
  refuseOverwritingInput(
    [html],
    [...files, ...Object.values(options.as ?? {}).flat(), options.commandConfig, options.fleet],
  );
  const progress = new Progress();
  const { diagnosis, isBlank, failures } = await runDoctor(
    { ...same, bootstrapServers, groups, files },
    { nameOf: flagOf, onText: progress.ofReading(), onWatch: (describe) => progress.show(describe) },
  ).finally(() => progress.clear());

  if (html) await savePage(html, { kind: 'diagnosis', diagnosis });
  if (json) printJson(diagnosis);
  else print(showDiagnosis(diagnosis));
  if (fails(diagnosis, isBlank ? 'error' : failOn)) process.exitCode = 1;
  else if (failures.length > 0) throw failures[0];
  else if (isBlank) throw invalid(`could not judge. ${diagnosis.findings[0]?.message ?? ''}`);
}

function fails({ groups, findings }: Diagnosis, least: Options['failOn']): boolean {
  const gravest = SEVERITIES.indexOf(least === 'error' ? 'error' : 'warning');
  const all = [...findings, ...groups.flatMap((each) => each.findings)];
  return (
    all.some(({ severity }) => SEVERITIES.indexOf(severity) <= gravest) ||
    (least === 'unknown' && groups.some(({ status }) => status === 'unknown'))
  );
}
