import type { Evidence } from '../../advice/finding.ts';
import type { Cause } from '../../group/rebalance.ts';
import type { SignKind } from '../../profiles/logs/pattern.ts';
import type { Client } from '../../profiles/profile.ts';

/** One log line that bears on a rebalance. */
export interface Sign extends Evidence {
  kind: SignKind;
  /** Whose wording it is. Undefined for the broker's. */
  client: Client | undefined;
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
