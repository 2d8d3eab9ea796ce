import type { Diagnosis, GroupDiagnosis } from '../../diagnose/doctor/doctor.ts';
import { basisOf, FLOW_TITLES, flowCells, groupTitle, isTroubled } from '../flow.ts';
import { showFindings } from './findings.ts';
import { andMore, paint, paragraphs, table, wrap } from './text.ts';

const MOST_GROUPS = 25;
const MOST_DETAILED = 5;
const MOST_MEMBERS = 10;

function showGroup(diagnosis: GroupDiagnosis): string[][] {
  const { status, findings, window } = diagnosis;
  const members = window?.members.toSorted((left, right) => right.lag - left.lag) ?? [];
  const rows = members.slice(0, MOST_MEMBERS).map((member) => [member.id, ...flowCells(member)]);
  const basis = basisOf(diagnosis);
  return [
    [...wrap(`${groupTitle(diagnosis)}: ${status}`).map((line) => paint('bold', line)), ...(basis ? wrap(basis) : [])],
    window
      ? [
          ...table(['Member', ...FLOW_TITLES], [...rows, ['(group)', ...flowCells(window)]]),
          ...andMore(members.length - MOST_MEMBERS, 'member'),
        ]
      : [],
    showFindings(findings, 'Nothing to change.'),
  ];
}

export function showDiagnosis({ groups, findings }: Diagnosis): string[] {
  const rows = groups.slice(0, MOST_GROUPS).map((each) => [groupTitle(each), each.status, ...flowCells(each.window)]);
  const troubled = groups.length > 1 ? groups.filter(isTroubled) : groups;
  const blocks = [
    groups.length > 1
      ? [...table(['Group', 'Status', ...FLOW_TITLES], rows), ...andMore(groups.length - MOST_GROUPS, 'group')]
      : [],
    ...troubled.slice(0, MOST_DETAILED).flatMap(showGroup),
    andMore(troubled.length - MOST_DETAILED, 'troubled group'),
    groups.length > 1
      ? wrap(`${troubled.length === 0 ? 'No group has an error or a warning. ' : ''}--group shows one group in full.`)
      : [],
    findings.length > 0 || groups.length === 0
      ? showFindings(findings, 'No group to judge, and nothing to change in what was read.')
      : [],
  ];
  return paragraphs(blocks);
}
