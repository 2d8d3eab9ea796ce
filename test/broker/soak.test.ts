import { expect, inject, test } from 'vitest';
import { soak } from '../../harness/soak/soak.ts';

const { node, python } = inject('tools');

test.runIf(node && python)(
  'a short soak on three brokers has every record handled, by one owner at a time',
  { timeout: 400_000 },
  async () => {
    const { violations, played, written } = await soak({ faults: 14, seed: 1, groups: 3, between: 2 });
    expect(violations).toEqual([]);
    expect(played).toMatchObject({ 'coordinator killed and restarted': 1, 'leaderless partition': 1 });
    expect(written).toBeGreaterThan(500);
  },
);
