import type { IndexedGroup } from './indexed-group.ts';
import { isLocal } from './racks.ts';
import type { Owners } from './topics.ts';
import { NOBODY } from './topics.ts';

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
  };
}
