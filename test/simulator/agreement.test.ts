import { readFileSync } from 'node:fs';
import { afterAll, describe, test } from 'vitest';
import { agreementCases, RECORDINGS } from '../../harness/agreement.ts';
import { concurrencyAtBest } from '../../src/profiles/concurrency.ts';
import { timeoutsOf } from '../../src/profiles/settings.ts';
import { plansOf } from '../../src/scenario/plan.ts';
import { planScenario } from '../../src/scenario/plan-scenario.ts';
import { simulate } from '../../src/simulator.ts';

const JOINED = 'member-joined';
/** The causes after the first rebalance. Both the real group and the simulator are held to them. */
const SCENARIOS = {
  join: [JOINED],
  leave: ['member-left'],
  crash: ['session-timeout'],
  pause: ['session-timeout', JOINED],
  'slow-batch': ['poll-timeout', JOINED, 'poll-timeout', JOINED],
  'add-partitions': ['partitions-changed'],
  subscribe: ['subscription-changed'],
  'cooperative-join': [JOINED, 'cooperative-follow-up'],
  'cooperative-long-batch': [JOINED, 'session-timeout', JOINED, 'cooperative-follow-up'],
  'rolling-restart': ['member-left', JOINED, 'member-left', JOINED],
  'static-restart': [],
  'static-leader-misses-growth': [],
  'new-protocol': [JOINED, 'member-left', 'session-timeout'],
  'new-protocol-lone-slow-member': ['poll-timeout', JOINED, 'poll-timeout', JOINED, 'poll-timeout'],
  'plugin-slow-handler': [],
  'plugin-stuck-member': ['poll-timeout', JOINED],
  'plugin-cooperative-join': [JOINED, 'cooperative-follow-up', 'session-timeout'],
  'plugin-eager-join': [JOINED, 'member-left'],
  'plugin-load-aware': ['load-changed', 'cooperative-follow-up', 'load-changed', 'cooperative-follow-up'],
  'plugin-static-restart': ['partitions-changed'],
  'librdkafka-crash': ['session-timeout'],
  'kafkajs-partitions-at-once': [],
  'kafkajs-hot-partition': [],
  'plugin-processing': [JOINED, 'cooperative-follow-up'],
  'plugin-processing-hot-key': [],
  'plugin-processing-slow-records': [],
  'confluent-partitions-at-once': [],
  'confluent-partitions-keeping-up': [],
  'confluent-processing': [JOINED],
  'kafkajs-slow-handler': ['session-timeout', JOINED, 'session-timeout', JOINED],
};
const runs = JSON.parse(readFileSync(RECORDINGS, 'utf8'));

const rows = [];
afterAll(() => process.env.npm_lifecycle_event === 'agreement' && console.log(rows.sort().join('\n')));

describe('the recorded real broker agrees with the simulator', () => {
  test.for(agreementCases())('$name', ({ name, scenario: file, digest }, { expect }) => {
    const scenario = planScenario(file);
    const real = runs[name];
    expect(real?.digest, 'Record this scenario with npm run agreement').toBe(digest);
    let lastHandledMs = 0;
    const onEvent = ({ type, atMs }) => {
      if (type === 'handled') lastHandledMs = atMs;
    };
    const { rebalances, totals, assignment } = simulate(file, { trace: true, onEvent });
    const both = JSON.stringify({ real, rebalances, totals });

    expect(
      real.rebalances.map(({ cause }) => cause),
      both,
    ).toEqual([JOINED, ...SCENARIOS[name]]);
    expect(
      rebalances.map(({ cause }) => cause),
      both,
    ).toEqual([JOINED, ...SCENARIOS[name]]);
    const loads = Object.entries(assignment).map(([member, held]) => [member, Object.values(held).flat().length]);
    expect(Object.fromEntries(loads), both).toEqual(real.loads);
    expect(totals.commitFailures, both).toBe(real.commitFailures);
    const mishaps = real.commitFailures + scenario.actions.filter(({ type }) => type === 'crash').length;
    expect(Math.abs(totals.duplicates - real.duplicates), both).toBeLessThanOrEqual(
      mishaps * scenario.settings.values['max.poll.records'],
    );
    const gapMs = Math.max(
      ...rebalances.flatMap((each, at) =>
        ['startMs', 'endMs'].map((key) => Math.abs(each[key] - real.rebalances[at][key])),
      ),
    );
    expect(gapMs, both).toBeLessThanOrEqual(timeoutsOf(scenario.settings).heartbeatMs + 2000);
    const isSideBySide = plansOf(scenario).some(({ settings }) => concurrencyAtBest(settings).handlers > 1);
    const rates = isSideBySide ? [real.handled.records / real.handled.untilMs, totals.processed / lastHandledMs] : [];
    if (isSideBySide) expect(Math.abs(rates[1] / rates[0] - 1), both).toBeLessThan(0.1);
    rows.push(
      `| ${name} | ${rebalances.length} | ${real.commitFailures} | ${real.duplicates} / ${totals.duplicates} | ${(gapMs / 1000).toFixed(1)} s | ${rates.map((rate) => (1000 * rate).toFixed(1)).join(' / ')} |`,
    );
  });
});
