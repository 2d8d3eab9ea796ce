import { setTimeout as sleep } from 'node:timers/promises';
import * as plugin from 'kafka-rebalance/kafkajs';
import kafkajs from 'kafkajs';
import ConsumerGroup from 'kafkajs/src/consumer/consumerGroup.js';
import {
  dieIfOrdered,
  followOrders,
  handlerTaking,
  onRebalance,
  ordered,
  pacer,
  pluginStrategy,
  report,
  unevenHandler,
} from './orders.js';
import { bufferedSink } from './sink.js';
import { slowSockets } from './slow-network.js';

// Standard output carries the events, so the client's own log lines go to standard error.
console.info = console.error;

// KafkaJS has no event for a commit that fails.
const { commitOffsets } = ConsumerGroup.prototype;
ConsumerGroup.prototype.commitOffsets = function (offsets) {
  return commitOffsets.call(this, offsets).catch((error) => {
    report('commit-failed');
    throw error;
  });
};

await followOrders(async (start) => {
  const { config, topics, strategies = ['RoundRobinAssigner'], processingMs, capacity, concurrency, commits } = start;
  const commit = (topic, partition, offset) =>
    consumer.commitOffsets([{ topic, partition, offset: String(offset) }]).catch(() => {});
  const sink = commits === 'sink' ? bufferedSink(commit) : undefined;
  const pace = start.paceMs && pacer(start.paceMs);
  const paced = pace && ((record) => pace().then(() => report('record', record)));
  const commitEach = (record) => {
    report('record', record);
    void commit(record.topic, record.partition, record.offset + 1);
  };
  const options = {
    rack: config['client.rack'],
    instanceId: config['group.instance.id'],
    onRebalance,
    capacity,
    onRevoke: sink?.onRevoke,
    processing: start.processing,
  };
  const assignerFor = (name) => {
    if (name === 'RoundRobinAssigner') return kafkajs.PartitionAssigners.roundRobin;
    // The ready-made exports take no options.
    return options.rack || options.instanceId || capacity || sink || start.processing || name === 'sticky'
      ? plugin.fromAssignor(name, options)
      : pluginStrategy(plugin, name);
  };
  const mortal = (factory) => (consumer) => {
    const pool = consumer.cluster.brokerPool;
    const { createBroker } = pool;
    pool.createBroker = (address) => {
      const broker = createBroker(address);
      const { syncGroup } = broker;
      broker.syncGroup = function (request) {
        if (request.groupAssignment.length > 0) dieIfOrdered();
        report('syncing', { leader: request.groupAssignment.length > 0, generation: request.generationId });
        return syncGroup.call(this, request);
      };
      return broker;
    };
    return factory(consumer);
  };
  let closing = false;
  const consumer = new kafkajs.Kafka({
    clientId: config['client.id'],
    brokers: config['bootstrap.servers'].split(','),
    socketFactory: slowSockets(() => ordered.delayMs),
  }).consumer({
    groupId: config['group.id'],
    sessionTimeout: config['session.timeout.ms'],
    heartbeatInterval: config['heartbeat.interval.ms'],
    rebalanceTimeout: config['max.poll.interval.ms'],
    metadataMaxAge: config['metadata.max.age.ms'],
    maxWaitTimeInMs: config['fetch.max.wait.ms'] ?? 100,
    partitionAssigners: (await Promise.all(strategies.map(assignerFor))).map(mortal),
    // KafkaJS would restart after a crash that meets its own disconnect.
    retry: { retries: 5, restartOnFailure: async () => !closing },
    allowAutoTopicCreation: config['allow.auto.create.topics'],
  });
  consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
    const { memberAssignment: held, memberId, isLeader: leader, groupProtocol: protocol } = payload;
    report('assigned', { held, memberId, leader, protocol });
  });
  consumer.on(consumer.events.REBALANCING, () => report('revoked', { held: {} }));

  // KafkaJS restarts itself after most crashes. After the others a supervisor would.
  consumer.on(consumer.events.CRASH, async ({ payload }) => {
    report('revoked', { held: {} });
    if (payload.restart || closing) return;
    report('crashed', { value: payload.error.message });
    await sleep(500);
    if (!closing) await run();
  });
  consumer.on(consumer.events.FETCH, () => ordered.pause && consumer.pause(topics.map((topic) => ({ topic }))));
  const run = () =>
    consumer.run({
      autoCommit: !commits,
      autoCommitInterval: config['auto.commit.interval.ms'],
      partitionsConsumedConcurrently: concurrency,
      eachMessage: start.processing?.backoffMs
        ? unevenHandler
        : handlerTaking(processingMs, sink?.add ?? paced ?? (commits && commitEach)),
    });
  await consumer.connect();
  // One broker of several may not have heard of a new topic yet.
  const subscribe = () =>
    consumer
      .subscribe({ topics, fromBeginning: true })
      .catch((error) =>
        error.type === 'UNKNOWN_TOPIC_OR_PARTITION' ? sleep(200).then(subscribe) : Promise.reject(error),
      );
  await subscribe();
  const calledMs = performance.now();
  await run();
  report('running', { tookMs: performance.now() - calledMs });
  return () => {
    closing = true;
    return consumer.disconnect();
  };
});
