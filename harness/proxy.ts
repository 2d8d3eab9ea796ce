import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';

/** Stands in front of a broker on 127.0.0.1, and drops the connection of any request that `refuses` picks. */
export async function startProxy(
  port: number,
  brokerPort: number,
  refuses: (apiKey: number, clientId: string) => boolean,
): Promise<() => void> {
  const sockets = new Set<Socket>();
  const server = createServer((client) => {
    const broker = connect(brokerPort, '127.0.0.1');
    for (const [one, other] of [
      [client, broker],
      [broker, client],
    ]) {
      sockets.add(one);
      one.on('error', () => {}).on('close', () => sockets.delete(one) && other.destroy());
    }
    broker.pipe(client);
    let pending = Buffer.alloc(0);
    client.on('data', (bytes) => {
      pending = Buffer.concat([pending, bytes]);
      // A request is its length, key, version, correlation id and client id.
      while (pending.length >= 4 && pending.length >= 4 + pending.readInt32BE()) {
        const request = pending.subarray(0, 4 + pending.readInt32BE());
        pending = pending.subarray(request.length);
        const clientId = request.toString('utf8', 14, 14 + request.readInt16BE(12));
        if (refuses(request.readInt16BE(4), clientId)) return void client.destroy();
        broker.write(request);
      }
    });
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
}
