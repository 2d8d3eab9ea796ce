import type { Cause } from '../group/rebalance.ts';

export interface Credentials<Id> {
  memberId: Id;
  generation: number;
}

export interface Join<Id, Partition> {
  type: 'join';
  sentMs: number;
  memberId: Id | undefined;
  /** What the member may still be reading, which a leader must not give to another yet. */
  owned: Partition[];
  /** The last generation in which it had those. */
  generation: number;
  cause: Cause;
}

/** A leader assigns before it sends this. */
export interface Sync<Id> extends Credentials<Id> {
  type: 'sync';
  sentMs: number;
}

export interface Heartbeat<Id> extends Credentials<Id> {
  type: 'heartbeat';
  sentMs: number;
  /** An earlier one has long been unanswered, so the coordinator is to be looked up again. */
  isStalled: boolean;
}

export type Request<Id, Partition> = Join<Id, Partition> | Sync<Id> | Heartbeat<Id>;

/** `unreachable` is any failure that says nothing of the member's standing, and may pass. */
export type Failure = 'REBALANCE_IN_PROGRESS' | 'ILLEGAL_GENERATION' | 'UNKNOWN_MEMBER_ID' | 'unreachable';

export interface Rebalanced<Partition> {
  type: 'rebalanced';
  generation: number;
  cause: Cause;
  gained: Partition[];
  lost: Partition[];
  held: Partition[];
  durationMs: number;
}

export type Output<Id, Partition> =
  | Request<Id, Partition>
  /** No answer is awaited. */
  | { type: 'leave'; memberId: Id; cause: Cause }
  /** The member is out of the group, and its partitions are no longer its own. */
  | { type: 'dropped'; cause: Cause }
  | Rebalanced<Partition>;
