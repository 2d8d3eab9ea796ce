import { cooperativeSticky, sticky } from '../../assignors/strategies.ts';
import { type Deal, modelledLeader, notIn } from './alike.ts';

/** Members keep their lowest numbers of all topics, up to a quota. The rest goes round those that are short. */
const deal: Deal = (group) => {
  const { partitions, held, numberOf } = group;
  const least = Math.floor(partitions.length / held.length);
  let extras = partitions.length % held.length;
  const result = held.map((list) => {
    const quota = least + (list.length > least && extras-- > 0 ? 1 : 0);
    return list.toSorted((left, right) => numberOf[left] - numberOf[right]).slice(0, quota);
  });

  const free = notIn(result, group);
  const atQuota = result.filter((list) => list.length === least);
  let next = 0;
  for (let short = result.filter((list) => list.length < least); short.length > 0; ) {
    for (const list of short) if (list.push(free[next++]) === least) atQuota.push(list);
    short = short.filter((list) => list.length < least);
  }
  for (const list of atQuota.slice(0, free.length - next)) list.push(free[next++]);
  return result;
};

export const javaSticky = modelledLeader(sticky, deal, true);
export const javaCooperativeSticky = modelledLeader(cooperativeSticky, deal, true);
