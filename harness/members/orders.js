import { createInterface } from 'node:readline';

export function report(event, fields) {
  console.log(JSON.stringify({ event, ...fields }));
}

/** Follows the orders described in harness/member.ts. `start` resolves to a function that closes the consumer. */
export async function followOrders(start) {
  let close;
  report('ready');
  for await (const line of createInterface({ input: process.stdin })) {
    const order = JSON.parse(line);
    if (order.close) {
      await close();
      report('closed');
    } else {
      close = await start(order);
    }
  }
  process.exit(0);
}

/** A plug-in's export by Kafka's name for the strategy, or a custom assignor by its path. */
export async function pluginStrategy(plugin, name) {
  if (name.endsWith('.js')) return plugin.fromAssignor((await import(name)).default);
  return plugin[{ roundrobin: 'roundRobin', 'cooperative-sticky': 'cooperativeSticky' }[name] ?? name];
}
