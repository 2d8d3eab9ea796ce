import { report } from './orders.js';

const ROWS_PER_WRITE = 30;

/** Buffers each partition's records, and reports them only as it writes them. Then it calls `commit` with the next offset. */
export function bufferedSink(commit) {
  const buffers = new Map();
  async function flush(topic, partition, isLost = false) {
    const rows = buffers.get(`${topic} ${partition}`) ?? [];
    buffers.delete(`${topic} ${partition}`);
    if (isLost || rows.length === 0) return;
    for (const row of rows) report('record', row);
    await commit(topic, partition, rows.at(-1).offset + 1);
  }
  return {
    async add(row) {
      const key = `${row.topic} ${row.partition}`;
      buffers.set(key, [...(buffers.get(key) ?? []), row]);
      if (buffers.get(key).length >= ROWS_PER_WRITE) await flush(row.topic, row.partition);
    },
    async onRevoke({ partitions, lost }) {
      for (const [topic, numbers] of Object.entries(partitions))
        for (const partition of numbers) await flush(topic, partition, lost);
    },
  };
}
