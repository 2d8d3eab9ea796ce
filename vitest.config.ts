import { defineConfig } from 'vitest/config';

const timeouts = { testTimeout: 180_000, hookTimeout: 180_000 };

export default defineConfig({
  test: {
    globalSetup: 'test/support/set-up-tools.ts',
    projects: [
      { test: { name: 'quick', include: ['test/**/*.test.ts'], exclude: ['test/broker/**'], ...timeouts } },
      {
        test: {
          name: 'broker',
          include: ['test/broker/**/*.test.ts'],
          globalSetup: 'test/support/set-up-broker.ts',
          // Real sessions expire when the machine is starved, so these run last, one file at a time.
          sequence: { groupOrder: 1 },
          fileParallelism: false,
          maxConcurrency: 3,
          ...timeouts,
        },
      },
    ],
  },
});
