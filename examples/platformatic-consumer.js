// Start `npm run kafka`, then run this in two terminals on Node 22.22 or newer: node examples/platformatic-consumer.js
import { Admin, Consumer } from '@platformatic/kafka';
import { cooperativeSticky } from 'kafka-rebalance/platformatic';

const connection = { clientId: 'example', bootstrapBrokers: [process.env.KAFKA_BROKER ?? '127.0.0.1:9092'] };
const topic = 'platformatic-example';

const admin = new Admin(connection);
if (!(await admin.listTopics()).includes(topic))
  await admin.createTopics({ topics: [topic], partitions: 6, replicas: 1 });
await admin.close();

const consumer = cooperativeSticky(new Consumer({ ...connection, groupId: 'platformatic-example' }));
consumer.on('consumer:group:join', ({ assignments }) => console.log('I own', assignments[0]?.partitions ?? []));
process.once('SIGINT', () => consumer.close(true));
consumer.on('error', console.error);

// The client ends a stream on an error that outlasts its retries.
function readAgain(error) {
  console.error(error);
  setTimeout(() => consumer.closed || read().catch(readAgain), 1000);
}

async function read() {
  const stream = await consumer.consume({ topics: [topic], mode: 'committed' });
  stream.on('data', ({ partition, value }) => console.log(partition, String(value)));
  stream.once('error', readAgain);
}
await read();
