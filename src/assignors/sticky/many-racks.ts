import { bucket } from '../../algorithms/buckets.ts';
import type { Classes } from '../../group/classes.ts';
import type { IndexedGroup } from '../../group/indexed-group.ts';
import { isLocal, type Racks } from '../../group/racks.ts';
import type { Owners } from '../../group/topics.ts';
import { NOBODY } from '../../group/topics.ts';

/** Pairs of a member and a set of replica racks that the exact search may add. A count, so that results repeat. */
const PAIR_BUDGET = 1_000_000;
/** Three racks make no more sets than this, and are solved exactly at any size. */
const FEW_SETS = 8;

export const TOO_MANY_RACKS =
  'This group has too many combinations of racks to find the best locality quickly. Balance and moves are the best ' +
  'possible, and the partitions that move go to a local member where one has room.';

export function racksFitBudget(group: IndexedGroup, racks: Racks, classes: Classes): boolean {
  if (racks.sets.length <= FEW_SETS) return true;
  const seenIn = new Int32Array(racks.sets.length).fill(-1);
  let pairs = -classes.subscribers.items.length;
  for (let index = 0; index < classes.count; index++) {
    const subscribers = bucket(classes.subscribers, index).length;
    for (const topic of bucket(classes.topics, index)) {
      for (let partition = group.topicStart[topic]; partition < group.topicStart[topic + 1]; partition++) {
        if (seenIn[racks.setOf[partition]] !== index) pairs += subscribers;
        seenIn[racks.setOf[partition]] = index;
      }
      if (pairs > PAIR_BUDGET) return false;
    }
  }
  return true;
}

/**
 * Keeps how many of each class every member gains or loses in `balanced`, and chooses anew which ones, for locality.
 * Nothing moves for its rack alone, so a cooperative follow-up round revokes nothing.
 */
export function preferLocal(group: IndexedGroup, racks: Racks, classes: Classes, balanced: Owners): Owners {
  const owners = group.claims.owners.slice();
  // Per member: how many more it is due, or, below zero, must give up. Each class ends with all zeros.
  const due = new Int32Array(group.members.length);
  for (let index = 0; index < classes.count; index++) {
    const partitions: number[] = [];
    for (const topic of bucket(classes.topics, index)) {
      for (let partition = group.topicStart[topic]; partition < group.topicStart[topic + 1]; partition++) {
        partitions.push(partition);
        due[balanced[partition]]++;
        if (owners[partition] !== NOBODY) due[owners[partition]]--;
      }
    }
    const takers = new Takers(bucket(classes.subscribers, index), group.memberRacks, due);
    const orphans = partitions.filter((partition) => owners[partition] === NOBODY);
    const spare = scattered(partitions.filter((partition) => due[owners[partition]] < 0));
    const isAtHome = (partition: number): boolean => isLocal(racks, partition, group.memberRacks[owners[partition]]);
    const movable = [...orphans, ...spare.filter((partition) => !isAtHome(partition)), ...spare.filter(isAtHome)];

    const handOver = (partition: number, choose: () => number): boolean => {
      const owner = owners[partition];
      if (owner !== NOBODY && due[owner] === 0) return true;
      const taker = choose();
      if (taker === NOBODY) return false;
      if (owner !== NOBODY) due[owner]++;
      owners[partition] = taker;
      return true;
    };
    const left = movable.filter((each) => !handOver(each, () => takers.nextIn(racks.sets[racks.setOf[each]])));
    for (const partition of left) handOver(partition, () => takers.next());
  }
  return owners;
}

/** In steps of the golden ratio, so that what members give up comes from all topics alike. */
function scattered(partitions: number[]): number[] {
  const divisor = (left: number, right: number): number => (right === 0 ? left : divisor(right, left % right));
  let step = Math.floor(0.618 * partitions.length) + 1;
  while (partitions.length > 0 && divisor(step, partitions.length) > 1) step++;
  return partitions.map((_, at) => partitions[(at * step) % partitions.length]);
}

/** Members that take turns until each has what it is due. */
interface Circle {
  members: number[];
  turn: number;
  room: number;
}

class Takers {
  readonly #due: Int32Array;
  readonly #all: Circle = { members: [], turn: 0, room: 0 };
  readonly #perRack = new Map<string | undefined, Circle>();

  constructor(members: Int32Array, rackOf: (string | undefined)[], due: Int32Array) {
    this.#due = due;
    for (const member of members.filter((each) => due[each] > 0)) {
      const circle = this.#perRack.get(rackOf[member]) ?? { members: [], turn: 0, room: 0 };
      this.#perRack.set(rackOf[member], circle);
      circle.room += due[member];
      circle.members.push(member);
      this.#all.members.push(member);
    }
  }

  /** From the rack with the most room, which leaves the most choice to the partitions still to come. */
  nextIn(racks: Iterable<string>): number {
    let roomiest: Circle | undefined;
    for (const rack of racks) {
      const circle = this.#perRack.get(rack);
      if (circle && circle.room > (roomiest?.room ?? 0)) roomiest = circle;
    }
    return roomiest ? this.#takeTurn(roomiest) : NOBODY;
  }

  next(): number {
    return this.#takeTurn(this.#all);
  }

  #takeTurn(circle: Circle): number {
    const { members } = circle;
    for (;;) {
      if (circle.turn >= members.length) circle.turn = 0;
      const member = members[circle.turn];
      if (this.#due[member] > 0) {
        this.#due[member]--;
        circle.room--;
        circle.turn++;
        return member;
      }
      members[circle.turn] = members[members.length - 1];
      members.pop();
    }
  }
}
