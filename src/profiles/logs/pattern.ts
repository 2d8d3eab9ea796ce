import type { Cause } from '../../group/rebalance.ts';

export type SignKind =
  /** The broker starts a rebalance. */
  | 'start'
  /** A new-protocol group's epoch rose, which a `start` has usually just explained. */
  | 'epoch'
  /** The broker ends one. */
  | 'end'
  /** The broker gives a reason, and its `start` follows. */
  | 'reason'
  /** A member causes a rebalance. */
  | 'caused'
  /** A member finds out that the group dropped it earlier. */
  | 'dropped'
  /** A member only hears of a rebalance. */
  | 'saw'
  /** A member is through one. */
  | 'joined'
  | 'commit-failed'
  | 'subscribed'
  | 'assigned-by-hand'
  | 'foreign-member'
  | 'instance-fenced';

export interface LogPattern {
  /** Plain text that the line must have. Lines without any pattern's are never looked at. */
  text: string;
  kind: SignKind;
  /** With the named groups `group`, `member`, `reason`, `generation` or `detail`. Every repeat is bounded. */
  shape?: RegExp;
  cause?: Cause;
}
