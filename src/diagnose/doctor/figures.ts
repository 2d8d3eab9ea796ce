import type { Snapshot } from '../../group/snapshot.ts';
import type { WatchedRebalance } from '../watch.ts';
import type { Churn } from './churn.ts';
import type { Reader } from './readers.ts';
import { growthOf, lagMsOf, lagOf, type Track } from './window.ts';

/** Rates are records a second. `lagMs` is the age of the oldest waiting record, and null where that cannot be told. */
export interface Flow {
  in: number;
  out: number;
  lag: number;
  lagMs: number | null;
}

/** A window as plain data. */
export interface WindowFigures extends Flow {
  at: string;
  durationMs: number;
  members: (Flow & { id: string; partitions: number })[];
  partitions: (Flow & { topic: string; partition: number; owner: string | null })[];
  /** An entry for each look. `produced` and `committed` count from the first. */
  series: { atMs: number[]; lag: number[]; produced: number[]; committed: number[] };
  rebalances: Pick<WatchedRebalance, 'at' | 'cause' | 'member' | 'durationMs'>[];
}

export function figuresOf(
  times: number[],
  tracks: Track[],
  readers: Reader[],
  { rebalances }: Churn,
  { group }: Snapshot,
): WindowFigures {
  const sum = (some: Track[], of: (track: Track) => number): number =>
    some.reduce((total, track) => total + of(track), 0);
  // Commits come in steps, so a member's own rate, from commit to commit, is shared out over its partitions.
  const outRates = new Map(
    readers.flatMap(({ tracks: own, outRate }) => {
      const committed = sum(own, ({ commits }) => growthOf(commits));
      return own.flatMap((track) =>
        outRate ? [[track, (outRate * growthOf(track.commits)) / committed] as const] : [],
      );
    }),
  );
  const rate = (values: number[]): number => (1000 * growthOf(values)) / growthOf(times);
  const flowOf = (some: Track[]): Flow => {
    const ages = some.map((track) => lagMsOf(track, times));
    const oldest = ages.reduce((most: number, age) => Math.max(most, age ?? 0), 0);
    return {
      in: Number(sum(some, ({ ends }) => rate(ends)).toPrecision(4)),
      out: Number(sum(some, (track) => outRates.get(track) ?? rate(track.commits)).toPrecision(4)),
      lag: sum(some, (track) => lagOf(track, times.length - 1)),
      lagMs: oldest === 0 && ages.includes(null) ? null : oldest,
    };
  };
  const owned = new Map<string | undefined, Track[]>(group.members.map(({ id }) => [id, []]));
  for (const track of tracks) owned.get(track.owner)?.push(track);
  const overTime = (of: (track: Track, look: number) => number): number[] =>
    times.map((_, look) => sum(tracks, (track) => of(track, look)));
  return {
    at: new Date(times[0]).toISOString(),
    durationMs: growthOf(times),
    ...flowOf(tracks),
    members: [...owned].map(([id, own]) => ({ id: String(id), partitions: own.length, ...flowOf(own) })),
    partitions: tracks.map((track) => ({
      topic: track.topic,
      partition: track.partition,
      owner: track.owner ?? null,
      ...flowOf([track]),
    })),
    series: {
      atMs: times.map((ms) => ms - times[0]),
      lag: overTime(lagOf),
      produced: overTime(({ ends }, look) => ends[look] - ends[0]),
      committed: overTime(({ commits }, look) => commits[look] - commits[0]),
    },
    rebalances: rebalances.map(({ at, cause, member, durationMs }) => ({ at, cause, member, durationMs })),
  };
}
