import { expect, test } from 'vitest';
import { adviseOnRun, parseScenario, runScenario, simulate } from '../../src/simulator.ts';
import { shareOf } from '../support/long.ts';
import { seeds } from '../support/random-group.ts';
import { randomScenario, sideBySideScenario } from '../support/random-scenario.ts';
import { checkRun } from '../support/run-checker.ts';

function traced(scenario, seed) {
  const events = [];
  return { ...runScenario(scenario, { seed, trace: true, onEvent: (event) => events.push(event) }), events };
}

test('an independent checker finds no second owner, no commit by a dropped member, and the same totals', () => {
  for (const seed of seeds(shareOf(3000))) {
    const { scenario } = randomScenario(seed, false);
    const { events, totals, rebalances } = traced(scenario, seed);
    expect(checkRun(events, totals), `seed ${seed}`).toEqual([]);
    const times = rebalances.flatMap(({ startMs, endMs }) => [startMs, endMs]);
    expect(times, `seed ${seed}`).toEqual(times.toSorted((a, b) => a - b));
    if (scenario.client !== 'librdkafka' && scenario.config['auto.offset.reset'] === 'earliest')
      expect(totals.lost, `seed ${seed}`).toBe(0);
  }
});

test('the same holds where members handle records side by side', () => {
  for (const seed of seeds(shareOf(3000))) {
    const scenario = sideBySideScenario(seed);
    const { events, totals } = traced(scenario, seed);
    expect(checkRun(events, totals), `seed ${seed}`).toEqual([]);
    if (scenario.config['auto.offset.reset'] === 'earliest') expect(totals.lost, `seed ${seed}`).toBe(0);
  }
});

const CRASH = {
  topics: { t: 4 },
  members: 2,
  produce: { t: 20 },
  events: [{ at: '31s', crash: 'c2' }],
  duration: '2m',
};
const changing = (type, change) => (events) =>
  events.flatMap((event, at) => (event.type === type ? change(event, at) : event));

test.each([
  [
    'half the handled records dropped',
    changing('handled', (event, at) => (at % 2 ? event : [])),
    'processed, and the books',
  ],
  ['a batch handled twice', changing('handled', (event) => [event, event]), 'jumps to'],
  [
    'a second owner',
    changing('state', (event) => ({ ...event, holds: [{ topic: 't', number: 0 }] })),
    'two working owners',
  ],
  [
    'a dead member at work',
    changing('handled', (event) => (event.atMs > 100_000 ? { ...event, member: 'c2' } : event)),
    'does not hold',
  ],
  [
    'a start past the commit',
    changing('positioned', (event) => ({ ...event, at: { ...event.at, offset: event.at.offset + 1 } })),
    'starts at',
  ],
  [
    'a commit too far ahead',
    changing('offsets-stored', (event) => ({
      ...event,
      offsets: event.offsets.map((each) => ({ ...each, offset: each.offset + 5 })),
    })),
    'past its position',
  ],
  [
    'a commit by a dropped member',
    changing('state', (event) => (event.member === 'c2' ? { ...event, state: 'out' } : event)),
    'after it was dropped',
  ],
])('the checker catches %s', (_, plant, fault) => {
  const { events, totals } = traced(CRASH, 1);
  expect(checkRun(events, totals)).toEqual([]);
  expect(checkRun(plant(events), totals).join('\n')).toContain(fault);
});

test('a scenario, its events and its run all survive JSON, and the three steps equal simulate', () => {
  const viaJson = (value) => JSON.parse(JSON.stringify(value));
  for (const seed of seeds(30)) {
    const scenario = viaJson(parseScenario(randomScenario(seed, false).scenario));
    const { events } = traced(scenario, seed);
    expect(viaJson(events)).toEqual(events);
    const run = viaJson(runScenario(scenario, { seed }));
    expect(simulate(scenario, { seed })).toMatchObject({ totals: run.totals, findings: adviseOnRun(scenario, run) });
  }
});

test('once the events are over, the group comes to rest with every subscribed partition being read', () => {
  for (const seed of seeds(shareOf(1500))) {
    const { scenario, running } = randomScenario(seed, true);
    const states = new Map();
    const run = simulate(scenario, {
      seed,
      onEvent: (event) => event.type === 'state' && states.set(event.member, event),
    });
    expect(run.rebalances.at(-1).endMs, `seed ${seed}`).toBeLessThan(run.durationMs - 20_000);
    expect(Object.keys(run.assignment), `seed ${seed}`).toEqual(running.toSorted());
    for (const id of running) {
      const load = Object.values(run.assignment[id]).flat().length;
      expect([states.get(id).state, states.get(id).holds.length], `seed ${seed}`).toEqual(['working', load]);
    }
    // Kafka itself misses new partitions when a static leader restarts before seeing them, and the run must say so.
    if (run.findings.some(({ message }) => message.includes('A static leader that restarts'))) continue;
    const size = scenario.events.findLast(({ partitions }) => partitions)?.partitions.a ?? scenario.topics.a;
    expect([0, size], `seed ${seed}`).toContain(Object.values(run.assignment).flatMap(({ a = [] }) => a).length);
  }
});

test('one seed gives one output, and another seed another', () => {
  const run = (scenario, seed) => JSON.stringify(simulate(scenario, { seed }));
  const scenarios = seeds(100).map((seed) => randomScenario(seed, false).scenario);
  for (const scenario of scenarios) expect(run(scenario, 5)).toBe(run(scenario, 5));
  expect(scenarios.some((scenario) => run(scenario, 5) !== run(scenario, 6))).toBe(true);
});
