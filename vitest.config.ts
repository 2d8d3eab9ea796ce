import { defineConfig } from 'vitest/config';
import { IS_LONG } from './test/support/long.ts';

const timeouts = { testTimeout: 180_000, hookTimeout: 180_000 };

const inBroker = (...names: string[]): string[] => names.map((name) => `test/broker/${name}.test.ts`);
const ONLY_LONG = {
  quick: [
    'advice/cures',
    'cli/secrets',
    'deploy/queries',
    'diagnose/autoscaling',
    'diagnose/simulated-weeks',
    'diagnose/workloads',
    'page/command',
    'page/editing',
    'page/firefox',
    'page/monitor',
  ].map((name) => `test/${name}.test.ts`),
  broker: inBroker(
    'broker-away',
    'causes',
    'clusters',
    'cures',
    'history',
    'live',
    'long-runs',
    'monitor',
    'platformatic',
  ),
};
/** These do a part of their work in `npm test`. */
const ALSO_LONG = {
  quick: [
    'test/diagnose/simulated-{health,incidents}.test.ts',
    'test/simulator/invariants.test.ts',
    'test/advice/remedies.test.ts',
  ],
  broker: inBroker('plugins'),
};

export default defineConfig({
  test: {
    globalSetup: 'test/support/set-up-tools.ts',
    projects: [
      {
        test: {
          name: 'quick',
          include: IS_LONG ? [...ONLY_LONG.quick, ...ALSO_LONG.quick] : ['test/**/*.test.ts'],
          exclude: ['test/broker/**', ...(IS_LONG ? [] : ONLY_LONG.quick)],
          maxWorkers: '100%',
          // Seeded runs make much short-lived garbage, which a larger young generation collects less often.
          execArgv: ['--min-semi-space-size=64', '--max-semi-space-size=64'],
          ...timeouts,
        },
      },
      {
        test: {
          name: 'broker',
          include: IS_LONG ? [...ONLY_LONG.broker, ...ALSO_LONG.broker] : inBroker('*'),
          exclude: IS_LONG ? [] : ONLY_LONG.broker,
          globalSetup: 'test/support/set-up-broker.ts',
          // Real sessions expire when the machine is starved, so these run last. Most of them wait enough for two files to fit.
          sequence: { groupOrder: 1 },
          maxWorkers: IS_LONG ? 1 : 2,
          maxConcurrency: 3,
          ...timeouts,
        },
      },
    ],
  },
});
