import { type Diagnosis, type GroupDiagnosis, isAbandoned } from '../../diagnose/doctor/doctor.ts';
import type { WindowFigures } from '../../diagnose/doctor/figures.ts';
import { formatDuration } from '../../text/duration.ts';
import { count, listSome, perSecond, plural } from '../../text/words.ts';
import {
  basisOf,
  FLOW_TITLES,
  flowCells,
  gravestCodeOf,
  groupCell,
  groupTitle,
  isTroubled,
  labelsOf,
  memberRows,
  namingCluster,
  onsetOf,
  timeOf,
} from '../flow.ts';
import { showFindings } from './findings.ts';
import { andMore, paint, paragraphs, table, uprightBars, wrap } from './text.ts';

const MOST_GROUPS = 25;
const MOST_DETAILED = 5;
const MOST_MEMBERS = 10;
const BARS = 48;
const LABEL_WIDTH = 13;

/** Lag, commits and members over time, a bar for each part of it. */
function showHistory({ series, at, durationMs, lag }: WindowFigures, onset: string | undefined): string[] {
  const steps = series.atMs.length - 1;
  const bars = Math.min(BARS, steps);
  if (bars < 8) return [];
  const edges = Array.from({ length: bars + 1 }, (_, bar) => Math.round((bar * steps) / bars));
  const peaks = (values: number[]): number[] =>
    edges.slice(1).map((to, bar) => Math.max(...values.slice(edges[bar] + 1, to + 1)));
  const rates = edges
    .slice(1)
    .map(
      (to, bar) =>
        (1000 * (series.committed[to] - series.committed[edges[bar]])) / (series.atMs[to] - series.atMs[edges[bar]]),
    );
  const line = (label: string, values: number[], show: (most: number) => string): string =>
    `${label.padEnd(LABEL_WIDTH)}${uprightBars(values, Math.max(...values))}  up to ${show(Math.max(0, ...values))}`;
  const end = new Date(Date.parse(at) + durationMs).toISOString();
  const onsetMs = Date.parse(onset ?? '') - Date.parse(at);
  const onsetBar = Math.max(0, Math.min(bars - 1, Math.floor((bars * onsetMs) / durationMs)));
  return [
    paint('dim', `${''.padEnd(LABEL_WIDTH)}${`${formatDuration(durationMs)} ago`.padEnd(bars - 3)}now`),
    line('Lag', peaks(series.lag), (most) => `${count(most)}${lag === null ? '+?' : ''}`),
    line('Committed/s', rates, perSecond),
    line('Members', peaks(series.members), count),
    ...(onset ? [`${'Began at'.padEnd(LABEL_WIDTH + onsetBar)}${onsetMs < 0 ? '<' : '^'} ${timeOf(onset, end)}`] : []),
  ];
}

function showGroup(diagnosis: GroupDiagnosis): string[][] {
  const { status, findings, window } = diagnosis;
  const members = window ? memberRows(window.members, findings) : [];
  const rows = members.slice(0, MOST_MEMBERS).map(({ title, flow }) => [title, ...flowCells(flow)]);
  const [labels, basis] = [labelsOf(diagnosis), basisOf(diagnosis)];
  return [
    [
      ...wrap(`${groupTitle(diagnosis)}: ${status}`).map((line) => paint('bold', line)),
      ...(labels.length > 0 ? wrap(labels.join(', '), 'Labels: ') : []),
      ...(basis ? wrap(basis) : []),
    ],
    window ? showHistory(window, onsetOf(diagnosis)) : [],
    window
      ? [
          ...table(['Member', ...FLOW_TITLES], [...rows, ['(group)', ...flowCells(window)]]),
          ...andMore(members.length - MOST_MEMBERS, 'member'),
        ]
      : [],
    showFindings(findings, 'Nothing to change.'),
  ];
}

export function showDiagnosis({ groups: all, findings }: Diagnosis): string[] {
  const abandoned = all.length > 1 ? all.filter(isAbandoned) : [];
  const groups = all.slice(0, all.length - abandoned.length);
  const hasClusters = all.some(({ cluster }) => cluster !== undefined);
  const rows = groups
    .slice(0, MOST_GROUPS)
    .map((each) => [
      groupCell(each),
      ...(hasClusters ? [each.cluster ?? ''] : []),
      each.status,
      gravestCodeOf(each),
      ...flowCells(each.window).slice(2),
    ]);
  const troubled = all.length > 1 ? groups.filter(isTroubled) : groups;
  const blocks = [
    all.length > 1 && groups.length > 0
      ? [
          ...table(['Group', ...(hasClusters ? ['Cluster'] : []), 'Status', 'Finding', ...FLOW_TITLES.slice(2)], rows),
          ...andMore(groups.length - MOST_GROUPS, 'group'),
        ]
      : [],
    abandoned.length > 0
      ? wrap(
          `abandoned-group: ${plural(abandoned.length, 'group')} with no members and no recent commits (${listSome(abandoned.map(groupTitle), 1)}).`,
        )
      : [],
    ...troubled.slice(0, MOST_DETAILED).flatMap(showGroup),
    andMore(troubled.length - MOST_DETAILED, 'troubled group'),
    all.length > 1
      ? wrap(`${troubled.length === 0 ? 'No group has an error or a warning. ' : ''}--group shows one group in full.`)
      : [],
    findings.length > 0 || all.length === 0
      ? showFindings(
          findings.map(namingCluster),
          'No consumer group was found, and nothing that was read needs changing.',
        )
      : [],
  ];
  return paragraphs(blocks);
}
