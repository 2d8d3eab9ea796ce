import type { Departure } from './episode.ts';
import { type Sign, since, stableName } from './sign.ts';

const MOST_DEPARTURES = 20;
/** A member that stays out for longer was stopped, and not busy. */
const MOST_LIMITS_OUT = 20;

/** Only the thread that does the work writes these, so it is through. */
const showsReturn = ({ kind, cause }: Sign): boolean =>
  kind === 'commit-failed' ||
  kind === 'dropped' ||
  kind === 'joining' ||
  (kind === 'start' && cause === 'member-joined');

/** How long the work took for which members were thrown out: the limit, and the time until each was heard of again. */
export function slowestWorkMs(signs: Sign[], departures: Departure[], limitMs: number): number {
  const times = departures.slice(-MOST_DEPARTURES).map((departure) => {
    const [first] = departure.signs;
    const names = new Set(departure.signs.flatMap(({ member }) => (member ? stableName(member) : [])));
    const files = new Set(departure.signs.flatMap(({ writer, file }) => (writer ? file : [])));
    const own = signs.filter(({ member, file }) => (member ? names.has(stableName(member)) : files.has(file)));
    // A return in the middle of a rebalance is not logged, and a later one is from later work.
    const next = departures.find((each) => since(departure, each) > 0 && names.has(stableName(each.member ?? '')));
    const back = own.find(
      (sign) => showsReturn(sign) && since(departure, sign) > 0 && (!next || since(sign, next) > 0),
    );
    // A member that learns only afterwards that it is out began that work no sooner than its last join.
    const joined =
      first.kind === 'dropped' &&
      own.findLast((sign) => sign.kind === 'joined' && sign.file === first.file && since(sign, first) > 0);
    return joined ? since(joined, first) : limitMs + (back ? since(departure, back) : 0);
  });
  return Math.max(limitMs, ...times.filter((ms) => ms <= MOST_LIMITS_OUT * limitMs));
}

/** The shortest time from a member's first line to its timeout. No limit can be longer. */
export function soonestTimeoutMs(signs: Sign[], departures: Departure[]): number {
  const times = departures.slice(-MOST_DEPARTURES).map((departure) => {
    const isTimed = departure.atMs !== undefined && departure.cause.endsWith('-timeout');
    const came = signs.find(
      ({ kind, cause, member }) => kind === 'start' && cause === 'member-joined' && member === departure.member,
    );
    return isTimed && came && departure.member && since(came, departure) > 0 ? since(came, departure) : Infinity;
  });
  return Math.min(...times);
}
