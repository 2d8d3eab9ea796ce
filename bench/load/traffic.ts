import { seededRandom } from '../../src/algorithms/seeded-random.ts';

export const PARTITIONS = 24;
export const MEMBERS = 4;
export const RECORD_MS = 20;
export const HALF_SECONDS = 200;
const HOT_SHARE = 0.2;

export const logNormal = (random: () => number): number =>
  Math.exp(Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random()));

/** Each partition's part of the traffic in each half: log-normal, but for one with a fifth, which then trades places. */
export function sharesFor(seed: number): number[][] {
  const random = seededRandom(seed);

  const others = Array.from({ length: PARTITIONS - 1 }, () => logNormal(random));
  const total = others.reduce((sum, each) => sum + each);
  const hot = Math.floor(random() * PARTITIONS);
  const next = (hot + 1 + Math.floor(random() * (PARTITIONS - 1))) % PARTITIONS;
  const first = others.map((each) => ((1 - HOT_SHARE) * each) / total).toSpliced(hot, 0, HOT_SHARE);
  return [first, first.with(hot, first[next]).with(next, HOT_SHARE)];
}

/** Records a second that no assignment can beat: all members fully used, or the busiest partition's member. */
export const idealRate = (shares: number[]): number => 1000 / RECORD_MS / Math.max(1 / MEMBERS, ...shares);
