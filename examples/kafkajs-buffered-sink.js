// Writes records to a file in bulk, and writes each once through joins and leaves. After a crash, the last bulk can repeat.
// Start `npm run kafka`, then run this in two terminals: node examples/kafkajs-buffered-sink.js TOPIC rows.txt
import { appendFile } from 'node:fs/promises';
import { fromAssignor } from 'kafka-rebalance/kafkajs';
import { Kafka } from 'kafkajs';

const [topic = 'kafkajs-example', file = 'rows.txt'] = process.argv.slice(2);
const ROWS_PER_WRITE = 100;
/** The messages that are not yet written, by partition. */
const buffers = new Map();

async function flush(partition) {
  const messages = buffers.get(partition) ?? [];
  if (messages.length === 0) return;
  await appendFile(file, messages.map(({ offset, value }) => `${partition} ${offset} ${value}\n`).join(''));
  buffers.delete(partition);
  await consumer.commitOffsets([{ topic, partition, offset: String(BigInt(messages.at(-1).offset) + 1n) }]);
}

async function onRevoke({ partitions, lost }) {
  for (const partition of partitions[topic]) {
    // A partition that was lost already has a new owner, which reads these messages again.
    if (lost) buffers.delete(partition);
    else await flush(partition);
  }
}

async function eachMessage({ partition, message }) {
  const messages = buffers.get(partition) ?? [];
  // KafkaJS hands a message over again if its handler threw, as it does here when a write fails.
  if (messages.at(-1)?.offset !== message.offset) buffers.set(partition, [...messages, message]);
  if (buffers.get(partition).length >= ROWS_PER_WRITE) await flush(partition);
}

const kafka = new Kafka({ brokers: [process.env.KAFKA_BROKER ?? '127.0.0.1:9092'] });
const consumer = kafka.consumer({
  groupId: `${topic}-sink`,
  partitionAssigners: [fromAssignor('cooperative-sticky', { onRevoke })],
});
consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => console.log('I own', payload.memberAssignment[topic] ?? []));
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => consumer.disconnect());
await consumer.connect();
await consumer.subscribe({ topics: [topic], fromBeginning: true });
await consumer.run({ autoCommit: false, eachMessage });
