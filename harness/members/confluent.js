import { createRequire } from 'node:module';
import { createConsumer } from 'kafka-rebalance/confluent';
import { followOrders, handlerTaking, report, unevenHandler } from './orders.js';

const { KafkaJS } = createRequire(import.meta.url)(process.argv[2]);
const ASSIGN = -175;

// Standard output carries the events.
console.info = console.error;

await followOrders(async ({ config, topics, strategies, processingMs, processing, concurrency = 1 }) => {
  const { 'fetch.max.wait.ms': waitMs = 500, ...keys } = config;
  const held = new Map(topics.map((topic) => [topic, new Set()]));
  // The client does not tell its member id, which changes when it loses its partitions.
  let losses = 0;
  const settings = {
    ...keys,
    'fetch.wait.max.ms': waitMs,
    'partition.assignment.strategy': strategies.join(),
    log_level: processing ? 4 : 0,
    rebalance_cb({ code }, partitions, { assignmentLost }) {
      if (code !== ASSIGN && assignmentLost()) losses++;
      for (const { topic, partition } of partitions) held.get(topic)[code === ASSIGN ? 'add' : 'delete'](partition);
      report('assigned', {
        memberId: String(losses),
        held: Object.fromEntries([...held].map(([topic, set]) => [topic, [...set]])),
      });
    },
  };
  const kafka = new KafkaJS.Kafka();
  const consumer = processing ? createConsumer(kafka, settings, { processing }) : kafka.consumer(settings);
  await consumer.connect();
  await consumer.subscribe({ topics });
  await consumer.run({
    partitionsConsumedConcurrently: concurrency,
    eachMessage: processing?.backoffMs ? unevenHandler : handlerTaking(processingMs),
  });
  return () => consumer.disconnect();
});
