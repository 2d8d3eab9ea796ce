import { type Classes, mergeAlikeTopics } from '../../group/classes.ts';
import type { IndexedGroup } from '../../group/indexed-group.ts';
import type { Owners } from '../../group/topics.ts';
import type { Note } from '../assignor.ts';
import { dealPartitions } from './deal.ts';
import { keepMost } from './keep-most.ts';
import { splitIntoLevels } from './levels.ts';
import { splitIntoLots } from './lots.ts';
import { preferLocal, racksFitBudget, TOO_MANY_RACKS } from './many-racks.ts';
import { evenOutTopics } from './spread.ts';

/** The best balance, then the most local partitions, then the fewest moves, then topics spread evenly. */
export function assignSticky(group: IndexedGroup, note?: Note): Owners {
  const classes = mergeAlikeTopics(group);
  const { racks } = group;
  if (!racks || racksFitBudget(group, racks, classes)) return solveExactly(group, classes);
  note?.(TOO_MANY_RACKS);
  return preferLocal(group, racks, classes, solveExactly({ ...group, racks: undefined }, classes));
}

function solveExactly(group: IndexedGroup, classes: Classes): Owners {
  const levels = splitIntoLevels(group, classes);
  const lots = splitIntoLots(group, classes, levels);
  keepMost(lots);
  const { owners, uneven } = dealPartitions(group, classes, lots);
  if (uneven) evenOutTopics(group, classes, lots, owners);
  return owners;
}
