import { bucket } from '../../algorithms/buckets.ts';
import { NOBODY } from '../../group/topics.ts';
import { isLocalTo, type RackNumbers, subscribes } from './job.ts';
import type { Layout } from './layout.ts';

/** Brings loose items into a rack of theirs by moves and swaps that leave the peak as it is. */
export function localise(layout: Layout): void {
  const { job, owners } = layout;
  const { peak } = layout;
  for (let improved = job.racks !== undefined; improved; ) {
    improved = false;
    for (let item = 0; item < owners.length && layout.budget > 0; item++) {
      if (layout.isLoose(item) && !isLocalTo(job, owners[item], item) && bringHome(layout, item, peak)) improved = true;
    }
    layout.budget -= owners.length;
  }
}

function bringHome(layout: Layout, item: number, peak: number): boolean {
  const { sets, setOf, members } = layout.job.racks as RackNumbers;
  const set = setOf[layout.job.partitions[item]];
  for (let at = sets.start[set]; at < sets.start[set + 1]; at++)
    if (handToOneOf(bucket(members, sets.items[at]), layout, item, peak)) return true;
  return false;
}

function handToOneOf(locals: Int32Array, layout: Layout, item: number, peak: number): boolean {
  const { job } = layout;
  const from = layout.owners[item];
  layout.budget -= 50 + 8 * locals.length;
  for (const taker of locals) {
    if (!subscribes(job, taker, item)) continue;
    const lacking = job.work[item] - layout.roomOf(taker, peak);
    const spare = job.work[item] + layout.roomOf(from, peak);
    const isFairTrade = (back: number): boolean =>
      job.work[back] >= lacking &&
      job.work[back] <= spare &&
      layout.isLoose(back) &&
      subscribes(job, from, back) &&
      (isLocalTo(job, from, back) || !isLocalTo(job, taker, back));
    // A plain move may not make the taker the busier of the two, or a hot partition would excuse any imbalance below it.
    const isPlainMove = layout.counts[from] > 1 && job.work[item] <= layout.roomOf(taker, layout.strainOf(from));
    const back = isPlainMove ? NOBODY : layout.itemsOf(taker).find(isFairTrade);
    layout.budget -= 4 * layout.counts[taker];
    if (back === undefined) continue;
    layout.give(item, taker);
    if (back !== NOBODY) layout.give(back, from);
    return true;
  }
  return false;
}
