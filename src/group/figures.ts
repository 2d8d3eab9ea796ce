import type { IndexedGroup } from './indexed-group.ts';
import { isLocal } from './racks.ts';
import type { Owners } from './topics.ts';
import { NOBODY } from './topics.ts';
import { totalOf } from './traffic.ts';

export interface Figures {
  /** Partitions per member. */
  loads: Int32Array;
  min: number;
  max: number;
  idle: number;
  /** The sum of squared loads: the lower, the better the balance. */
  squares: number;
  /** Partitions taken from a member that is still there and still subscribes. */
  moved: number;
  assigned: number;
  /** Partitions with a replica in their owner's rack. Absent when racks are not known. */
  local: number | undefined;
  /** Absent when traffic is not known. */
  work: WorkFigures | undefined;
}

export interface WorkFigures {
  /** Each member's part of the work that has an owner. */
  shares: Float64Array;
  /** Each member's work for its capacity, over the even share. */
  strains: Float64Array;
  /** The highest of those. 1 is perfect. */
  peak: number;
}

export function measureWork({ capacities }: IndexedGroup, work: Float64Array, owners: Owners): WorkFigures {
  const amounts = new Float64Array(capacities.length);
  for (let at = 0; at < owners.length; at++) if (owners[at] !== NOBODY) amounts[owners[at]] += work[at];
  const [total, capacity] = [totalOf(amounts), totalOf(capacities)];
  const shares = amounts.map((amount) => amount / total || 0);
  const strains = shares.map((share, member) => (share * capacity) / capacities[member]);
  return { shares, strains, peak: strains.reduce((most, strain) => Math.max(most, strain), 0) };
}

export function measure(group: IndexedGroup, owners: Owners): Figures {
  const { claims, racks, memberRacks } = group;
  const loads = new Int32Array(group.members.length);
  let moved = 0;
  let local = 0;
  owners.forEach((owner, partition) => {
    if (claims.owners[partition] !== NOBODY && claims.owners[partition] !== owner) moved++;
    if (owner === NOBODY) return;
    loads[owner]++;
    if (racks && isLocal(racks, partition, memberRacks[owner])) local++;
  });
  const sorted = loads.toSorted();
  return {
    loads,
    min: sorted[0] ?? 0,
    max: sorted.at(-1) ?? 0,
    idle: sorted.lastIndexOf(0) + 1,
    squares: loads.reduce((sum, load) => sum + load * load, 0),
    moved,
    assigned: loads.reduce((sum, load) => sum + load, 0),
    local: racks && local,
    work: group.traffic && measureWork(group, group.traffic.work, owners),
  };
}
