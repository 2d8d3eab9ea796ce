import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

export function report(event, fields) {
  console.log(JSON.stringify({ event, at: Date.now(), ...fields }));
}

export const onRebalance = (told) => report('rebalanced', { report: told });

let doomed = false;
let nextMessageMs = 0;

/** An `eachMessage` that takes as long as it is told to, and reports the record. */
export const handlerTaking =
  (processingMs) =>
  async ({ topic, partition, message }) => {
    const ms = nextMessageMs || processingMs;
    nextMessageMs = 0;
    if (ms) await sleep(ms);
    report('record', { topic, partition, offset: Number(message.offset), value: String(message.value) });
  };

/** Call between a join and its sync. */
export function dieIfOrdered() {
  if (doomed) process.kill(process.pid, 'SIGKILL');
}

/** Follows the orders described in harness/member.ts. `start` resolves to a function that closes the consumer. */
export async function followOrders(start) {
  let close;
  report('ready');
  for await (const line of createInterface({ input: process.stdin })) {
    const order = JSON.parse(line);
    if (order.dieBeforeSync) {
      doomed = true;
    } else if (order.nextMessageMs) {
      nextMessageMs = order.nextMessageMs;
    } else if (order.close) {
      await close();
      close = undefined;
      report('closed');
    } else {
      close = await start(order);
    }
  }
  // After a close the process must end by itself.
  if (close) process.exit(0);
}

/** A plug-in's export by Kafka's name for the strategy, or a custom assignor by its path. */
export async function pluginStrategy(plugin, name) {
  if (name.endsWith('.js')) return plugin.fromAssignor((await import(name)).default);
  return plugin[
    { roundrobin: 'roundRobin', 'cooperative-sticky': 'cooperativeSticky', 'load-aware': 'loadAware' }[name] ?? name
  ];
}
