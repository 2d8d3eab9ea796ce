import { mergeAlikeTopics } from '../../group/classes.ts';
import type { IndexedGroup, Owners } from '../../group/indexed-group.ts';
import { dealPartitions } from './deal.ts';
import { keepMost } from './keep-most.ts';
import { splitIntoLevels } from './levels.ts';
import { splitIntoLots } from './lots.ts';
import { evenOutTopics } from './spread.ts';

/** The best balance, then the most local partitions, then the fewest moves, then topics spread evenly. */
export function assignSticky(group: IndexedGroup): Owners {
  const classes = mergeAlikeTopics(group);
  const levels = splitIntoLevels(group, classes);
  const lots = splitIntoLots(group, classes, levels);
  keepMost(lots);
  const { owners, uneven } = dealPartitions(group, classes, lots);
  if (uneven) evenOutTopics(group, classes, lots, owners);
  return owners;
}
