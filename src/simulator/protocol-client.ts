import type { Cause } from '../group/rebalance.ts';
import type { MemberPlan } from '../scenario/plan.ts';
import type { Partition } from './partition.ts';
import type { Process } from './process.ts';
import type { MemberInternals } from './world.ts';

/** A client's side of a group protocol. */
export interface ProtocolClient {
  /** Rebalances happen inside `poll`. */
  onPoll(): void;
  /** Sends one now. Returns whether the member may go on reading. */
  heartbeat(): boolean;
  /** `later` during a rebalance, when the client itself holds a commit back. */
  checkCommit(): 'accepted' | 'refused' | 'later';
  onSubscriptionChanged(): void;
  /** On closing, or after outrunning the poll interval. */
  leave(cause: Cause): void;
}

/** What a membership needs of its member. */
export interface Host extends MemberInternals {
  readonly plan: MemberPlan;
  readonly process: Process;
  /** In the middle of a batch. */
  readonly busy: boolean;
  /** The partitions of the records that are being handled. */
  readonly inHand: readonly Partition[];
  /** When the record began that can outlast a timeout. Infinity without one. */
  readonly recordSinceMs: number;
  readonly held: readonly Partition[];
  /** With `inGroup` false, it waits for a rebalance. */
  hold(partitions: readonly Partition[], inGroup: boolean): void;
  commit(): void;
  /** In place of a commit, for a member that has left over a slow record. */
  keepFinished(): void;
  /** Counts the records that have been handled up to now. */
  catchUp(): void;
  /** Ends the batch after the record that is being handled. */
  interrupt(): void;
  /** Polls now, unless busy. */
  wake(): void;
}
