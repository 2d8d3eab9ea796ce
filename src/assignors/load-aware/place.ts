import { bucketBy } from '../../algorithms/buckets.ts';
import { NOBODY } from '../../group/topics.ts';
import { MOST_ITEMS_FOR_EXACT, searchExactly } from './exact.ts';
import type { Job } from './job.ts';
import { Layout } from './layout.ts';
import { localise } from './locality.ts';
import { lower } from './relieve.ts';
import { Takers } from './takers.ts';

/** Peaks this close count as equal. No rate is known more exactly. */
export const NEAR = 1.003;

type Handicap = (member: number) => number;

/** Gives an owner to each item that has none, and moves no other. It stops searching at a peak of `goal`. */
export function place(job: Job, held: Int32Array, goal: number, handicapOf?: Handicap): Layout {
  const start = new Layout(job, held);
  const orphans: number[] = [];
  for (let item = 0; item < held.length; item++) if (held[item] === NOBODY) orphans.push(item);
  if (orphans.length === 0) return start;
  const enough = Math.max(goal, start.peak);
  const dealt = (order: ArrayLike<number>, byRack: boolean): Layout =>
    polish(deal(new Layout(job, held), order, byRack, handicapOf), enough);
  const attempts = [
    job.racks && (() => dealt(orphans, true)),
    () => dealt(orphans, false),
    job.classes.count > 1 && (() => dealt(fewestSubscribersFirst(job, orphans), false)),
  ].filter((attempt) => typeof attempt === 'function');
  let best = attempts[0]();
  for (const attempt of attempts.slice(1)) {
    const other = best.peak > enough && attempt();
    if (other && other.peak * NEAR < best.peak) best = other;
  }
  const placed = new Layout(job, held, best.owners);
  localise(placed);
  return placed;
}

/** Each to the subscriber with the most room, or to a local one that has room enough. */
function deal(layout: Layout, order: ArrayLike<number>, byRack: boolean, handicapOf?: Handicap): Layout {
  const { even, work } = layout.job;
  const takers = new Takers(layout, even, handicapOf);
  for (let at = 0; at < order.length; at++) {
    const item = order[at];
    const local = byRack ? takers.roomiestLocal(item) : NOBODY;
    if (local !== NOBODY && work[item] <= layout.roomOf(local, even)) takers.give(item, local);
    else {
      const any = takers.roomiest(item);
      const isAsGood = local !== NOBODY && layout.roomOf(local, even) >= layout.roomOf(any, even);
      takers.give(item, isAsGood ? local : any);
    }
  }
  return layout;
}

/** Otherwise the only members that can read a topic are full of others by the time that it comes up. */
function fewestSubscribersFirst({ classes, classOf, capacities }: Job, items: number[]): Int32Array {
  const { start } = classes.subscribers;
  const sizes = new Int32Array(items).map((item) => start[classOf[item] + 1] - start[classOf[item]]);
  return bucketBy(sizes, capacities.length + 1).items.map((at) => items[at]);
}

/** Halves the gap between the peak and the highest bound that could not be reached. */
function polish(layout: Layout, goal: number): Layout {
  const isLoose = (item: number): boolean => layout.isLoose(item);
  let unreached = goal / NEAR;
  for (let bound = goal; layout.peak > unreached * NEAR * (1 + 1e-6) && layout.budget > 0; ) {
    if (lower(layout, bound, isLoose) !== NOBODY) unreached = bound;
    bound = (unreached + layout.peak) / 2;
  }
  if (layout.peak > goal && layout.owners.length <= MOST_ITEMS_FOR_EXACT) searchExactly(layout, goal);
  return layout;
}
