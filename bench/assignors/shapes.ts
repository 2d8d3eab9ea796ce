import { seededRandom } from '../../src/algorithms/seeded-random.ts';
import { assign, type Group, type Member } from '../../src/index.ts';
import { logNormal } from '../load/traffic.ts';

type Size = [topics: number, partitions: number, members: number];

export interface Shape {
  name: string;
  size: Size;
  /** About a tenth of the input, for measuring growth. */
  tenth: Size;
  /** The topics of member `at`. Left out: all alike. */
  reads?: (at: number, topics: string[], random: () => number) => string[];
  /** How many. Members take them in turn, and each partition has three replicas. */
  racks?: number;
}

const share =
  (odds: number): Shape['reads'] =>
  (_, topics, random) =>
    topics.filter(() => random() < odds);

export const SHAPES: Shape[] = [
  { name: 'small', size: [10, 30, 20], tenth: [1, 30, 20] },
  { name: 'medium', size: [100, 100, 200], tenth: [10, 100, 200] },
  { name: 'large', size: [500, 2000, 2000], tenth: [50, 2000, 2000] },
  { name: 'medium mixed', size: [100, 100, 200], tenth: [10, 100, 200], reads: share(0.2) },
  { name: 'large mixed', size: [500, 200, 1000], tenth: [50, 200, 1000], reads: share(0.1) },
  {
    name: 'one odd',
    size: [500, 2000, 2000],
    tenth: [50, 2000, 2000],
    reads: (at, all) => (at ? all : all.slice(0, 1)),
  },
  { name: 'nested', size: [200, 50, 200], tenth: [63, 16, 63], reads: (at, all) => all.slice(0, at + 1) },
  { name: 'chain', size: [5001, 4, 5000], tenth: [501, 4, 500], reads: (at, all) => all.slice(at, at + 2) },
  // Topic 0 is the shared one, and the first member's own.
  {
    name: 'own topic',
    size: [20_000, 5, 20_000],
    tenth: [2000, 5, 2000],
    reads: (at, all) => [...new Set([all[0], all[at]])],
  },
  { name: 'racks', size: [100, 1000, 300], tenth: [10, 1000, 300], racks: 6 },
  { name: '100 racks', size: [10, 2000, 2000], tenth: [1, 2000, 2000], racks: 100 },
  { name: 'rack each', size: [10, 2000, 2000], tenth: [1, 2000, 2000], racks: 2000 },
  // About as large as the exact search gets within its budget.
  { name: '15 racks', size: [10, 2000, 2000], tenth: [1, 2000, 2000], racks: 15 },
];

export const STATES = ['fresh', 'one left', 'tenth joined'] as const;
export type State = (typeof STATES)[number];

/** A newcomer copies a random member's subscription, except that the odd one stays alone and random ones are new. */
export function buildGroup(
  shape: Shape,
  state: State,
  [topicCount, partitions, memberCount] = shape.size,
  isSkewed = false,
): Group {
  const [random, rates] = [seededRandom(1), seededRandom(2)];
  const below = (limit: number): number => Math.floor(random() * limit);
  const names = Array.from({ length: topicCount }, (_, at) => `topic-${String(at).padStart(5, '0')}`);
  const racks = Array.from({ length: shape.racks ?? 0 }, (_, at) => `rack-${at}`);
  const member = (at: number, like = at): Member => ({
    id: `consumer-${Array.from({ length: 32 }, () => below(16).toString(16)).join('')}`,
    topics: shape.reads?.(like, names, random) ?? names,
    ...(shape.racks && { rack: racks[at % racks.length] }),
  });
  const replicas = (): string[] => {
    const left = [...racks];
    return [0, 1, 2].flatMap(() => left.splice(below(left.length), 1));
  };
  const fresh: Group = {
    topics: Object.fromEntries(names.map((name) => [name, partitions])),
    members: Array.from({ length: memberCount }, (_, at) => member(at)),
    ...(shape.racks && {
      racks: Object.fromEntries(names.map((name) => [name, Array.from({ length: partitions }, replicas)])),
    }),
  };
  if (isSkewed)
    fresh.produce = Object.fromEntries(
      names.map((name) => [name, Array.from({ length: partitions }, () => logNormal(rates))]),
    );
  if (state === 'fresh') return fresh;

  const before = assign(fresh, isSkewed ? 'load-aware' : 'sticky');
  const members = fresh.members.map((each) => ({
    ...each,
    owned: Object.fromEntries(before.partitionsOf(each.id)),
    generation: 1,
  }));
  if (state === 'one left') return { ...fresh, members: members.toSpliced(memberCount >> 1, 1) };
  const joiners = Array.from({ length: Math.round(memberCount / 10) }, (_, at) =>
    member(memberCount + at, 1 + below(memberCount - 1)),
  );
  return { ...fresh, members: [...members, ...joiners] };
}
