import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { type Command, Option } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { about, type Finding } from '../advice/finding.ts';
import { DEFAULT_RESTART_MS } from '../diagnose/settings/check.ts';
import { runCheck } from '../library/check.ts';
import type { Client } from '../profiles/profile.ts';
import { findingsForCi, type PathOf, toGitHub, toSarif } from '../report/annotations.ts';
import { summaryOf } from '../report/check-summary.ts';
import { showCheck } from '../report/terminal/check.ts';
import { repositoryOf } from '../sources/folder/git-ignores.ts';
import { isInside, withSlashes } from '../sources/folder/walk.ts';
import { displayName } from '../sources/read-text.ts';
import { invalid, KafkaRebalanceError } from '../text/error.ts';
import { plural } from '../text/words.ts';
import { addExamples, clientOption, duration, failOnOption } from './arguments.ts';
import { print, printJson } from './output.ts';

const FAIL_ON = ['error', 'warning'] as const;
const FORMATS = ['text', 'sarif', 'github'] as const;

interface Options {
  failOn: (typeof FAIL_ON)[number];
  format: (typeof FORMATS)[number];
  client?: Client;
  processing?: number;
  restart: number;
  json?: boolean;
}

export function addCheck(program: Command): void {
  const command = program
    .command('check')
    .description('find settings that will cause rebalances, duplicates or loss')
    .argument('<paths...>', 'folders, settings, code, manifests or a Java log, or - for standard input')
    .option('--processing <time>', 'the time to process the slowest record, such as 800ms', duration)
    .addOption(
      new Option('--restart <time>', 'the time that a restart takes, to check the session timeout of static members')
        .argParser(duration)
        .default(DEFAULT_RESTART_MS, '30s'),
    )
    .addOption(clientOption())
    .addOption(failOnOption(FAIL_ON))
    .addOption(
      new Option('--format <name>', "text, SARIF, or GitHub's annotations")
        .choices(FORMATS)
        .default('text')
        .conflicts('json'),
    )
    .option('--json', 'print JSON')
    .action(run);
  addExamples(command, [
    'kafka-rebalance check application.yml --processing 800ms',
    'kafka-rebalance check . --fail-on warning --format github',
    'kafka-rebalance check consumer.properties --client librdkafka',
    'kubectl logs deploy/billing | kafka-rebalance check -',
  ]);
}

/** A CI system places a finding by its path in the repository, wherever the command was run. */
function pathsFromRoot(paths: string[]): PathOf {
  const roots = ['.', ...paths, ...paths.map((path) => dirname(path))].map((path) => repositoryOf(path) ?? path);
  return (file) => {
    if (file === '-' || file === displayName('-')) return undefined;
    // A folder has the root of the files in it.
    const inner = existsSync(`${file}/`) ? join(file, 'file') : file;
    return withSlashes(relative(roots.find((root) => isInside(root, inner)) ?? '.', file)) || '.';
  };
}

function annotate(findings: Finding[], paths: string[], format: Options['format']): void {
  if (format === 'sarif') printJson(toSarif(findings, pathsFromRoot(paths), manifest.version));
  else if (format === 'github' && findings.length > 0) print(toGitHub(findings, pathsFromRoot(paths)));
}

/** A named file that cannot be read ends the run before there are findings. */
function refusalOf({ message, line = 1 }: KafkaRebalanceError, paths: string[]): Finding {
  const [file = paths[0]] = paths
    .filter((path) => message.includes(path))
    .sort((left, right) => right.length - left.length);
  return {
    code: 'no-settings',
    severity: 'error',
    subject: about('input', file),
    message,
    fix: '',
    remedies: [],
    evidence: [{ file, line }],
  };
}

async function run(paths: string[], { json, failOn, format, ...options }: Options): Promise<void> {
  const { result, read, check } = await runCheck(paths, options).catch((error) => {
    if (error instanceof KafkaRebalanceError) annotate([refusalOf(error, paths)], paths, format);
    throw error;
  });
  if (json) printJson(result);
  else if (format === 'text') print(showCheck(read.consumers, check));
  else annotate(findingsForCi(check), paths, format);
  if (format === 'github') print([`Checked ${plural(read.consumers.length, 'consumer')}. ${summaryOf(check)}`.trim()]);

  if (result.findings.some(({ severity }) => severity === 'error' || severity === failOn)) process.exitCode = 1;
  else if (result.inDoubt) throw invalid(`could not judge. ${check.doubts[0]?.message ?? ''}`);
}
