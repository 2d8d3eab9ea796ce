import { describe, expect, test } from 'vitest';
import { PartitionTimeline } from '../../src/diagnose/timeline/partition-timeline.ts';
import { offsetsToDate, pastTraffic } from '../../src/sources/live/past-traffic.ts';
import { sustainedTraffic } from '../../src/tune/traffic.ts';
import { dice, seeds } from '../support/random-group.ts';

const [NOW, HOUR] = [Date.UTC(2026, 0, 9), 3_600_000];

/** A partition whose records have these timestamps, of which the last `fresh` came between two polls. */
async function polled(stamps, commit, fresh = 0, { start = 0, earlierCommit } = {}) {
  const partition = new PartitionTimeline({ topic: 't', partition: 0 }, 400, {
    wasAway: () => false,
    hadDeparture: () => false,
  });
  const [first, second] = [
    [NOW - 1000, stamps.length - fresh],
    [NOW, stamps.length],
  ];
  for (const point of [first, second]) partition.ends.add(...point);
  partition.start = start;
  partition.commits.start(NOW - HOUR, earlierCommit ?? commit);
  partition.commits.add(NOW, commit);
  let oldestLookupMs = 0;
  const lookUp = async ([asked], timeOf) => {
    oldestLookupMs = Math.max(oldestLookupMs, first[0] - timeOf(asked));
    const offset = stamps.findIndex((ms, at) => at >= start && ms >= timeOf(asked));
    return [{ offset, timestamp: stamps[offset] ?? -1 }];
  };
  const [points] = await pastTraffic([{ start, first, second, waiting: offsetsToDate(partition) }], HOUR, lookUp);
  partition.ends.addEarlier(points);
  return Object.assign(partition, { oldestLookupMs });
}

test('the age of the oldest waiting record is found to within a tenth, from seconds to days', async () => {
  for (const seed of seeds(200)) {
    const { below, pick } = dice(seed);
    const spanMs = pick([60_000, HOUR, 170 * HOUR]);
    const stamps = seeds(2000)
      .map(() => NOW - 2000 - Math.round(spanMs * (below(1e6) / 1e6) ** 3))
      .sort((a, b) => a - b);
    const commit = below(1990);
    const trueMs = NOW - stamps[commit + 1];
    expect(Math.abs((await polled(stamps, commit)).ageMs(NOW) - trueMs), `seed ${seed}`).toBeLessThan(
      1500 + trueMs / 10,
    );
  }
});

describe('a month of records, of which most are in remote segments', () => {
  const stamps = Array.from({ length: 7200 }, (_, at) => NOW - 2000 - (7199 - at) * (HOUR / 10));

  test.each([7200, 7197])('is not searched beyond the window for a group at offset %i', async (commit) => {
    const { oldestLookupMs, ends } = await polled(stamps, commit, 0, { start: 50 });
    expect([oldestLookupMs, ends.writtenAt(7190)]).toEqual([HOUR, stamps[7190]]);
  });

  test('is searched to about twice the age of an older waiting record', async () => {
    const partition = await polled(stamps, 7098, 0, { start: 50 });
    expect(partition.ageMs(NOW) / HOUR).toBeCloseTo(10, 0);
    expect(partition.oldestLookupMs).toBeLessThan(21 * HOUR);
  });

  test.each([
    ['a record has waited for half of the retention', 3500, undefined],
    ['retention has passed an earlier commit', 7200, 10],
  ])('is searched for its first record where %s', async (_, commit, earlierCommit) => {
    expect((await polled(stamps, commit, 0, { start: 50, earlierCommit })).ends.writtenAt(50)).toBe(stamps[50]);
  });
});

test.each([
  ['days in the past', -72 * HOUR],
  ['in the future', HOUR],
])('timestamps that lie %s give way to the measured rate', async (_, shiftMs) => {
  const stamps = seeds(1000).map((at) => NOW + shiftMs - 100 * (1000 - at));
  // The first of the 300 offsets can be a transaction's marker.
  expect((await polled(stamps, 700, 10)).ageMs(NOW)).toBe(29_900);
});

test('tune takes one short burst for what it is, and steady traffic at its mean', async () => {
  const rateOf = async (stamps) => sustainedTraffic([await polled(stamps, 0)], NOW - HOUR, NOW).produce.t[0];
  const steady = seeds(3600).map((at) => NOW - 1500 - 1000 * (3600 - at));
  expect(await rateOf(steady)).toBeCloseTo(1, 1);
  // 6,000 records in the last 10 s take 20 a second to work off in five minutes, and not 600.
  const burst = seeds(6000).map((at) => NOW - 11_500 + at / 0.6);
  expect(await rateOf([...steady, ...burst].sort((a, b) => a - b))).toSatisfy((rate) => rate > 18 && rate < 22);
});
