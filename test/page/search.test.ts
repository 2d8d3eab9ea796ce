import { expect, test } from 'vitest';
import { distinctLabels, matching, partitionIn } from '../../src/report/search.ts';
import { dice, seeds } from '../support/random-group.ts';

test.each([
  ['BILLING ', ['billing-1 eu', 'Billing-2 us']],
  ['us billing', ['Billing-2 us']],
  ['audit, billing-1', ['billing-1 eu', 'audit eu']],
  ['zebra', []],
])('a search for %j finds %j', (query, found) => {
  expect(matching(['billing-1 eu', 'Billing-2 us', 'audit eu'], query, String)).toEqual(found);
});

test.each([
  ['eu-1-12', { topic: 'eu-1', number: 12 }],
  [' Orders [3]', { topic: 'orders', number: 3 }],
  ['orders:0', { topic: 'orders', number: 0 }],
  ['pod-3', undefined],
])('%j names the partition %j', (query, partition) => {
  expect(partitionIn(query, ['orders', 'eu-1'])).toEqual(partition);
});

test('names that are cut stay within their width, and differ', () => {
  for (const seed of seeds(300)) {
    const { below, pick } = dice(seed);
    const names = [
      ...new Set(
        seeds(2 + below(30)).map(() =>
          seeds(1 + below(5))
            .map(() => pick(['consumer-billing-production', 'a', '1', '10']))
            .join('-'),
        ),
      ),
    ];
    const width = 12 + below(30);
    const labels = [...distinctLabels(names, width).values()];
    expect([new Set(labels).size, labels.filter(({ length }) => length > width)]).toEqual([names.length, []]);
  }
});
