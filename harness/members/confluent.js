import { createRequire } from 'node:module';
import { followOrders, handlerTaking, report } from './orders.js';

const { KafkaJS } = createRequire(import.meta.url)(process.argv[2]);
const ASSIGN = -175;

await followOrders(async ({ config, topics, strategies, processingMs }) => {
  const { 'fetch.max.wait.ms': waitMs, ...keys } = config;
  const held = new Map(topics.map((topic) => [topic, new Set()]));
  const consumer = new KafkaJS.Kafka().consumer({
    ...keys,
    'fetch.wait.max.ms': waitMs,
    'partition.assignment.strategy': strategies.join(),
    log_level: 0,
    rebalance_cb({ code }, partitions) {
      for (const { topic, partition } of partitions) held.get(topic)[code === ASSIGN ? 'add' : 'delete'](partition);
      report('assigned', { held: Object.fromEntries([...held].map(([topic, set]) => [topic, [...set]])) });
    },
  });
  await consumer.connect();
  await consumer.subscribe({ topics });
  await consumer.run({ eachMessage: handlerTaking(processingMs) });
  return () => consumer.disconnect();
});
