import type { StrategyOutcome } from '../../diagnose/balance/recommend.ts';
import { loadRange } from '../../diagnose/balance/recommend.ts';
import { Assignment } from '../../group/assignment.ts';
import type { IndexedGroup } from '../../group/indexed-group.ts';
import { count, percent, plural, printable, timesOver } from '../../text/words.ts';
import { groupHeadline, partitionList } from '../headline.ts';
import { paint, shorten, wrap } from './text.ts';

const MOST_MEMBERS = 50;
const MOST_TOPICS = 8;

export function showAssignment(
  group: IndexedGroup,
  outcome: StrategyOutcome,
  withheld: number,
  name?: string,
): string[] {
  const assignment = new Assignment(group, outcome.owners);
  const { work } = outcome;
  const members = assignment.members.slice(0, MOST_MEMBERS).flatMap((id, member) => {
    const load = assignment.loadOf(id);
    const heading = `${paint('bold', shorten(printable(id), work ? 44 : 62))}  ${load > 0 ? plural(load, 'partition') : 'idle'}${work ? `, ${percent(work.shares[member])} of the work` : ''}`;
    return [heading, ...(load > 0 ? wrap(partitionList(assignment.partitionsOf(id), MOST_TOPICS), '  ') : [])];
  });
  const hidden = group.members.length - MOST_MEMBERS;
  const figures = `${loadRange(outcome)} per member, ${count(outcome.moved)} moved, ${count(outcome.idle)} idle${work ? `, the busiest at ${timesOver(work.peak)} its even share` : ''}`;
  return [
    ...wrap(groupHeadline(group, name)),
    '',
    ...members,
    ...(hidden > 0 ? [`... and ${plural(hidden, 'more member')}. --json lists them all.`] : []),
    '',
    ...wrap(`${outcome.strategy}: ${figures}.`),
    ...(withheld > 0
      ? wrap(
          `${plural(withheld, 'partition')} must first be revoked by the current owner. A follow-up rebalance then assigns those${work ? ', and the shares of work shown are those after it' : ''}.`,
        )
      : []),
  ];
}
