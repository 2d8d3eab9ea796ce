import { bucket } from '../../algorithms/buckets.ts';
import { type Layout, ROUNDING } from './layout.ts';

export const MOST_ITEMS_FOR_EXACT = 32;
const MOST_LOOKS = 200_000;

/** Branch and bound over the loose items. A few heavy partitions leave a local search too little to work with. */
export function searchExactly(layout: Layout, goal: number): void {
  const { work, classes, classOf, capacities } = layout.job;
  const items = [...layout.owners.keys()].filter((item) => layout.isLoose(item));
  const loads = layout.loads.slice();
  for (const item of items) loads[layout.owners[item]] -= work[item];
  const takers = items.map((item) => bucket(classes.subscribers, classOf[item]));
  const chosen = items.map((item) => layout.owners[item]);
  let best = { peak: layout.peak, owners: [...chosen] };
  let looks = MOST_LOOKS;
  const descend = (depth: number, peak: number): void => {
    if (depth === items.length) {
      best = { peak, owners: [...chosen] };
      return;
    }
    const weight = work[items[depth]];
    looks -= takers[depth].length;
    for (const taker of takers[depth]) {
      const before = loads[taker];
      const reached = Math.max(peak, (before + weight) / capacities[taker]);
      if (looks <= 0 || best.peak <= goal) return;
      if (reached * ROUNDING >= best.peak) continue;
      loads[taker] += weight;
      chosen[depth] = taker;
      descend(depth + 1, reached);
      loads[taker] = before;
    }
  };
  descend(
    0,
    loads.reduce((most, load, member) => Math.max(most, load / capacities[member]), 0),
  );
  for (const [at, item] of items.entries()) layout.give(item, best.owners[at]);
}
