import type { Finding } from '../advice/finding.ts';
import { type Diagnosis, diagnose } from '../diagnose/doctor/doctor.ts';
import { DEFAULT_RESTART_MS } from '../diagnose/settings/check.ts';
import { summaryOf } from '../report/check-summary.ts';
import { consumerCells } from '../report/consumers.ts';
import { NO_FILE } from '../report/html/content.ts';
import { flags } from '../scenario/command-options.ts';
import { asDuration } from '../scenario/parse-values.ts';
import { checkWithComments } from '../sources/config/ignore-comments.ts';
import { NamedFileReader } from '../sources/config/named-file-reader.ts';
import { readSettings } from '../sources/config/read-settings.ts';
import { InputReader } from '../sources/input-reader.ts';
import { type SameCommand, sameCommand } from './same-command.tsx';

/** What the editor's text is called in findings. */
export const NAME = 'editor';

export interface FileTask {
  kind: 'log' | 'settings';
  text: string;
  /** As typed. */
  processing: string;
}

export type FileResult = { command: SameCommand } & (
  | { diagnosis: Diagnosis }
  | { consumers: string[][]; findings: Finding[]; verdict: string }
);

/** What `doctor` says of a log, and `check` of settings. */
export function judgeFile({ kind, text, processing: typed }: FileTask): FileResult {
  const processing = typed.trim() || undefined;
  const processingMs = processing === undefined ? undefined : asDuration(processing, ['processing']);
  const options = flags({ processing });
  if (kind === 'log') {
    const inputs = new InputReader();
    const file = inputs.open(NAME, { kind });
    file.push(text);
    file.end();
    return {
      command: sameCommand(['doctor', '--as', `log=${NO_FILE}`, ...options]),
      diagnosis: diagnose({ ...inputs.finish(undefined), processingMs }),
    };
  }
  const file = new NamedFileReader(NAME);
  file.push(text);
  file.end();
  const read = readSettings([file.result]);
  const check = checkWithComments(read, [file.result], { processingMs, restartMs: DEFAULT_RESTART_MS });
  return {
    command: sameCommand(['check', NO_FILE, ...options]),
    consumers: read.consumers.map(consumerCells),
    findings: check.findings,
    verdict: summaryOf(check),
  };
}
