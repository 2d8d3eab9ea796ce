import { about, type Problem } from '../../advice/finding.ts';
import { act } from '../../advice/remedy.ts';
import type { Snapshot } from '../../group/snapshot.ts';
import { quoteName } from '../../text/words.ts';
import type { ConsumerConfig, ReadSettings } from '../consumer-config.ts';
import type { ExplainedRebalance, LogAnalysis } from '../logs/explain.ts';
import type { LogProblem } from '../logs/findings.ts';
import type { Story } from '../logs/rules/rule.ts';
import type { GroupWindow } from './window.ts';

/** Whatever the user has. */
export interface Evidence {
  /** The group that was asked about. */
  group?: string | undefined;
  windows?: GroupWindow[] | undefined;
  /** From describe output and group files. */
  snapshots: Snapshot[];
  logs: LogAnalysis | undefined;
  settings: ReadSettings;
  processingMs?: number | undefined;
}

/** The evidence on one group. */
export interface Case {
  group: string | null;
  window?: GroupWindow;
  snapshot?: Snapshot;
  stories: Omit<Story, 'explained'>[];
  logged: LogProblem[];
  rebalances: ExplainedRebalance[];
  consumers: ConsumerConfig[];
}

export interface Cases {
  cases: Case[];
  /** What belongs to no group, or to several. */
  logged: LogProblem[];
  consumers: ConsumerConfig[];
  problems: Problem[];
}

/** Evidence that names no group is about the only one that the rest names. */
export function sortIntoCases({ group: asked, windows = [], snapshots, logs, settings }: Evidence): Cases {
  const stories = logs?.stories.filter(({ episodes, signs }) => episodes.length + signs.length > 0) ?? [];
  const seen = [
    ...windows.map(({ id }) => id),
    ...snapshots.map(({ name }) => name),
    ...stories.map(({ group }) => group),
  ];
  const names = new Set((asked ? [asked] : seen).filter((name) => name !== undefined));
  if (names.size === 0) for (const { groupId } of settings.consumers) if (groupId) names.add(groupId);
  const sole = names.size === 1 ? [...names][0] : null;
  const cases = new Map<string | null, Case>();
  const caseOf = (name: string | null | undefined): Case => {
    const group = name ?? sole;
    if (!cases.has(group)) cases.set(group, { group, stories: [], logged: [], rebalances: [], consumers: [] });
    return cases.get(group) as Case;
  };
  for (const window of windows) caseOf(window.id).window = window;
  for (const snapshot of snapshots) caseOf(snapshot.name).snapshot = snapshot;
  for (const story of stories) caseOf(story.group).stories.push(story);
  for (const rebalance of logs?.rebalances ?? []) caseOf(rebalance.group).rebalances.push(rebalance);

  const rest: Omit<Cases, 'cases'> = {
    logged: [],
    consumers: [],
    problems: [...(logs?.doubts ?? []), ...settings.doubts],
  };
  for (const found of logs?.problems ?? []) {
    const hit = new Set(found.groups.map(caseOf));
    (hit.size === 1 ? [...hit][0] : rest).logged.push(found);
  }
  const isNamed = (name: string | null): boolean => settings.consumers.some(({ groupId }) => groupId === name);
  const fitsUnnamed = names.size <= 1 && (sole !== null || cases.has(null)) && !isNamed(sole);
  for (const consumer of settings.consumers) {
    const { groupId, at } = consumer;
    if (groupId === undefined) (fitsUnnamed ? caseOf(sole) : rest).consumers.push(consumer);
    else if (!asked || groupId === asked) caseOf(groupId).consumers.push(consumer);
    else if (!isNamed(asked)) {
      const message = `These settings are for group ${quoteName(groupId)}, so they were not used.`;
      const remedies = [act("Give this group's settings.")];
      rest.problems.push({
        code: 'missing-evidence',
        severity: 'info',
        subject: about('input', at.file),
        message,
        remedies,
        evidence: [at],
      });
    }
  }
  return { ...rest, cases: [...cases.values()] };
}
