import { growthOf, lagOf, MARKERS, type Track } from './window.ts';

/** A member's partitions together, since one that is behind works through them in turn. */
export interface Reader {
  member: string | undefined;
  tracks: Track[];
  lags: number[];
  /** Records a second that come in. */
  inRate: number;
  /** They came in both halves of the window, and not in one burst. */
  isSteady: boolean;
  /** The looks that showed a new commit. Only there is the lag the member's own, and not its commit's. */
  commitLooks: number[];
  /** Records a second from its first commit to its last. */
  outRate: number | undefined;
  /** The longest wait that ended in a commit. */
  longestGapMs: number;
  /** How long records have waited with no commit, since the last rebalance. */
  stillMs: number;
  /** Lag that is no more than the time between a commit and a look explains. */
  slack: number;
}

const SLACK_MS = 1000;
const SLACK_RECORDS = 10;

/** `settledFrom` is the first look after the last rebalance. */
function toReader(member: string | undefined, tracks: Track[], times: number[], settledFrom: number): Reader {
  const sumAt = (of: (track: Track, look: number) => number): number[] =>
    times.map((_, look) => tracks.reduce((sum, track) => sum + of(track, look), 0));
  const [ends, commits] = [sumAt((track, look) => track.ends[look]), sumAt((track, look) => track.commits[look])];
  const last = times.length - 1;
  const commitLooks = [...times.keys()].filter((look) => look > 0 && commits[look] > commits[look - 1]);
  const [firstCommit, lastCommit = 0] = [commitLooks[0], commitLooks.at(-1)];
  const waitsFrom = times.findLastIndex((_, look) => tracks.every((track) => lagOf(track, look) <= MARKERS)) + 1;
  const inRate = (1000 * growthOf(ends)) / growthOf(times);
  const firstHalf = (ends[last >> 1] - ends[0]) / growthOf(ends);
  return {
    member,
    tracks,
    lags: sumAt(lagOf),
    inRate,
    isSteady: firstHalf > 0.2 && firstHalf < 0.8,
    commitLooks,
    outRate:
      commitLooks.length > 1
        ? (1000 * (commits[lastCommit] - commits[firstCommit])) / (times[lastCommit] - times[firstCommit])
        : undefined,
    longestGapMs: commitLooks.reduce(
      (most, look, at) => Math.max(most, times[look] - times[commitLooks[at - 1] ?? 0]),
      0,
    ),
    stillMs: times[last] - times[Math.min(last, Math.max(lastCommit, waitsFrom, settledFrom))],
    slack: SLACK_RECORDS + MARKERS * tracks.length + (inRate * (growthOf(times) / last + SLACK_MS)) / 1000,
  };
}

export const nameOfReader = ({ member }: Reader): string => member ?? 'a consumer outside the group';
export const lagNow = ({ lags }: Reader): number => lags[lags.length - 1];

/** The lag right after its last commit was next to none. */
export const wasCaughtUp = ({ lags, commitLooks, slack }: Reader): boolean =>
  lags[commitLooks.at(-1) ?? -1] <= 2 * slack;

/** One for each owner. A partition that stands still while its owner keeps up with the rest is a reader of its own. */
export function readersOf(tracks: Track[], times: number[], settledFrom: number): Reader[] {
  const byOwner = new Map<string | undefined, Track[]>();
  for (const track of tracks) {
    if (!byOwner.has(track.owner)) byOwner.set(track.owner, []);
    byOwner.get(track.owner)?.push(track);
  }
  return [...byOwner].flatMap(([member, own]) => {
    const read = (some: Track[]): Reader => toReader(member, some, times, settledFrom);
    const isStill = (track: Track): boolean =>
      growthOf(track.commits) === 0 && lagOf(track, times.length >> 1) > MARKERS;
    const moving = own.some(isStill) && read(own.filter((track) => !isStill(track)));
    return moving && moving.commitLooks.length > 2 && wasCaughtUp(moving)
      ? [moving, read(own.filter(isStill))]
      : [read(own)];
  });
}

/** Undefined unless some reader committed twice. */
export const longestGapOf = (readers: Reader[]): number | undefined =>
  readers.some(({ commitLooks }) => commitLooks.length > 1)
    ? readers.reduce((most, { longestGapMs }) => Math.max(most, longestGapMs), 0)
    : undefined;
