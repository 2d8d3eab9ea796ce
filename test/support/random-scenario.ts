import { dice, seeds } from './random-group.ts';

/** The same with members that handle records side by side, each in a way that its client has. */
export function sideBySideScenario(seed) {
  const { pick } = dice(seed + 1e6);
  const { scenario } = randomScenario(seed, false, 'kafkajs');
  const { 'max.poll.records': _, 'enable.auto.commit': __, ...config } = scenario.config;
  const processing = {
    'processing.concurrency': pick([1, 3, 40]),
    'processing.orderBy': pick(['key', 'partition', 'none']),
  };
  const [client, own] = pick([
    ['kafkajs', { partitionsConsumedConcurrently: pick([2, 8]) }],
    ['kafkajs', processing],
    ['confluent-js', { partitionsConsumedConcurrently: pick([2, 8]) }],
    ['confluent-js', processing],
    ['spring', { concurrency: pick([2, 3]) }],
  ]);
  const keys = { a: pick([0, 3, 1000, { busiest: '40%' }]) };
  return { ...scenario, client, keys, config: { ...config, ...own } };
}

/** With `calm`, no batch is too slow and the last two minutes have no events, so the group must come to rest. */
export function randomScenario(seed, calm, only = undefined) {
  const { below, chance, pick } = dice(seed);
  const client = only ?? pick(['java', 'java', 'librdkafka', 'kafkajs']);
  const newProtocol = client !== 'kafkajs' && chance(0.25);
  const isAlone = client === 'kafkajs' && !only && chance(0.4);
  const topics = { a: 1 + below(6), b: below(4) };
  const config = {
    'max.poll.interval.ms': pick([12_000, 30_000]),
    'enable.auto.commit': chance(0.5),
    'auto.offset.reset': pick(['earliest', 'latest']),
    [client === 'librdkafka' ? 'topic.metadata.refresh.interval.ms' : 'metadata.max.age.ms']: 20_000,
    ...(client !== 'librdkafka' && { 'max.poll.records': pick([5, 50]) }),
    ...(newProtocol
      ? {
          'group.protocol': 'consumer',
          'group.remote.assignor': pick(['uniform', 'range']),
          'group.consumer.session.timeout.ms': 15_000,
        }
      : {
          'session.timeout.ms': 10_000,
          'partition.assignment.strategy': isAlone
            ? 'RoundRobinAssigner'
            : pick(['range', 'roundrobin', 'cooperative-sticky', 'cooperative-sticky']),
        }),
  };
  const member = (id) => ({
    id,
    // KafkaJS's own assigner loses partitions where members read different topics.
    topics: isAlone ? ['a', 'b'] : pick([['a'], ['a', 'b'], ['a', 'b']]),
    processing: pick([0, '20ms', { min: '1ms', max: '90ms' }, ...(calm ? [] : ['700ms', '14s'])]),
    ...(!isAlone && chance(0.3) && { instanceId: id }),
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
    if (kind === 'subscribe')
      return { at, subscribe: pick(running), topics: isAlone ? ['a', 'b'] : pick([['a'], ['b'], ['a', 'b']]) };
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
