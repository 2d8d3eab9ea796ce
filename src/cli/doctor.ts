import { type Command, Option } from 'commander';
import { SEVERITIES } from '../advice/finding.ts';
import { type Diagnosis, diagnose } from '../diagnose/doctor/doctor.ts';
import { examine, waitOf } from '../diagnose/doctor/examine.ts';
import { type DoctorInput, NO_FILES } from '../diagnose/doctor/input.ts';
import type { Client } from '../profiles/profile.ts';
import { showDiagnosis } from '../report/terminal/diagnosis.ts';
import type { GroupSelection } from '../sources/group-selection.ts';
import { feedText } from '../sources/logs/log-text.ts';
import { displayName } from '../sources/read-text.ts';
import { invalid, KafkaRebalanceError } from '../text/error.ts';
import { quote } from '../text/words.ts';
import { addExamples, clientOption, duration, refuseOverwritingInput } from './arguments.ts';
import { htmlOption, savePage } from './html.ts';
import {
  addFleetOptions,
  DOCTOR_SAMPLE_MS,
  type FleetOptions,
  sampleOption,
  selectionOf,
  withCluster,
} from './live.ts';
import { print, printJson } from './output.ts';
import { Progress } from './progress.ts';

const FAIL_ON = ['error', 'warning', 'unknown'] as const;

interface Options extends FleetOptions {
  sample?: number;
  processing?: number;
  client?: Client;
  failOn: (typeof FAIL_ON)[number];
  json?: boolean;
  html?: string;
}

export function addDoctor(program: Command): void {
  const command = addFleetOptions(
    program.command('doctor').description('find out what is wrong with a group, and what to change'),
  )
    .argument('[files...]', 'logs, settings and describe output in any mix, or - for standard input')
    .addOption(sampleOption('watch the group for this long; by default, only if its history is not enough'))
    .option('--processing <time>', 'the time to process one record, such as 800ms', duration)
    .addOption(clientOption())
    .addOption(
      new Option('--fail-on <least>', 'the lowest severity that gives exit status 1').choices(FAIL_ON).default('error'),
    )
    .option('--json', 'print JSON')
    .addOption(htmlOption())
    .action(run);
  addExamples(command, [
    'kafka-rebalance doctor --bootstrap-server localhost:9092 --group billing',
    "kafka-rebalance doctor --bootstrap-server localhost:9092 --group 'shop-*' --max-lag 10m",
    'kafka-rebalance doctor app.log application.yml describe.txt',
    'kafka-rebalance doctor --bootstrap-server localhost:9092 --html report.html',
  ]);
}

async function run(paths: string[], options: Options): Promise<void> {
  const { bootstrapServer, client, processing: processingMs, maxLag: maxLagMs } = options;
  if (paths.length === 0 && bootstrapServer === undefined)
    throw invalid('give --bootstrap-server, or files: logs, settings or describe output.');
  if (maxLagMs !== undefined && bootstrapServer === undefined)
    throw invalid('--max-lag needs --bootstrap-server, since files do not tell how long a record has waited.');
  refuseOverwritingInput([options.html], [...paths, options.commandConfig]);
  const selection = selectionOf(options);
  // The parser of JavaScript is large, so only a run with files loads it.
  const reader = paths.length > 0 ? new (await import('../sources/input-reader.ts')).InputReader(selection) : undefined;
  const progress = new Progress();
  for (const path of new Set(paths))
    if (reader) await feedText(path, reader.open(displayName(path)), progress.ofReading());
  progress.clear();
  // A file that is at fault is refused before the cluster is read, and not after it.
  const ofFiles = reader?.finish(client) ?? { ...NO_FILES, named: selection.named, client };
  const live = bootstrapServer === undefined ? undefined : await readCluster(options, selection);
  const seen = live?.timelines?.length === 1 ? live.timelines[0].members.client : undefined;
  const files = (seen && reader?.finish(client, [seen])) || ofFiles;
  const diagnosis = diagnose({
    ...files,
    ...live,
    gaps: [...(live?.gaps ?? []), ...(files.gaps ?? [])],
    processingMs,
    maxLagMs,
  });

  const isBlank = !live && diagnosis.groups.length === 0 && ofFiles.settings.consumers.length === 0;
  if (options.html) await savePage(options.html, { kind: 'diagnosis', diagnosis });
  if (options.json) printJson(diagnosis);
  else print(showDiagnosis(diagnosis));
  if (fails(diagnosis, isBlank ? 'error' : options.failOn)) process.exitCode = 1;
  else if (isBlank) throw invalid(`could not judge. ${diagnosis.findings[0]?.message ?? ''}`);
}

async function readCluster(options: Options, selection: GroupSelection): Promise<Partial<DoctorInput>> {
  const watched = await withCluster(options, async (groups) =>
    (await import('./watch-groups.ts')).watchGroups(groups, selection, {
      sinceMs: options.since,
      readsHistory: options.history,
      sampleMs: options.sample,
      mostMs: DOCTOR_SAMPLE_MS,
      waitOf: (timeline) =>
        waitOf(
          examine(timeline, {
            recordMs: options.processing,
            maxLagMs: options.maxLag,
            isNamed: selection.named.includes(timeline.id),
          }),
        ),
    }),
  );
  // In a scheduled check, a pattern with a slip in it would pass for ever.
  const unmatched = selection.unmatchedBy(watched.timelines.map(({ id }) => id));
  if (unmatched !== undefined && !watched.gaps.some(({ severity }) => severity !== 'info'))
    throw new KafkaRebalanceError(
      'UNKNOWN_GROUP',
      `no consumer group matches ${quote(unmatched)}. Run inspect without --group to list the groups.`,
    );
  return watched;
}

function fails({ groups, findings }: Diagnosis, least: Options['failOn']): boolean {
  const gravest = SEVERITIES.indexOf(least === 'error' ? 'error' : 'warning');
  const all = [...findings, ...groups.flatMap((each) => each.findings)];
  return (
    all.some(({ severity }) => SEVERITIES.indexOf(severity) <= gravest) ||
    (least === 'unknown' && groups.some(({ status }) => status === 'unknown'))
  );
}
