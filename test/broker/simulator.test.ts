import { readFileSync } from 'node:fs';
import { afterAll, describe, inject, test } from 'vitest';
import { playScenario } from '../../harness/play-scenario.ts';
import { QUICK_SETTINGS } from '../../harness/quick-broker.ts';
import { isKey, timeoutsOf } from '../../src/settings/settings.ts';
import { simulate } from '../../src/simulator/index.ts';
import { parseScenario } from '../../src/simulator/parse-scenario.ts';
import { loadDocuments } from '../../src/sources/yaml.ts';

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
  'librdkafka-crash': ['session-timeout'],
  'kafkajs-slow-handler': ['session-timeout', JOINED, 'session-timeout', JOINED],
};
const names =
  process.env.npm_lifecycle_event === 'agreement'
    ? Object.keys(SCENARIOS)
    : ['crash', 'slow-batch', 'cooperative-join'];
const set = Object.fromEntries(Object.entries(QUICK_SETTINGS).filter(([key]) => isKey(key)));

const rows = [];
afterAll(() => console.log(rows.sort().join('\n')));

describe.runIf(inject('tools').java)('the real broker agrees with the simulator', () => {
  test.for(names)('%s', async (name, { expect }) => {
    const [file] = loadDocuments(readFileSync(`test/fixtures/scenarios/${name}.yaml`, 'utf8'), name);
    const scenario = parseScenario(file, { set });
    const real = await playScenario(scenario, inject('broker'));
    const { rebalances, totals, assignment } = simulate(file, { set });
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
    rows.push(
      `| ${name} | ${rebalances.length} | ${real.commitFailures} | ${real.duplicates} / ${totals.duplicates} | ${(gapMs / 1000).toFixed(1)} s |`,
    );
  });
});
