// The rules for a group whose traffic is known. They stand in for those that count partitions.

import { SPREAD_THE_KEYS } from '../../advice/cures.ts';
import { about } from '../../advice/finding.ts';
import { act, COMPARE_STRATEGIES, type Remedy } from '../../advice/remedy.ts';
import type { WorkFigures } from '../../group/figures.ts';
import { NOBODY } from '../../group/topics.ts';
import { listSome, percent, timesOver } from '../../text/words.ts';
import { hotFlows, partitionName, topicOf } from '../balance/work.ts';
import type { GroupFacts, GroupRule } from './facts.ts';

const isUneven = ({ figures, best, margin }: GroupFacts): boolean =>
  figures.assigned === best.assigned && (figures.work?.peak ?? 0) > (1 + margin) * (best.work?.peak ?? Infinity);

export function balancingWork({ snapshot: { client, newProtocol, strategy } }: GroupFacts): Remedy[] {
  if (strategy === 'load-aware')
    return [
      act(
        "The group leader rebalances within two minutes of a lasting change in traffic. If it does not, read the leader's log.",
      ),
    ];
  return client || newProtocol
    ? [{ kind: 'balance', what: 'work' }]
    : [act('In KafkaJS and @platformatic/kafka, use the load-aware plug-in.'), COMPARE_STRATEGIES];
}

export const unevenWork: GroupRule = (facts) => {
  if (!isUneven(facts)) return false;
  const { group, figures, best } = facts;
  const { shares, strains, peak } = figures.work as WorkFigures;
  const busiest = strains.indexOf(peak);
  const { id } = group.members[busiest];
  return {
    code: 'uneven-load',
    severity: 'warning',
    subject: about('member', id),
    message: `${id} has ${percent(shares[busiest])} of the work, ${timesOver(peak)} its even share. Moving partitions would bring the busiest member down to ${timesOver(best.work?.peak ?? peak)}.`,
    remedies: balancingWork(facts),
  };
};

export const hotPartition: GroupRule = (facts) => {
  const { group, classes, margin } = facts;
  const hot = hotFlows(group, classes, margin);
  if (hot.length === 0) return false;
  const names = hot.map(({ partition, share }) => `${partitionName(group, partition)} (${percent(share)})`);
  const owner = group.claims.owners[hot[0].partition];
  const mayGain = owner === NOBODY || isUneven(facts);
  const outlook = mayGain
    ? 'No assignment can split a partition. The best one gives it a member of its own.'
    : `No assignment can help: the busiest member already has about as little work as it can have.`;
  return {
    code: 'hot-partition',
    severity: mayGain ? 'warning' : 'info',
    subject: about('topic', topicOf(group, hot[0].partition)),
    message: `${listSome(names, 3)} ${hot.length > 1 ? 'each have' : 'alone has'} more work than one member's even share. ${outlook}`,
    remedies: [
      act('That matters only if one handler cannot keep up with it.'),
      { kind: 'handle-by-key', needsKeyOrder: true },
      SPREAD_THE_KEYS,
    ],
  };
};
