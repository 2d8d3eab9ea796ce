import { Broker } from './broker.ts';
import { hasJava } from './toolchain.ts';

function fail(message: string): never {
  console.error(message);
  process.exit(2);
}

const port = Number(process.env.KAFKA_PORT ?? 9092);
if (!Number.isInteger(port) || port < 1 || port > 65_535) fail('KAFKA_PORT must be a port number, such as 9092.');
if (!hasJava()) fail('The broker needs a JDK (17 or newer) and Maven on the PATH.');

const broker = new Broker();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, () => broker.stop().then(() => process.exit(0)));
}
// npm passes a signal to its shell but not on to this process, which would be left running.
const parent = process.ppid;
setInterval(() => process.ppid !== parent && process.emit('SIGHUP'), 500).unref();

await broker.start({ port }).catch((error: Error) => fail(error.message));
console.log(`Apache Kafka is ready on ${broker.bootstrap}. Its log is ${broker.logFile}. Ctrl-C stops it.`);
await broker.exited();
await broker.stop();
