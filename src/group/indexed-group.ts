import { checkLimit, invalid } from '../text/error.ts';
import { compareNames, quoteName } from '../text/words.ts';
import type { Claims } from './claims.ts';
import { MAX_MEMBERS } from './limits.ts';
import type { Racks } from './racks.ts';
import type { Topics } from './topics.ts';
import type { Traffic } from './traffic.ts';

export interface Identity {
  id: string;
  instanceId?: string | null | undefined;
}

/** A group with its names turned into integers, in an order that does not depend on the input's. */
export interface IndexedGroup extends Topics {
  /** In Java's order: static members by instance id, then the rest by member id. */
  members: readonly Identity[];
  /** Lists of topic indexes. Members that subscribe alike mostly share one. */
  subscriptions: number[][];
  subscriptionOf: Int32Array;
  claims: Claims;
  memberRacks: (string | undefined)[];
  /** Absent unless both members and partitions have racks. */
  racks: Racks | undefined;
  capacities: Float64Array;
  /** Absent unless some partition is known to have work. */
  traffic: Traffic | undefined;
}

function compareMembers(left: Identity, right: Identity): number {
  if (left.instanceId && right.instanceId) return compareNames(left.instanceId, right.instanceId);
  if (left.instanceId || right.instanceId) return left.instanceId ? -1 : 1;
  // Equal ids are refused afterwards, so one comparison will do.
  return left.id < right.id ? -1 : 1;
}

export function sortMembers<M extends Identity>(members: readonly M[]): M[] {
  checkLimit(members.length, MAX_MEMBERS, 'members', ['members']);
  const sorted = members.toSorted(compareMembers);
  // Without static members, equal ids are neighbours.
  if (sorted[0]?.instanceId || sorted.some((member, at) => at > 0 && member.id === sorted[at - 1].id)) {
    refuseTwins(members, 'id');
    refuseTwins(members, 'instanceId');
  }
  return sorted;
}

function refuseTwins(members: readonly Identity[], key: keyof Identity): void {
  const seen = new Set<string>();
  members.forEach((member, position) => {
    const name = member[key];
    if (!name) return;
    if (seen.has(name)) {
      throw invalid(`two members have the ${key} ${quoteName(name)}. Give each its own.`, ['members', position, key]);
    }
    seen.add(name);
  });
}

export function indexOfNames(names: readonly string[]): Map<string, number> {
  const index = new Map<string, number>();
  for (let position = 0; position < names.length; position++) index.set(names[position], position);
  return index;
}
