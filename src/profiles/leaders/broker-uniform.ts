import { type Deal, modelledLeader, notIn } from './alike.ts';

/**
 * Members keep whole topics up to a quota, and then are filled one after another, topic by topic. The broker goes by
 * its random topic and member ids, for which the order of names stands here.
 */
const deal: Deal = (group) => {
  const { partitions, held } = group;
  const least = Math.floor(partitions.length / held.length);
  let extras = partitions.length % held.length;
  const quotas = held.map((list, seat) => {
    const takesExtra = extras > 0 && (list.length > least || extras >= held.length - seat);
    if (takesExtra) extras--;
    return least + (takesExtra ? 1 : 0);
  });
  const free = [...notIn(held, group), ...held.flatMap((list, seat) => list.slice(quotas[seat]))];
  let next = 0;
  return held.map((list, seat) => {
    const kept = list.slice(0, quotas[seat]);
    while (kept.length < quotas[seat]) kept.push(free[next++]);
    return kept;
  });
};

export const brokerUniform = modelledLeader({ name: 'uniform', cooperative: false, usesClaims: true }, deal, false);
