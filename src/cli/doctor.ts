import { type Command, Option } from 'commander';
import { about } from '../advice/finding.ts';
import { advise } from '../advice/offer.ts';
import { act } from '../advice/remedy.ts';
import { diagnose } from '../diagnose/doctor/doctor.ts';
import { CLIENTS } from '../profiles/clients.ts';
import type { Client } from '../profiles/profile.ts';
import { showDiagnosis } from '../report/terminal/diagnosis.ts';
import { feedText } from '../sources/logs/log-text.ts';
import { displayName } from '../sources/read-text.ts';
import { invalid } from '../text/error.ts';
import { addExamples, duration, refuseOverwritingInput } from './arguments.ts';
import { htmlOption, savePage } from './html.ts';
import { addLiveOptions, DOCTOR_SAMPLE_MS, type LiveOptions, sampleOption, surveyCluster } from './live.ts';
import { print, printJson } from './output.ts';
import { Progress } from './progress.ts';

interface Options extends LiveOptions {
  processing?: number;
  client?: Client;
  json?: boolean;
  html?: string;
}

export function addDoctor(program: Command): void {
  const command = addLiveOptions(
    program.command('doctor').description('tell what is wrong with a group, and what to change'),
  )
    .argument('[files...]', 'logs, settings and describe output in any mix, or - for standard input')
    .option('--group <id>', 'only this group; without it, all')
    .addOption(sampleOption('how long to watch a live group (default: 30s)'))
    .option('--processing <time>', 'what one record takes, such as 800ms', duration)
    .addOption(new Option('--client <name>', 'override the guess').choices(CLIENTS))
    .option('--json', 'print JSON')
    .addOption(htmlOption())
    .action(run);
  addExamples(command, [
    'kafka-rebalance doctor --bootstrap-server localhost:9092 --group billing',
    'kafka-rebalance doctor app.log application.yml describe.txt',
    'kafka-rebalance doctor --bootstrap-server localhost:9092 --html report.html',
  ]);
}

async function run(paths: string[], options: Options): Promise<void> {
  const { bootstrapServer, group, client, processing: processingMs } = options;
  if (paths.length === 0 && bootstrapServer === undefined)
    throw invalid('give --bootstrap-server, or files: logs, settings or describe output.');
  refuseOverwritingInput([options.html], [...paths, options.commandConfig]);
  // The parser of JavaScript is large, so only commands that read settings load it.
  const { EvidenceReader } = await import('../sources/evidence.ts');
  const reader = new EvidenceReader(group);
  const progress = new Progress();
  for (const path of new Set(paths)) await feedText(path, reader.open(displayName(path)), progress.ofReading());
  progress.clear();
  // A file that is at fault is refused before the window, and not after it.
  const ofFiles = reader.finish(client);
  const live =
    bootstrapServer === undefined ? undefined : await surveyCluster(options, options.sample ?? DOCTOR_SAMPLE_MS);
  const windows = live?.windows.map((each) => ({
    ...each,
    snapshot: each.snapshot && { ...each.snapshot, client: client ?? each.snapshot.client },
  }));
  const seen = windows?.length === 1 ? windows[0].snapshot?.client : undefined;
  const diagnosis = diagnose({ ...(seen ? reader.finish(client, [seen]) : ofFiles), windows, processingMs });
  if (live?.gaps.length) {
    const message = `Groups may be missing: ${live.gaps.join('; ')}.`;
    const remedies = [act('Bring that broker back, and look again.')];
    diagnosis.findings.unshift(
      advise({ code: 'not-seen', severity: 'warning', subject: about('input'), message, remedies }, []),
    );
  }

  if (options.html) await savePage(options.html, { kind: 'diagnosis', diagnosis });
  if (options.json) printJson(diagnosis);
  else print(showDiagnosis(diagnosis));
  const findings = [...diagnosis.findings, ...diagnosis.groups.flatMap((each) => each.findings)];
  if (findings.some(({ severity }) => severity === 'error')) process.exitCode = 1;
  else if (!live && diagnosis.groups.length === 0 && ofFiles.settings.consumers.length === 0)
    throw invalid(`could not judge. ${findings[0]?.message ?? ''}`);
}
