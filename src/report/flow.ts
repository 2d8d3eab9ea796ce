import type { Finding } from '../advice/finding.ts';
import type { GroupDiagnosis } from '../diagnose/doctor/doctor.ts';
import type { RatesAndLag, WindowFigures } from '../diagnose/doctor/figures.ts';
import type { ExplainedRebalance } from '../diagnose/logs/explain.ts';
import { formatDuration } from '../text/duration.ts';
import { count, perSecond, plural } from '../text/words.ts';

export const FLOW_TITLES = ['In/s>', 'Out/s>', 'Lag>', 'Behind by>'];

/** Where the lag of some partitions is not known, that of the others is the least that waits. */
export const lagCell = ({ lag, knownLag }: RatesAndLag): string =>
  lag !== null ? count(lag) : knownLag ? `${count(knownLag)}+?` : '?';

export const flowCells = (flow: RatesAndLag | undefined): string[] =>
  flow
    ? [perSecond(flow.in), perSecond(flow.out), lagCell(flow), flow.lagMs === null ? '?' : formatDuration(flow.lagMs)]
    : ['', '', '', ''];

const SOURCES = {
  option: 'as given',
  member: 'measured on a member that always had records waiting',
};

/** What a diagnosis rests on, in sentences. */
export function basisOf({ window, history, rebalances, processing }: GroupDiagnosis): string {
  return [
    window &&
      `${history ? `The history reaches back ${formatDuration(Date.parse(history.to) - Date.parse(history.from))}` : `Watched for ${formatDuration(window.durationMs)}`}: ${plural(window.members.length, 'member')}, ${plural(window.partitions.length, 'partition')}.`,
    rebalances.length > 0 && `The logs have ${plural(rebalances.length, 'rebalance')}.`,
    processing &&
      processing.from !== 'timeouts' &&
      `A record takes ${formatDuration(processing.ms)}, ${SOURCES[processing.from]}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Under the new protocol a member's id is random, and in a classic group it is long. */
export const memberTitle = ({ id, clientId, host }: { id: string; clientId: string; host: string }): string =>
  `${clientId || id} on ${host}`;

interface MemberRow {
  id: string;
  title: string;
  /** Undefined for a member that is not in the group now. */
  flow?: RatesAndLag;
}

/** The members that an error or a warning names come first, also if they have left. The rest go by their lag. */
export function memberRows(present: WindowFigures['members'], findings: Finding[]): MemberRow[] {
  const blamed = findings.flatMap(({ severity, members = [] }) => (severity === 'info' ? [] : members));
  const ids = new Set(blamed.map(({ id }) => id));
  const byTitle = new Map(blamed.map((member) => [memberTitle(member), member]));
  const rows = present.map((member) => ({ id: member.id, title: memberTitle(member), flow: member }));
  const blame = ({ id, title }: MemberRow): number => Number(ids.has(id)) + Number(byTitle.has(title));
  const titles = new Set(rows.map(({ title }) => title));
  return [
    ...[...byTitle].flatMap(([title, { id }]) => (titles.has(title) ? [] : { id, title: `${title} (has left)` })),
    ...rows.sort((a, b) => blame(b) - blame(a) || (b.flow.lag ?? Infinity) - (a.flow.lag ?? Infinity) || 0),
  ];
}

/** The time of day, since a history is seldom longer. The date is added where it is not that of `nowIso`. */
export function timeOf(iso: string, nowIso: string | undefined): string {
  const isToday = iso.slice(0, 10) === nowIso?.slice(0, 10);
  return `${iso.slice(isToday ? 11 : 0, 19).replace('T', ' ')} UTC`;
}

export const NO_ZONE = 'Times without UTC after them are as the log has them, since it names no time zone.';

export const loggedTimeOf = ({ at, hasZone }: ExplainedRebalance): string | undefined =>
  at ? `${at.slice(0, 19).replace('T', ' ')}${hasZone ? ' UTC' : ''}` : undefined;

/** When the gravest of a group's findings began. */
export const onsetOf = ({ findings }: GroupDiagnosis): string | undefined =>
  findings.find(({ severity, from }) => severity !== 'info' && from)?.from;

export const gravestCodeOf = (diagnosis: GroupDiagnosis): string =>
  isTroubled(diagnosis) ? diagnosis.findings[0].code : '';

/** What tells one group from every other. */
export type GroupName = Pick<GroupDiagnosis, 'group' | 'cluster'>;

export const groupCell = ({ group }: GroupName): string => group ?? 'The group';
export const groupTitle = (name: GroupName): string =>
  name.cluster === undefined ? groupCell(name) : `${groupCell(name)} in ${name.cluster}`;
export const labelsOf = ({ labels = {} }: GroupDiagnosis): string[] =>
  Object.entries(labels).map(([key, value]) => `${key}=${value}`);

/** For a finding that belongs to no group, and so stands under no title that names its cluster. */
export const namingCluster = (finding: Finding): Finding =>
  finding.cluster === undefined ? finding : { ...finding, message: `Cluster ${finding.cluster}: ${finding.message}` };

export const isTroubled = ({ findings }: GroupDiagnosis): boolean =>
  findings.some(({ severity }) => severity !== 'info');
