import type { Inspection } from '../../diagnose/inspect.ts';
import type { Snapshot } from '../../group/snapshot.ts';
import { count, plural } from '../../text/words.ts';
import { groupHeadline } from '../headline.ts';
import { showFindings } from './findings.ts';
import { bar, table, wrap } from './text.ts';

const HEAVIEST = 20;
const LIGHTEST = 5;

export function showInspection(
  { group, figures, lags, totalLag, unmeasured, findings }: Inspection,
  snapshot: Snapshot,
): string[] {
  const { loads, max } = figures;
  const order = [...loads.keys()].sort((a, b) => loads[b] - loads[a] || (lags ? lags[b] - lags[a] : 0));
  const toRow = (member: number): string[] => [
    group.members[member].id,
    count(loads[member]),
    loads[member] > 0 ? bar(loads[member], max, 10) : 'idle',
    ...(lags ? [`${count(lags[member])}${unmeasured[member] > 0 ? '+' : ''}`] : []),
  ];
  const hidden = order.length - HEAVIEST - LIGHTEST;
  const gap = [`... ${plural(hidden, 'more member')}`, '', '', ''].slice(0, lags ? 4 : 3);
  const rows =
    hidden > 1 ? [...order.slice(0, HEAVIEST).map(toRow), gap, ...order.slice(-LIGHTEST).map(toRow)] : order.map(toRow);
  const facts = [
    groupHeadline(group, snapshot.name),
    ...(totalLag === undefined ? [] : [`lag ${snapshot.unmeasured?.length ? 'at least ' : ''}${count(totalLag)}`]),
    ...(snapshot.strategy ? [`assigned by ${snapshot.strategy}`] : []),
  ];
  return [
    ...wrap(facts.join(', ')),
    '',
    ...(rows.length > 0 ? [...table(['Member', 'Load>', '', ...(lags ? ['Lag>'] : [])], rows), ''] : []),
    ...showFindings(findings, 'Nothing looks wrong.'),
  ];
}
