import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

/** A `socketFactory` for KafkaJS that holds all that is sent back for `delayMs()`, and keeps it in order. */
export const slowSockets =
  (delayMs) =>
  ({ host, port, onConnect }) => {
    const socket = connect({ host, port }, onConnect);
    let last;
    for (const method of ['write', 'end']) {
      const now = socket[method].bind(socket);
      socket[method] = (...args) => {
        if (!last && !delayMs()) return now(...args);
        last = Promise.all([last, sleep(delayMs())]).then(() => socket.writable && now(...args));
      };
    }
    return socket;
  };
