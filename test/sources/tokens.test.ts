import { expect, onTestFinished, test, vi } from 'vitest';
import { renewing } from '../../src/sources/live/security.ts';

test('a token that cannot be renewed serves until it expires', async () => {
  vi.useFakeTimers({ now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  const issue = vi.fn().mockResolvedValueOnce({ token: 'a', expiresAtMs: 100 }).mockRejectedValue(new Error('down'));
  const token = renewing(issue);
  const tokens = [];
  for (const nowMs of [0, 40, 60, 101]) {
    vi.setSystemTime(nowMs);
    tokens.push(await token().catch(({ message }) => message));
  }
  expect([tokens, issue.mock.calls.length]).toEqual([['a', 'a', 'a', 'down'], 3]);
});
