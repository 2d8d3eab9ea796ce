import { advise } from '../../advice/advise.ts';
import { inAgreement } from '../../advice/agreement.ts';
import { about, type Finding, gravestFirst, type Problem, placeOf } from '../../advice/finding.ts';
import { nameOf } from '../../profiles/settings.ts';
import type { ConsumerConfig, ReadSettings } from './consumer-config.ts';
import { judgeFramework } from './framework-rules.ts';
import { judgeSettings, unreadKeysOf, type Workload } from './rules.ts';

/** A setting that decides whether a member stays in its group, and whose value was not read. */
export interface UnreadSetting {
  consumer: string;
  setting: string;
  file: string;
  line: number;
}

export interface Check {
  findings: (Finding & { consumer: string | null })[];
  /** Something was not read, so that the lack of errors proves nothing. */
  inDoubt: boolean;
  unread: UnreadSetting[];
}

export const labelOf = ({ name, profile }: ConsumerConfig): string => (profile ? `${name} (${profile})` : name);

export const DEFAULT_RESTART_MS = 30_000;

/** Any problems of one consumer, with first fixes that can all be applied. */
export const agreedFor = <Found extends Problem>(
  problems: Found[],
  { settings, handler }: ConsumerConfig,
  workload: Workload,
): Found[] => inAgreement(problems, settings, (changed) => judgeSettings({ ...changed, ...workload, handler }));

export function problemsOf(consumer: ConsumerConfig, workload: Workload): Problem[] {
  const { settings, handler, places, at, caveat } = consumer;
  const values = consumer.isGroupless ? { ...settings.values, 'enable.auto.commit': false } : settings.values;
  const judged = judgeSettings({ ...settings, values, ...workload, handler }).map((problem) => {
    const { keys } = problem;
    const origins = keys.flatMap((key) => {
      const origin = consumer.origins?.get(key);
      return origin ? { ...origin, said: `${nameOf(settings, key)} comes from ${origin.text}.` } : [];
    });
    const all = [...keys.flatMap((key) => places.get(key) ?? []), ...origins.flatMap((each) => each.at ?? [])];
    const evidence = [...new Map(all.map((each) => [placeOf(each), each])).values()];
    const doubted = keys.map((key) => consumer.doubts?.get(key)).find(Boolean);
    const severity = doubted && problem.severity === 'error' ? 'warning' : problem.severity;
    // A remark stands beside the one that tells where each default comes from.
    const told = origins.flatMap(({ said, isDefault }) => (isDefault && severity === 'info' ? [] : said));
    const message = [problem.message, ...told, doubted].filter(Boolean).join(' ');
    return { ...problem, severity, message, evidence: evidence.length > 0 ? evidence : [at] };
  });
  const assumed: Problem[] = caveat
    ? [
        {
          code: 'assumed',
          severity: 'info',
          subject: about('input', at.file),
          message: caveat,
          remedies: [],
          evidence: [at],
        },
      ]
    : [];
  return [...consumer.problems, ...judged, ...judgeFramework(consumer, workload), ...assumed];
}

/** Judges each consumer alone. Under a profile, only what that profile brings is reported. */
export function checkSettings({ consumers, doubts }: ReadSettings, workload: Workload): Check {
  const several = new Set(consumers.map(({ name }) => name)).size > 1;
  const inBase = new Set<string>();
  const findings = consumers.flatMap((consumer) => {
    const { name, profile, at, settings } = consumer;
    const where = [several && name, profile && `profile ${profile}`].filter(Boolean).join(', ');
    return agreedFor(problemsOf(consumer, workload), consumer, workload).flatMap((problem) => {
      const identity = `${at.file}\n${name}\n${problem.message}`;
      if (profile && inBase.has(identity)) return [];
      if (!profile) inBase.add(identity);
      const message = where ? `In ${where}: ${problem.message}` : problem.message;
      return { ...advise({ ...problem, message }, [settings]), consumer: labelOf(consumer) };
    });
  });
  const unread = consumers.flatMap((consumer) =>
    unreadKeysOf(consumer.settings).map((key) => {
      const { file, line } = consumer.places.get(key) ?? consumer.at;
      return { consumer: labelOf(consumer), setting: nameOf(consumer.settings, key), file, line };
    }),
  );
  const ofFiles = doubts.map((problem) => ({ ...advise(problem, []), consumer: null }));
  return {
    findings: gravestFirst([...ofFiles, ...findings]),
    inDoubt: doubts.length > 0,
    unread,
  };
}
