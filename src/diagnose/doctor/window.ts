import type { Snapshot } from '../../group/snapshot.ts';
import type { Observation } from '../watch.ts';

type Offsets = ReadonlyMap<string, ReadonlyMap<number, number>>;

export interface Look {
  atMs: number;
  seen: Observation;
  commits: Offsets;
  ends: Offsets;
}

/** A live group, followed for a while. */
export interface GroupWindow {
  id: string;
  /** As asked for. The looks may cover less. */
  sampleMs: number;
  looks: Look[];
  /** With the owners of its last settled look, and the traffic of the whole window. */
  snapshot: Snapshot | undefined;
  /** Why the last look failed. */
  fault: string | undefined;
}

/** One partition, with an entry for each look. */
export interface Track {
  topic: string;
  partition: number;
  owner: string | undefined;
  ends: number[];
  /** Without a commit, where the partition ended at first. */
  commits: number[];
  hasCommit: boolean;
}

/**
 * A look that missed a partition has the offsets of the one before. One that was missing when its topic was first seen is left out.
 * That need not be at the first look: during a rebalance, a group without commits does not show its topics.
 */
export function tracksOf(looks: Look[], { group }: Snapshot): Track[] {
  const owners = new Map(
    group.members.flatMap(({ id, owned = {} }) =>
      Object.entries(owned).flatMap(([topic, list]) => list.map((at) => [`${topic} ${at}`, id] as const)),
    ),
  );
  return Object.entries(group.topics).flatMap(([topic, length]) =>
    Array.from({ length }, (_, partition): Track[] => {
      const [ends, commits] = (['ends', 'commits'] as const).map((key) =>
        looks.map((look) => look[key].get(topic)?.get(partition)),
      );
      const firstEnd = ends[looks.findIndex((look) => look.ends.has(topic))];
      if (firstEnd === undefined) return [];
      const firstCommit = commits.find((each) => each !== undefined);
      const filled = (values: (number | undefined)[], first: number): number[] =>
        values.reduce<number[]>((all, value) => {
          all.push(value ?? all.at(-1) ?? first);
          return all;
        }, []);
      return [
        {
          topic,
          partition,
          owner: owners.get(`${topic} ${partition}`),
          ends: filled(ends, firstEnd),
          commits: filled(commits, Math.min(firstEnd, firstCommit ?? Infinity)),
          hasCommit: firstCommit !== undefined,
        },
      ];
    }).flat(),
  );
}

/** A transaction's marker takes an offset that some clients never commit past. */
export const MARKERS = 2;

export const lagOf = ({ ends, commits }: Track, look: number): number => Math.max(0, ends[look] - commits[look]);
export const nameOfTrack = ({ topic, partition }: Pick<Track, 'topic' | 'partition'>): string =>
  `${topic}-${partition}`;
export const growthOf = (values: number[]): number => values[values.length - 1] - values[0];

/** How long ago the oldest waiting record came: seen, or worked out from the rate. Null where nothing tells. */
export function lagMsOf(track: Track, times: number[]): number | null {
  const last = times.length - 1;
  if (!track.hasCommit && track.ends[0] > MARKERS) return null;
  if (lagOf(track, last) <= MARKERS) return 0;
  const cameAt = track.ends.findIndex((end) => end > track.commits[last]);
  if (cameAt > 0) return times[last] - times[cameAt];
  return growthOf(track.ends) > 0 ? Math.round((lagOf(track, last) * growthOf(times)) / growthOf(track.ends)) : null;
}
