import { expect, test } from 'vitest';
import { offer } from '../../src/advice/offer.ts';
import { CLIENTS, profileOf } from '../../src/profiles/clients.ts';
import { STRATEGY } from '../../src/profiles/keys.ts';
import { kafkaKeyOf, settingOf, unreadSettings } from '../../src/profiles/settings.ts';
import { simulate } from '../../src/simulator.ts';
import { checkFiles, checkText } from '../support/check.ts';
import { shareOf } from '../support/long.ts';
import { dice, seeds } from '../support/random-group.ts';
import { randomScenario } from '../support/random-scenario.ts';

function check(config, client, workload = { restartMs: 30_000 }) {
  const text = ['group.id=g', ...Object.entries(config).map((entry) => entry.join('='))].join('\n');
  return checkText(text, client, workload).findings;
}
const errorsIn = (findings) => findings.flatMap(({ severity, code }) => (severity === 'error' ? code : []));

function randomSettings(seed) {
  const { pick, chance } = dice(seed);
  const profile = profileOf(pick(CLIENTS));
  const spellings = profile.strategies.map(({ spelling }) => spelling);
  const choices = {
    'session.timeout.ms': [1000, 6000, 10_000, 45_000, 400_000, 2_000_000],
    'heartbeat.interval.ms': [500, 4000, 20_000, 50_000],
    'max.poll.interval.ms': [5000, 60_000, 900_000],
    'max.poll.records': [1, 50, 5000],
    'fetch.max.wait.ms': [100, 20_000],
    'group.instance.id': ['pod-0'],
    'group.protocol': ['classic', 'consumer'],
    'group.remote.assignor': ['range'],
    'enable.auto.commit': [true, false],
    'partition.assignment.strategy': [
      pick(spellings),
      `${pick(spellings)},${pick(spellings)}`,
      'sticky',
      'cooperative-sticky',
    ],
    'group.consumer.session.timeout.ms': [3000, 50_000, 90_000],
  };
  const entries = Object.entries(choices).filter(([key]) => settingOf(profile, key) && chance(0.3));
  return {
    client: profile.name,
    config: Object.fromEntries(entries.map(([key, values]) => [kafkaKeyOf(profile, key), pick(values)])),
    workload: {
      processingMs: pick([undefined, 20, 800, 40_000, 400_000, 2e8]),
      restartMs: pick([30_000, 1_200_000, 4_000_000]),
    },
  };
}

test("every remedy for a file's settings removes its finding, and brings no new error", () => {
  const cured = new Set();
  for (const seed of seeds(shareOf(6000))) {
    const { client, config, workload } = randomSettings(seed);
    const findings = check(config, client, workload);
    for (const { code, subject, remedies } of findings) {
      for (const { set, unset = [] } of remedies.filter((each) => each.set || each.unset)) {
        const changed = Object.fromEntries(
          Object.entries({ ...config, ...set }).filter(([key]) => !unset.includes(key)),
        );
        const after = check(changed, client, workload);
        const where = JSON.stringify({ seed, client, config, workload, code, set, unset });
        expect(changed, where).not.toEqual(config);
        expect(
          after.filter((each) => each.code === code && each.subject.name === subject.name),
          where,
        ).toEqual([]);
        expect(errorsIn(findings), where).toEqual(expect.arrayContaining(errorsIn(after)));
        cured.add(code);
      }
    }
  }
  expect(cured.size).toBeGreaterThanOrEqual(12);
});

test('the first fixes for one consumer agree, and all of them together leave a file that check passes', () => {
  let several = 0;
  for (const seed of seeds(6000)) {
    const { client, config, workload } = randomSettings(seed);
    // No setting allows a record of two days, or a restart of an hour.
    if (workload.processingMs > 1e8 || workload.restartMs > 2e6) continue;
    const findings = check(config, client, workload);
    // Only the user knows what a malformed value was meant to be.
    if (findings.some(({ code }) => code === 'invalid-value')) continue;
    const fixes = findings.flatMap(({ remedies: [first] }) => first ?? []);
    const set = Object.assign({}, ...fixes.map((each) => each.set));
    const unset = fixes.flatMap((each) => each.unset ?? []);
    const where = JSON.stringify({ seed, client, config, workload, set, unset });
    for (const each of fixes) expect(set, where).toMatchObject(each.set ?? {});
    expect(
      unset.filter((key) => key in set),
      where,
    ).toEqual([]);
    const changed = Object.fromEntries(Object.entries({ ...config, ...set }).filter(([key]) => !unset.includes(key)));
    expect(
      check(changed, client, workload).flatMap(({ severity, code }) => (severity === 'info' ? [] : code)),
      where,
    ).toEqual([]);
    if (fixes.filter((each) => each.set).length > 2) several++;
  }
  expect(several).toBeGreaterThan(300);
});

test('three findings on a short session in NestJS have one fix', () => {
  const options = (consumer) =>
    `import { Transport } from '@nestjs/microservices';\nexport const kafka = { transport: Transport.KAFKA, options: { consumer: { groupId: 'g', ${consumer} } } };`;
  const problemsIn = (text) => checkFiles({ 'main.ts': text }).findings.filter(({ severity }) => severity !== 'info');
  const fix = 'Set sessionTimeout to 6000, heartbeatInterval to 2000 and maxWaitTimeInMs to 2000.';
  expect(problemsIn(options('sessionTimeout: 5000')).map((each) => each.fix)).toEqual([fix, fix, fix]);
  expect(problemsIn(options('sessionTimeout: 6000, heartbeatInterval: 2000, maxWaitTimeInMs: 2000'))).toEqual([]);
});

