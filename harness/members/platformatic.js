import { Consumer } from '@platformatic/kafka';
import * as plugin from 'kafka-rebalance/platformatic';
import { followOrders, pluginStrategy, report } from './orders.js';

await followOrders(async ({ config, topics, strategies }) => {
  const options = {
    clientId: config['client.id'],
    groupId: config['group.id'],
    bootstrapBrokers: [config['bootstrap.servers']],
    sessionTimeout: config['session.timeout.ms'],
    heartbeatInterval: config['heartbeat.interval.ms'],
    metadataMaxAge: config['metadata.max.age.ms'] ?? 5000,
    clientRack: config['client.rack'],
    maxWaitTime: 100,
    retries: 20,
    retryDelay: 100,
  };
  const consumer = new Consumer(options);
  if (strategies) (await pluginStrategy(plugin, strategies[0]))(consumer, { fallback: strategies[1] });
  consumer.on('consumer:group:join', ({ assignments, memberId, generationId: generation, isLeader: leader }) => {
    const held = Object.fromEntries(assignments.map(({ topic, partitions }) => [topic, partitions]));
    report('assigned', { held, memberId, generation, leader });
  });
  const read = async () => {
    const stream = await consumer.consume({ topics, mode: 'committed', fallbackMode: 'earliest', autocommit: 200 });
    stream.on('data', ({ topic, partition, offset }) => report('record', { topic, partition, offset: Number(offset) }));
    // The client ends a stream whose commit was refused, and leaves it to the application to open another.
    stream.on('error', (error) => console.error(error) ?? read());
  };
  await read();
  return () => consumer.close(true);
});
