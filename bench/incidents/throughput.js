// Reads a topic to its end with KafkaJS, and prints the records a second from the first to the last. With a round
// trip, the handlers run on all partitions at once, and each awaits a commit of its record.
import { cooperativeSticky } from 'kafka-rebalance/kafkajs';
import kafkajs from 'kafkajs';
import { slowSockets } from '../../harness/members/slow-network.js';

const [bootstrap, topic, total, withPlugin, roundTripMs] = process.argv.slice(2);
const network = roundTripMs && { socketFactory: slowSockets(() => Number(roundTripMs)) };
const consumer = new kafkajs.Kafka({ brokers: [bootstrap], logLevel: kafkajs.logLevel.NOTHING, ...network }).consumer({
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
  const committing = async ({ partition, message }) => {
    await consumer.commitOffsets([{ topic, partition, offset: String(Number(message.offset) + 1) }]);
    await eachMessage();
  };
  consumer.run(
    roundTripMs ? { autoCommit: false, partitionsConsumedConcurrently: 12, eachMessage: committing } : { eachMessage },
  );
});
console.log((1000 * handled) / (performance.now() - startedMs));
await consumer.disconnect();
