import { expect, test } from 'vitest';
import { healthyWeek, missIn } from '../../harness/workloads/verdicts.ts';
import { IS_LONG } from '../support/long.ts';
import { seeds } from '../support/random-group.ts';

// `npm run bench -- weeks` measures the rates on other seeds. These ten kinds of group keep what was mended from coming back.
const SEEDS = seeds(IS_LONG ? 50 : 10).map((at) => at + 1);

test.each(SEEDS)('the healthy week %i has no error once its habit has been seen', async (seed) => {
  expect((await healthyWeek(seed)).falseErrors).toEqual([]);
});

test.each(SEEDS)('the incident in week %i is reported once, and stays open', async (seed) => {
  expect(await missIn(seed)).toBeUndefined();
});
