// Start `npm run kafka`, then run this in two terminals and watch how little moves: node examples/kafkajs-consumer.js
import { cooperativeSticky } from 'kafka-rebalance/kafkajs';
import { Kafka } from 'kafkajs';

const kafka = new Kafka({ brokers: [process.env.KAFKA_BROKER ?? '127.0.0.1:9092'] });
const topic = 'kafkajs-example';

const admin = kafka.admin();
await admin.connect();
if (!(await admin.listTopics()).includes(topic)) {
  await admin.createTopics({ topics: [{ topic, numPartitions: 6 }], waitForLeaders: false });
}
await admin.disconnect();

const consumer = kafka.consumer({ groupId: 'kafkajs-example', partitionAssigners: [cooperativeSticky] });
consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => console.log('I own', payload.memberAssignment[topic] ?? []));
process.once('SIGINT', () => consumer.disconnect());
await consumer.connect();
await consumer.subscribe({ topics: [topic] });
await consumer.run({ eachMessage: async ({ partition, message }) => console.log(partition, String(message.value)) });
