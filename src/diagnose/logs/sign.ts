import type { Cause } from '../../group/cause.ts';
import type { Evidence } from '../finding.ts';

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

/** One log line that bears on a rebalance. */
export interface Sign extends Evidence {
  kind: SignKind;
  /** The text that marks such a line. In a log without dates, the same wording again means another rebalance. */
  wording: string;
  /** Undefined in a log without dates. */
  atMs: number | undefined;
  group: string | undefined;
  /** A member id, or a client id where the line has no more. */
  member: string | undefined;
  cause: Cause;
  generation: number | undefined;
  /** The topics of a `subscribed`. */
  detail: string | undefined;
}

/** A member id without the broker's random suffix: what stays the same through restarts. */
export function stableName(member: string): string {
  return member.replace(/-[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/, '');
}

export const evidenceOf = ({ file, line }: Evidence): Evidence => ({ file, line });
