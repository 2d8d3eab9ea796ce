import type { IndexedGroup } from '../group/indexed-group.ts';
import type { Owners } from '../group/topics.ts';
import { NOBODY } from '../group/topics.ts';

/** Told, in a sentence, where an assignor settled for less than it promises. */
export type Note = (text: string) => void;

/** A strategy, built in or made with `defineAssignor`. */
export interface Assignor {
  /** The protocol name that members agree on. */
  readonly name: string;
  /** Members keep reading during a rebalance, so a partition changes hands in two rounds. */
  readonly cooperative: boolean;
  /** The result depends on what members own, so they must tell their leader. */
  readonly usesClaims: boolean;
  /** A leader measures traffic for it, and rebalances when it would lower the peak by more than this fraction. */
  readonly tolerance?: number;
  /** Not for direct use: call `assign`. */
  solve(group: IndexedGroup, seed: number, note?: Note): Owners;
}

/** The assignment once the group is stable: for a cooperative strategy, after its follow-up round. */
export function settle(assignor: Assignor, group: IndexedGroup, seed: number, note?: Note): Owners {
  const owners = assignor.solve(group, seed, note);
  if (!assignor.cooperative || !owners.includes(NOBODY)) return owners;
  const holding = new Uint8Array(group.members.length).fill(1);
  const followUp = { ...group, claims: { ...group.claims, owners, holding, dropped: [] } };
  return assignor.solve(followUp, seed);
}
