import { bucket } from '../../algorithms/buckets.ts';
import { NOBODY } from '../../group/topics.ts';
import type { Layout, MayMove } from './layout.ts';
import { passAlong, shed, swap } from './steps.ts';
import { Takers } from './takers.ts';

/** Brings every member within `bound`, or returns the first that it cannot. The peak never rises. */
export function lower(layout: Layout, bound: number, mayMove: MayMove): number {
  let takers: Takers | undefined;
  for (const member of layout.membersOver(bound)) {
    while (layout.roomOf(member, bound) < 0) {
      if (layout.budget <= 0) return member;
      if (!takers) layout.budget -= layout.loads.length;
      takers ??= new Takers(layout, bound);
      if (shed(layout, member, takers, mayMove, { bound, leastPart: 1 / 3 })) continue;
      if (passAlong(layout, member, bound, mayMove, -layout.roomOf(member, bound))) takers = undefined;
      else if (!shed(layout, member, takers, mayMove, { bound })) {
        takers = undefined;
        if (!swap(layout, member, bound, mayMove) && !passAlong(layout, member, bound, mayMove, 0)) return member;
      }
    }
  }
  return NOBODY;
}

/** Like `lower`, for items that have owners. If it fails, the layout may be worse than it was. */
export function relieve(layout: Layout, bound: number): boolean {
  const pinned = new Set<number>();
  for (;;) {
    const stuck = lower(layout, bound, (item) => !pinned.has(item));
    if (stuck === NOBODY) return true;
    if (layout.budget <= 0 || !force(layout, stuck, bound, pinned)) return false;
  }
}

/** Nobody has room for an item of this member's. One goes all the same, to where lighter ones can make way for it. */
function force(layout: Layout, member: number, bound: number, pinned: Set<number>): boolean {
  const { work, classes, classOf } = layout.job;
  const excess = -layout.roomOf(member, bound);
  const movable = layout.itemsOf(member).filter((item) => !pinned.has(item));
  const enough = movable.filter((item) => work[item] >= excess).reverse();
  for (const item of [...enough, ...movable.slice(enough.length)]) {
    let best = { taker: NOBODY, room: -Infinity };
    for (const taker of bucket(classes.subscribers, classOf[item])) {
      const room = layout.roomOf(taker, bound);
      if (taker === member || room <= best.room) continue;
      const lighter = layout.itemsOf(taker).filter((each) => work[each] < work[item] && !pinned.has(each));
      layout.budget -= 1 + layout.counts[taker];
      if (lighter.reduce((sum, each) => sum + work[each], room) >= work[item]) best = { taker, room };
    }
    if (layout.budget <= 0) return false;
    if (best.taker === NOBODY) continue;
    layout.give(item, best.taker);
    pinned.add(item);
    return true;
  }
  return false;
}

/** Takes back moves that the bound does not need, the lightest first, until only `allowed` are left. */
export function undoNeedless(layout: Layout, bound: number, mayMove: MayMove, allowed: number): void {
  const { owners, held, job } = layout;
  const moved: number[] = [];
  for (let item = owners.length - 1; item >= 0; item--)
    if (held[item] !== NOBODY && held[item] !== owners[item]) moved.push(item);
  let surplus = moved.length - allowed;
  for (let undone = true; undone; ) {
    undone = false;
    for (const item of moved) {
      if (surplus <= 0 || held[item] === owners[item] || !mayMove(item)) continue;
      if (layout.counts[owners[item]] === 1 || job.work[item] > layout.roomOf(held[item], bound)) continue;
      layout.give(item, held[item]);
      surplus--;
      undone = layout.budget > 0;
    }
    layout.budget -= moved.length;
  }
}
