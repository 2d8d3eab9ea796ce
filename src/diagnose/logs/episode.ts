import type { Cause } from '../../group/rebalance.ts';
import type { Sign, Timed } from './sign.ts';

/** One member's going. Several can fall into one rebalance. */
export interface Departure extends Timed {
  member: string | undefined;
  cause: Cause;
  /** The broker removed it for not keeping up with a rebalance. */
  late: boolean;
  signs: Sign[];
}

/** One rebalance, with the lines that tell of it. */
export interface Episode extends Timed {
  endMs: number | undefined;
  cause: Cause;
  member: string | undefined;
  generation: number | undefined;
  signs: Sign[];
  departures: Departure[];
}

/** Lines of one rebalance lie this close, allowing for a heartbeat interval and for clocks that differ a little. */
export const NEAR_MS = 10_000;
/** How long a rebalance can wait for a slow member by default, and a little more. */
export const LONGEST_MS = 330_000;

export const isDeparture = (cause: Cause): boolean =>
  cause === 'member-left' || cause === 'session-timeout' || cause === 'poll-timeout';

export function beginEpisode(sign: Sign, cause: Cause, member: string | undefined): Episode {
  return {
    atMs: sign.atMs,
    endMs: undefined,
    cause,
    member,
    generation: sign.generation,
    signs: [sign],
    departures: [],
  };
}

export function departureOf(sign: Sign): Departure {
  const late = sign.kind === 'removed' || /pending sync|failed to transition/.test(sign.detail ?? '');
  return { atMs: sign.atMs, member: sign.member, cause: sign.cause, late, signs: [sign] };
}

/** The line that shows the cause. */
export const tellingSign = ({ signs, cause }: Episode | Departure): Sign =>
  signs.find((sign) => sign.cause === cause) ?? signs[0];
