import type { IndexedGroup } from '../group/indexed-group.ts';
import type { Owners } from '../group/topics.ts';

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
  /** Not for direct use: call `assign`. */
  solve(group: IndexedGroup, seed: number, note?: Note): Owners;
}
