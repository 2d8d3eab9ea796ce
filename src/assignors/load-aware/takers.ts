import { bucket } from '../../algorithms/buckets.ts';
import { NOBODY } from '../../group/topics.ts';
import type { RackNumbers } from './job.ts';
import type { Layout } from './layout.ts';

/**
 * Some members, as a heap by how full they are. A member is in the heap of each class that it reads, and updating them
 * all would cost more than the deal. But members only fill up, so an entry is renewed when it comes to the top.
 */
class Queue {
  readonly #members: Int32Array | number[];
  readonly #keys: number[] = [];

  constructor(members: Int32Array | number[], fullness: Float64Array) {
    this.#members = members;
    for (let at = 0; at < members.length; at++) this.#keys.push(fullness[members[at]]);
    for (let at = (members.length >> 1) - 1; at >= 0; at--) this.#sink(at, this.#keys[at]);
  }

  emptiest(fullness: Float64Array): number {
    const members = this.#members;
    while (fullness[members[0]] > this.#keys[0]) this.#sink(0, fullness[members[0]]);
    return this.#keys[0] < Infinity ? members[0] : NOBODY;
  }

  #sink(from: number, key: number): void {
    const members = this.#members;
    const keys = this.#keys;
    const member = members[from];
    let at = from;
    for (let child = 2 * at + 1; child < keys.length; child = 2 * at + 1) {
      if (child + 1 < keys.length && keys[child + 1] < keys[child]) child++;
      if (keys[child] >= key) break;
      keys[at] = keys[child];
      members[at] = members[child];
      at = child;
    }
    keys[at] = key;
    members[at] = member;
  }
}

function emptiestOf(members: Int32Array, from: number, to: number, fullness: Float64Array): number {
  let best = NOBODY;
  let least = Infinity;
  for (let at = from; at < to; at++) {
    if (fullness[members[at]] >= least) continue;
    best = members[at];
    least = fullness[best];
  }
  return best;
}

/** Finds the subscriber with the most room below `level`. */
export class Takers {
  readonly #layout: Layout;
  /** Room with a minus. Infinity for a member that takes nothing. */
  readonly #fullness: Float64Array;
  readonly #ofClass: (Queue | undefined)[];
  readonly #byRack: ((Queue | undefined)[] | undefined)[];

  /** `handicapOf` is added to a member's load. */
  constructor(layout: Layout, level: number, handicapOf?: (member: number) => number) {
    this.#layout = layout;
    this.#fullness = new Float64Array(layout.loads.length);
    for (let member = 0; member < layout.loads.length; member++)
      this.#fullness[member] = (handicapOf?.(member) ?? 0) - layout.roomOf(member, level);
    this.#ofClass = new Array(layout.job.classes.count).fill(undefined);
    this.#byRack = new Array(layout.job.classes.count).fill(undefined);
  }

  /** NOBODY if all its subscribers are shut. */
  roomiest(item: number): number {
    const { classes, classOf } = this.#layout.job;
    const topicClass = classOf[item];
    const { start, items } = classes.subscribers;
    // Among many classes most of a heap has gone stale by its next use, and a plain look at each subscriber is cheaper.
    if (start[topicClass + 1] - start[topicClass] <= 2 * classes.count)
      return emptiestOf(items, start[topicClass], start[topicClass + 1], this.#fullness);
    this.#ofClass[topicClass] ??= new Queue(items.slice(start[topicClass], start[topicClass + 1]), this.#fullness);
    return this.#ofClass[topicClass].emptiest(this.#fullness);
  }

  /** Of those in a rack that has a replica. */
  roomiestLocal(item: number): number {
    const { racks, partitions, classOf } = this.#layout.job;
    if (!racks) return NOBODY;
    this.#byRack[classOf[item]] ??= this.#queuesByRack(classOf[item], racks);
    const queues = this.#byRack[classOf[item]] as (Queue | undefined)[];
    const fullness = this.#fullness;
    const set = racks.setOf[partitions[item]];
    let best = NOBODY;
    for (let at = racks.sets.start[set]; at < racks.sets.start[set + 1]; at++) {
      const member = queues[racks.sets.items[at]]?.emptiest(fullness) ?? NOBODY;
      if (member !== NOBODY && (best === NOBODY || fullness[member] < fullness[best])) best = member;
    }
    return best;
  }

  give(item: number, member: number): void {
    this.#layout.give(item, member);
    this.#fullness[member] += this.#layout.job.work[item];
  }

  shut(member: number): void {
    this.#fullness[member] = Infinity;
  }

  #queuesByRack(topicClass: number, { rackOf }: RackNumbers): (Queue | undefined)[] {
    const lists: number[][] = [];
    for (const member of bucket(this.#layout.job.classes.subscribers, topicClass)) {
      if (rackOf[member] < 0) continue;
      lists[rackOf[member]] ??= [];
      lists[rackOf[member]].push(member);
    }
    return lists.map((members) => new Queue(members, this.#fullness));
  }
}