function withInstanceIds(scenario) {
  const fixed = (member) => (typeof member === 'object' ? { ...member, instanceId: member.id } : member);
  const events = scenario.events.map((event) => ('join' in event ? { ...event, join: fixed(event.join) } : event));
  return { ...scenario, members: scenario.members.map(fixed), events };
}

/** Busier than a random scenario, and with members that subscribe alike, so that balance matters. */
function loadedScenario(seed) {
  const { pick, below } = dice(seed);
  const client = pick(['java', 'librdkafka', 'kafkajs']);
  const configs = [
    {},
    { 'partition.assignment.strategy': 'range' },
    { 'partition.assignment.strategy': 'cooperative-sticky' },
  ];
  return {
    client,
    topics: { a: 2 + below(5), b: 2 + below(5), c: 1 + below(3) },
    members: 1 + below(2),
    produce: { a: pick([5, 60]), b: pick([5, 30]), c: pick([5, 30]) },
    processing: '25ms',
    config: pick(client === 'kafkajs' ? configs : [...configs, { 'group.protocol': 'consumer' }]),
    events: [
      { at: '20s', join: 'late' },
      { at: '40s', partitions: { c: 4 } },
    ],
    duration: pick(['4m', '8m']),
  };
}

test('every remedy after a run passes check, and a run with it no longer has the finding', () => {
  const cured = new Set();
  const failures = [];
  for (const seed of seeds(shareOf(900))) {
    const scenario = seed % 6 === 0 ? loadedScenario(seed) : randomScenario(seed, seed % 2 === 0).scenario;
    const before = errorsIn(check(scenario.config, scenario.client));
    for (const { code, remedies } of simulate(scenario, { seed }).findings) {
      for (const { remedy, set } of remedies.filter(
        (each) => each.set || each.remedy.kind === 'use-static-membership',
      )) {
        const where = `seed ${seed}: ${code} ${JSON.stringify(set ?? remedy)}`;
        // KafkaJS alone is told to use the plug-in for that.
        const isAlone = scenario.config['partition.assignment.strategy'] === 'RoundRobinAssigner';
        const withPlugin = isAlone ? { 'partition.assignment.strategy': 'roundrobin' } : undefined;
        const after = simulate(set ? scenario : withInstanceIds(scenario), { seed, set: set ?? withPlugin });
        if (after.findings.some((each) => each.code === code)) failures.push(`${where} does not cure it`);
        const refused = errorsIn(check({ ...scenario.config, ...set }, scenario.client)).filter(
          (each) => !before.includes(each),
        );
        if (refused.length > 0 || errorsIn(check(set ?? {}, scenario.client)).includes('strategy-not-in-client'))
          failures.push(`${where} is refused`);
        cured.add(code);
      }
    }
  }
  expect(failures).toEqual([]);
  expect(cured.size).toBeGreaterThanOrEqual(11);
});

test('a restart of 20 minutes gets the longest session that the broker takes, and one of an hour gets none', () => {
  const [long, tooLong] = [1_200_000, 3_600_000].map(
    (restartMs) => check({ 'group.instance.id': 'pod' }, 'java', { restartMs })[0],
  );
  expect([long.set, tooLong.set]).toEqual([{ 'session.timeout.ms': 1_800_000 }, undefined]);
});

test('a smaller batch is offered only where the batch takes over half of the poll interval', () => {
  const textFor = (workMs) => offer({ kind: 'shorten-batch', workMs }, unreadSettings(profileOf('java')))?.text;
  expect(textFor(600_000)).toContain('to 25% of its value or less: 125');
  expect(textFor(100_000)).toBeUndefined();
});

test.each([
  ['sarama', undefined, 'GroupStrategies to []sarama.BalanceStrategy{sarama.NewBalanceStrategyRoundRobin()}.'],
  ['sarama', 'Consumer.Group.Rebalance.Strategy', 'Rebalance.Strategy to sarama.NewBalanceStrategyRoundRobin().'],
  ['franz-go', undefined, 'kgo.Balancers to kgo.RoundRobinBalancer().'],
  ['kafka-go', undefined, 'GroupBalancers to []kafka.GroupBalancer{kafka.RoundRobinGroupBalancer{}}.'],
])('a strategy for %s is written in Go', (client, name, expected) => {
  const settings = { ...unreadSettings(profileOf(client)), given: new Map(name && [[STRATEGY, name]]) };
  expect(offer({ kind: 'balance', what: 'each-topic' }, settings).text).toContain(expected);
});

test('kafka-python gets a strategy of its newest release only with that release named, and not just for balance', () => {
  const textOf = (remedy) => offer(remedy, unreadSettings(profileOf('kafka-python'))).text;
  expect(textOf({ kind: 'rebalance-incrementally' })).toContain('It needs kafka-python 3.0 or newer');
  expect(textOf({ kind: 'balance', what: 'totals' })).toContain('[StickyPartitionAssignor]');
});

test.each([
  ['franz-go', undefined, 'stop every member'],
  ['sarama', 'Consumer.Group.Rebalance.Strategy', 'old strategy in Consumer.Group.Rebalance.GroupStrategies'],
  ['sarama', undefined, 'old strategy listed'],
])('a running group of %s is told a switch that it can make', (client, name, expected) => {
  const settings = { ...unreadSettings(profileOf(client)), given: new Map(name && [[STRATEGY, name]]) };
  expect(offer({ kind: 'balance', what: 'each-topic' }, settings).text).toContain(expected);
});
