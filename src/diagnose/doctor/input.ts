import { about, type Problem } from '../../advice/finding.ts';
import { act } from '../../advice/remedy.ts';
import type { Snapshot } from '../../group/snapshot.ts';
import type { Client } from '../../profiles/profile.ts';
import { quoteName } from '../../text/words.ts';
import type { ExplainedRebalance, LogAnalysis } from '../logs/explain.ts';
import type { LogProblem } from '../logs/findings.ts';
import type { GroupLog } from '../logs/rules/rule.ts';
import type { ConsumerConfig, ReadSettings } from '../settings/consumer-config.ts';
import type { GroupTimeline } from '../timeline/group-timeline.ts';

/** What a fleet file says of a group. */
export interface GroupPolicy {
  maxLagMs?: number | undefined;
  runsEveryMs?: number | undefined;
  labels?: Record<string, string> | undefined;
}

/** Whatever the user has. */
export interface DoctorInput {
  /** The groups that were asked about by their ids. */
  named?: string[] | undefined;
  /** Whether a group is among those that were asked about. By default all are. */
  isWanted?: ((group: string) => boolean) | undefined;
  timelines?: GroupTimeline[] | undefined;
  staleAfterMs?: number | undefined;
  /** For groups whose policy has neither a limit nor a schedule. */
  maxLagMs?: number | undefined;
  policyOf?: ((group: string) => GroupPolicy) | undefined;
  /** As the user gave it. */
  client?: Client | undefined;
  /** Why parts of the evidence are missing. */
  gaps?: Problem[] | undefined;
  /** From describe output and group files. */
  snapshots: Snapshot[];
  logs: LogAnalysis | undefined;
  settings: ReadSettings;
  processingMs?: number | undefined;
}

export const NO_FILES: DoctorInput = { snapshots: [], logs: undefined, settings: { consumers: [], doubts: [] } };

export function limitsOn(group: string | null, input: Pick<DoctorInput, 'maxLagMs' | 'policyOf'>): GroupPolicy {
  const policy = (group === null ? undefined : input.policyOf?.(group)) ?? {};
  return { ...policy, maxLagMs: policy.maxLagMs ?? (policy.runsEveryMs ? undefined : input.maxLagMs) };
}

/** The evidence on one group. */
export interface GroupInput {
  group: string | null;
  timeline?: GroupTimeline;
  snapshot?: Snapshot;
  groupLogs: GroupLog[];
  logged: LogProblem[];
  rebalances: ExplainedRebalance[];
  consumers: ConsumerConfig[];
}

export interface SortedInput {
  cases: GroupInput[];
  /** What belongs to no group, or to several. */
  logged: LogProblem[];
  consumers: ConsumerConfig[];
  problems: Problem[];
}

/** Evidence that names no group is about the only one that the rest names. */
export function sortByGroup(input: DoctorInput): SortedInput {
  const { named = [], isWanted = () => true, timelines = [], gaps = [], snapshots, logs, settings } = input;
  const groupLogs = logs?.groupLogs ?? [];
  const seen = [
    ...timelines.map(({ id }) => id),
    ...snapshots.map(({ name }) => name),
    ...groupLogs.map(({ group }) => group),
  ];
  const names = new Set([...named, ...seen.filter((name) => name !== undefined).filter(isWanted)]);
  if (names.size === 0)
    for (const { groupId } of settings.consumers) if (groupId && isWanted(groupId)) names.add(groupId);
  const sole = names.size === 1 ? [...names][0] : null;
  const cases = new Map<string | null, GroupInput>();
  const caseOf = (name: string | null | undefined): GroupInput => {
    const group = name ?? sole;
    if (!cases.has(group)) cases.set(group, { group, groupLogs: [], logged: [], rebalances: [], consumers: [] });
    return cases.get(group) as GroupInput;
  };
  for (const timeline of timelines) caseOf(timeline.id).timeline = timeline;
  for (const snapshot of snapshots) caseOf(snapshot.name).snapshot = snapshot;
  for (const log of groupLogs) caseOf(log.group).groupLogs.push(log);
  for (const rebalance of logs?.rebalances ?? []) caseOf(rebalance.group).rebalances.push(rebalance);

  const rest: Omit<SortedInput, 'cases'> = {
    logged: [],
    consumers: [],
    problems: [...gaps, ...(logs?.doubts ?? []), ...settings.doubts],
  };
  for (const found of logs?.problems ?? []) {
    const hit = new Set(found.groups.map(caseOf));
    (hit.size === 1 ? [...hit][0] : rest).logged.push(found);
  }
  const isNamed = (name: string | null): boolean => settings.consumers.some(({ groupId }) => groupId === name);
  // The settings that a member logged are those of the file beside its log, and no second consumer.
  const hasOwnFile = settings.consumers.some(({ groupId, isDump }) => groupId === sole && !isDump);
  const fitsUnnamed = names.size <= 1 && (sole !== null || cases.has(null)) && !hasOwnFile;
  for (const consumer of settings.consumers) {
    const { groupId, at } = consumer;
    if (groupId === undefined) (fitsUnnamed ? caseOf(sole) : rest).consumers.push(consumer);
    else if (isWanted(groupId)) caseOf(groupId).consumers.push(consumer);
    else if (![...names].some(isNamed)) {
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
  return { ...rest, cases: [...cases.values()].filter(({ group }) => group === null || isWanted(group)) };
}
