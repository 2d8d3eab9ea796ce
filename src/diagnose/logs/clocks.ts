import { groupBy } from '../../algorithms/group-by.ts';
import { type LogEvent, since } from './log-event.ts';
import { isDeparture } from './logged-rebalance.ts';

const ZONE_STEP_MS = 15 * 60_000;
/** Every difference between two zones, the smallest first. */
const SHIFTS = Array.from({ length: 2 * 26 * 4 + 1 }, (_, at) => (at % 2 ? at + 1 : -at) * (ZONE_STEP_MS / 2));
/** Two logs record one event within this time, once their zones are allowed for. */
const SAME_EVENT_MS = 60_000;
/** A member logs what it does within these seconds of the broker's line. */
const NEAR_SECONDS = [-2, -1, 0, 1, 2];
const MOST_COMPARED = 50;

/** Events that happen once in a group's life, each with its time in one log. */
function landmarksIn(events: LogEvent[], memberIds: Set<string | undefined>): Map<string, number> {
  const landmarks = new Map<string, number>();
  let nextGeneration: number | undefined;
  for (const { kind, cause, member, detail, generation, atMs } of events) {
    const mark = (landmark: string): unknown =>
      atMs === undefined || landmarks.has(landmark) || landmarks.set(landmark, atMs);
    if (kind === 'start') nextGeneration = generation === undefined ? undefined : generation + 1;
    if (kind === 'end' && nextGeneration !== undefined) mark(`generation ${nextGeneration}`);
    if (kind === 'joined' && generation !== undefined) mark(`generation ${generation}`);
    if (member && memberIds.has(member) && (isDeparture(cause) || kind === 'dropped')) mark(`went ${member}`);
    // Under the new protocol a member logs no generation, but names its id as it joins.
    const newcomer = kind === 'joining' ? detail : kind === 'start' && cause === 'member-joined' && member;
    if (newcomer && memberIds.has(newcomer)) mark(`came ${newcomer}`);
  }
  return landmarks;
}

/** The shift under which most of the items fit, if at least `least` do. */
function bestShift<Item>(
  items: Item[],
  fits: (item: Item, shift: number) => boolean,
  least: number,
): number | undefined {
  const scores = SHIFTS.map((shift) => items.filter((item) => fits(item, shift)).length);
  const most = Math.max(...scores);
  return most >= least ? SHIFTS[scores.indexOf(most)] : undefined;
}

const secondOf = ({ atMs = 0 }: LogEvent): number => Math.round(atMs / 1000);

/** For a log that names no landmark: its joins should fall on seconds at which the broker wrote. */
function shiftByRhythm(
  own: LogEvent[],
  brokerSeconds: Set<number>,
  memberIds: Set<string | undefined>,
): number | undefined {
  const fits = (event: LogEvent, shift: number): boolean =>
    NEAR_SECONDS.some((each) => brokerSeconds.has(secondOf(event) + shift / 1000 + each));
  const joins = own.filter(({ kind, atMs }) => atMs && ['joining', 'joined', 'subscribed'].includes(kind));
  if (joins.some((join) => fits(join, 0))) return 0;
  const apart = joins.filter((join, at) => at === 0 || since(joins[at - 1], join) > 1000).slice(0, MOST_COMPARED);
  // One can fit by chance, so the broker must then know its member.
  const isKnown = joins.some(({ member }) => member && memberIds.has(member));
  return bestShift(apart, fits, Math.max(isKnown ? 1 : 2, apart.length / 2));
}

/**
 * Most logs state no zone, and a member's often is not the broker's. This gives what to add to the times of each file, for
 * all to follow the broker's clock, or without one the first file's. The events are of one group, in order of time.
 */
export function zoneShifts(events: LogEvent[]): Map<string, number> {
  const ofBroker = events.filter(({ isOfBroker }) => isOfBroker);
  // A key keeps the place of its first entry, so the broker's files come first.
  const perFile = new Map([ofBroker, events].flatMap((some) => [...groupBy(some, ({ file }) => file)]));
  const [brokerSeconds, memberIds] = [new Set(ofBroker.map(secondOf)), new Set(ofBroker.map(({ member }) => member))];
  const known = new Map<string, number>();
  const shifts = new Map<string, number>();
  for (const [file, own] of perFile.size > 1 ? perFile : []) {
    const landmarks = [...landmarksIn(own, memberIds)];
    const gaps = landmarks.flatMap(([landmark, atMs]) => {
      const knownMs = known.get(landmark);
      return knownMs === undefined ? [] : knownMs - atMs;
    });
    const shift =
      bestShift(gaps.slice(0, MOST_COMPARED), (gap, each) => Math.abs(gap - each) <= SAME_EVENT_MS, 1) ??
      shiftByRhythm(own, brokerSeconds, memberIds) ??
      0;
    if (shift) shifts.set(file, shift);
    for (const [landmark, atMs] of landmarks) if (!known.has(landmark)) known.set(landmark, atMs + shift);
  }
  return shifts;
}
