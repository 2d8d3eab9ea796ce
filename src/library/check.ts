import type { Finding } from '../advice/finding.ts';
import { type Check, checkSettings, DEFAULT_RESTART_MS, labelOf } from '../diagnose/settings/check.ts';
import type { ReadSettings } from '../diagnose/settings/consumer-config.ts';
import { invalid } from '../text/error.ts';
import { asTexts, type CheckOptions, readerOf } from './options.ts';
import { loadSettingsFiles } from './settings-input.ts';

export interface CheckResult {
  /** The gravest first. `consumer` is null for a finding about a file. */
  findings: (Finding & { consumer: string | null })[];
  /** That of the first consumer. */
  client: string | null;
  consumers: { name: string; file: string; client: string }[];
  /** Present if something could not be read, so that a lack of errors proves nothing. */
  inDoubt?: true | undefined;
}

export async function runCheck(
  paths: string[],
  options: CheckOptions,
): Promise<{ result: CheckResult; read: ReadSettings; check: Check }> {
  const { ms, client } = readerOf(options, ['processing', 'restart', 'client', 'signal']);
  const workload = { processingMs: ms('processing'), restartMs: ms('restart') ?? DEFAULT_RESTART_MS };
  if (asTexts(paths, 'paths').length === 0) throw invalid('give at least one file to check.');
  const read = (await loadSettingsFiles(paths, client('client'), options.signal))();
  const check = checkSettings(read, workload);
  const consumers = read.consumers.map((each) => ({
    name: labelOf(each),
    file: each.at.file,
    client: each.settings.profile.library ?? each.settings.profile.name,
  }));
  const { findings, inDoubt } = check;
  return {
    read,
    check,
    result: { findings, client: consumers[0]?.client ?? null, consumers, inDoubt: inDoubt || undefined },
  };
}
