import { expect, test } from 'vitest';
import { simulate } from '../../src/simulator/index.ts';
import { dice, seeds } from '../support/random-group.ts';

/** With `calm`, no batch is too slow and the last two minutes have no events, so the group must come to rest. */
function randomScenario(seed, calm) {
  const { below, chance, pick } = dice(seed);
  const client = pick(['java', 'java', 'librdkafka', 'kafkajs']);
  const newProtocol = client !== 'kafkajs' && chance(0.25);
  const topics = { a: 1 + below(6), b: below(4) };
  const config = {
    'max.poll.interval.ms': pick([12_000, 30_000]),
    'enable.auto.commit': chance(0.5),
    'auto.offset.reset': pick(['earliest', 'latest']),
    'metadata.max.age.ms': 20_000,
    ...(client !== 'librdkafka' && { 'max.poll.records': pick([5, 50]) }),
    ...(newProtocol
      ? {
          'group.protocol': 'consumer',
          'group.remote.assignor': pick(['uniform', 'range']),
          'group.consumer.session.timeout.ms': 15_000,
        }
      : {
          'session.timeout.ms': 10_000,
          'partition.assignment.strategy': pick(['range', 'roundrobin', 'cooperative-sticky', 'cooperative-sticky']),
        }),
  };
  const member = (id) => ({
    id,
    topics: pick([['a'], ['a', 'b'], ['a', 'b']]),
    processing: pick([0, '20ms', { min: '1ms', max: '90ms' }, ...(calm ? [] : ['700ms', '14s'])]),
    ...(client !== 'kafkajs' && chance(0.3) && { instanceId: id }),
  });
  const members = seeds(1 + below(4)).map((number) => member(`m${number}`));
  const running = members.map(({ id }) => id);
  const gone = [];
  let size = topics.a;
  let atMs = 0;
  const events = seeds(below(8)).map((number) => {
    atMs += pick([0, 5, below(15_000)]);
    const at = `${atMs}ms`;
    const kind =
      running.length < 2
        ? 'join'
        : pick(['join', 'leave', 'crash', 'pause', 'partitions', 'subscribe', 'rollingRestart']);
    if (kind === 'join') {
      const back = gone.pop();
      running.push(back ?? `n${number}`);
      return { at, join: back ?? member(`n${number}`) };
    }
    if (kind === 'pause') return { at, pause: pick(running), for: `${below(40_000)}ms` };
    if (kind === 'partitions') return { at, partitions: { a: ++size } };
    if (kind === 'subscribe') return { at, subscribe: pick(running), topics: pick([['a'], ['b'], ['a', 'b']]) };
    if (kind === 'rollingRestart') return { at, rollingRestart: { every: `${below(6)}s`, down: `${below(15)}s` } };
    gone.push(...running.splice(below(running.length), 1));
    return { at, [kind]: gone.at(-1) };
  });
  const scenario = {
    client,
    topics,
    members,
    config,
    events,
    produce: { a: below(12), b: 1 },
    backlog: { a: below(200) },
  };
  return { scenario: { ...scenario, duration: `${atMs + 150_000}ms` }, running };
}

test('a partition never has two working owners, a dropped member never commits, and every record is accounted for', () => {
  for (const seed of seeds(3000)) {
    const { scenario } = randomScenario(seed, false);
    const states = new Map();
    const faults = [];
    const onEvent = (event) => {
      if (event.type === 'committed' && states.get(event.member).state === 'out')
        faults.push(`${event.member} committed at ${event.atMs}`);
      if (event.type !== 'state') return;
      states.set(event.member, event);
      const working = [...states.values()].flatMap(({ state, holds }) => (state === 'working' ? holds : []));
      if (new Set(working).size < working.length) faults.push(`two owners at ${event.atMs}`);
    };
    const { totals, rebalances } = simulate(scenario, { seed, onEvent });
    expect(faults, `seed ${seed}`).toEqual([]);
    expect(totals.processed - totals.duplicates + totals.lost + totals.waiting, `seed ${seed}`).toBe(totals.produced);
    expect(Math.min(...Object.values(totals)), `seed ${seed}`).toBeGreaterThanOrEqual(0);
    const times = rebalances.flatMap(({ startMs, endMs }) => [startMs, endMs]);
    expect(times, `seed ${seed}`).toEqual(times.toSorted((a, b) => a - b));
    if (scenario.client !== 'librdkafka' && scenario.config['auto.offset.reset'] === 'earliest')
      expect(totals.lost, `seed ${seed}`).toBe(0);
  }
});

test('once the events are over, the group comes to rest with every subscribed partition being read', () => {
  for (const seed of seeds(1500)) {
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
