// Reads a topic to its end with KafkaJS, and prints the records a second from the first to the last.
import { cooperativeSticky } from 'kafka-rebalance/kafkajs';
import kafkajs from 'kafkajs';

const [bootstrap, topic, total, withPlugin] = process.argv.slice(2);
const consumer = new kafkajs.Kafka({ brokers: [bootstrap], logLevel: kafkajs.logLevel.NOTHING }).consumer({
  groupId: `throughput-${process.pid}`,
  maxWaitTimeInMs: 100,
  ...(withPlugin === 'true' && { partitionAssigners: [cooperativeSticky] }),
});
await consumer.connect();
await consumer.subscribe({ topics: [topic], fromBeginning: true });
let handled = 0;
let startedMs;
await new Promise((resolve) => {
  const eachMessage = async () => {
    startedMs ??= performance.now();
    if (++handled === Number(total)) resolve();
  };
  consumer.run({ eachMessage });
});
console.log((1000 * handled) / (performance.now() - startedMs));
await consumer.disconnect();
