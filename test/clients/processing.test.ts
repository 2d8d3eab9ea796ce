// The processing option and the consumer's status, in the real KafkaJS on fake brokers and in virtual time.
import { AsyncLocalStorage } from 'node:async_hooks';
import kafkajs from 'kafkajs';
import { describe, expect, test } from 'vitest';
import { FetchSizes } from '../../src/clients/kafkajs/fetch-sizes.ts';
import { fromAssignor, statusOf } from '../../src/clients/kafkajs/index.ts';
import * as platformatic from '../../src/clients/platformatic/index.ts';
import { isRetriable } from '../../src/clients/processing/dead-letters.ts';
import { copyOutOfSparseReplies } from '../../src/clients/processing/records.ts';
import { graded } from '../support/log-lines.ts';
import { onCluster } from '../support/on-cluster.ts';
import { inVirtualTime, sleep } from '../support/virtual-time.ts';

const NEVER = new Promise(() => {});
const failOn =
  (offset) =>
  ({ message }) => {
    if (message.offset === offset) throw new Error('The database is down');
  };
const joinsIn = ({ requests }) => requests.filter(({ api }) => api === 'JoinGroup').length;

describe('with processing', () => {
  test('a record that fails for an hour holds up its key alone, and causes neither a crash nor a rebalance', () =>
    onCluster({ a: 1 }, async ({ cluster, start, records, commits }) => {
      const member = await start({ plugin: { processing: {} }, onMessage: failOn('1') });
      const joins = joinsIn(cluster);
      cluster.write(8);
      await sleep(3_500_000);
      expect(records()).toEqual([0, 2, 3, 4, 5, 7].map((offset) => `a-0 ${offset}`));
      expect([commits(), joinsIn(cluster), member.all('CRASH')]).toEqual([[1], joins, []]);
      expect(statusOf(member.consumer)).toMatchObject({ ready: true, running: 0, waiting: 1, retrying: 1 });
      expect(statusOf(member.consumer).oldestAgeMs).toBeGreaterThan(3_490_000);
      expect(member.log).toContainEqual(expect.stringMatching(/a-0 offset 1 failed in attempt 1, .*database is down/));
      expect(graded(member.log)).toContain('warning stuck-key');
    }));

  test('a record that takes ten minutes is logged with its place, and the member stays', () =>
    onCluster({ a: 1 }, async ({ cluster, start, commits }) => {
      const member = await start({ plugin: { processing: {} }, onMessage: () => sleep(600_000) });
      const joins = joinsIn(cluster);
      cluster.write();
      await sleep(605_000);
      expect([commits(), joinsIn(cluster)]).toEqual([[1], joins]);
      expect(member.log.filter((line) => line.includes('a-0 offset 0 is still being handled'))).toHaveLength(1);
      expect(graded(member.log)).toContain('warning stuck-key');
    }));

  test('timeoutMs aborts the signal, and the next attempt waits until the handler has ended', () =>
    onCluster({ a: 1 }, async ({ cluster, start, commits }) => {
      const seen = [];
      const onMessage = async ({ attempt, signal }) => {
        seen.push(`attempt ${attempt}`);
        signal.addEventListener('abort', () => seen.push(signal.reason.name));
        if (attempt === 1) await sleep(30_000);
        seen.push('end');
      };
      await start({ plugin: { processing: { concurrency: 5, timeoutMs: 100 } }, onMessage });
      cluster.write();
      await sleep(35_000);
      expect([seen, commits()]).toEqual([['attempt 1', 'TimeoutError', 'end', 'attempt 2', 'end'], [1]]);
    }));

  test.for([
    ['key', 'key', 10],
    ['partition', 'partition', 2],
    ['none', 'none', 40],
    ['a function', ({ offset }) => String(offset % 3), 6],
    ['a function that throws', () => JSON.parse('{'), 2],
  ])('ordered by %s, two partitions with five keys run as many handlers as that allows', ([, orderBy, expected]) =>
    onCluster({ a: 2 }, async ({ cluster, start }) => {
      const member = await start({ plugin: { processing: { concurrency: 100, orderBy } }, onMessage: () => NEVER });
      cluster.write(20);
      await sleep(5000);
      expect(statusOf(member.consumer)).toMatchObject({ running: expected, waiting: 40 - expected });
    }),
  );

  test('a member that is cut off for its session aborts its signals and commits nothing', () =>
    onCluster({ a: 1 }, async ({ cluster, start }) => {
      const [signals, committers] = [[], []];
      const onMessage = ({ signal }) => signals.push(signal) && sleep(60_000);
      const first = await start({ plugin: { processing: {} }, onMessage });
      cluster.write();
      await sleep(3000);
      cluster.network = (client) => ({ delayMs: 1, fault: client === first.name && 'reset' });
      cluster.onCommit = ({ client }) => committers.push(client);
      const second = await start({ plugin: { processing: {} } });
      await sleep(10_000);
      expect(signals[0].aborted).toBe(true);
      await sleep(80_000);
      expect([signals.map(({ aborted }) => aborted), committers]).toEqual([[true], [second.name]]);
    }));

  test('stop() and run() repeat nothing, and leave nothing in the counts', () =>
    onCluster({ a: 2 }, async ({ cluster, start, records }) => {
      const onMessage = (payload) => sleep(500).then(() => failOn('0')(payload));
      const member = await start({ plugin: { processing: { concurrency: 4 } }, onMessage });
      cluster.write(20);
      await sleep(1200);
      await member.consumer.stop();
      expect(statusOf(member.consumer)).toMatchObject({ state: 'stopped', running: 0, waiting: 0, retrying: 0 });
      await member.run();
      await sleep(30_000);
      expect([records().length, new Set(records()).size]).toEqual([32, 32]);
    }));

  test("a seek past a handler's own record keeps an earlier one that has failed", () =>
    onCluster({ a: 1 }, async ({ cluster, start, records }) => {
      const onMessage = ({ topic, partition, message, attempt }, consumer) => {
        if (attempt === 1) failOn('0')({ message });
        if (message.offset === '1') consumer.seek({ topic, partition, offset: '3' });
      };
      await start({ plugin: { processing: {} }, onMessage });
      cluster.write(4);
      await sleep(10_000);
      expect(records()).toEqual(['a-0 0', 'a-0 1', 'a-0 3']);
    }));

  test('a handler that resumes a partition does not pass its async context on', () =>
    onCluster({ a: 1 }, async ({ cluster, start }) => {
      const [storage, stores] = [new AsyncLocalStorage(), []];
      const onMessage = ({ message, pause }) => {
        stores.push(storage.getStore());
        if (message.offset === '0') storage.run('first', () => void sleep(200).then(pause()));
      };
      await start({ plugin: { processing: {} }, onMessage });
      cluster.write(2);
      await sleep(3000);
      expect(stores).toEqual([undefined, undefined]);
    }));

  test('a broker with a low offset.metadata.max.bytes still gets commits', () =>
    onCluster({ a: 1 }, async ({ cluster, start, commits }) => {
      cluster.metadataLimit = 200;
      let isStuck = true;
      const member = await start({
        plugin: { processing: { concurrency: 10 } },
        onMessage: (payload) => isStuck && failOn('3')(payload),
      });
      cluster.write(5000);
      await sleep(20_000);
      expect(commits()).toEqual([3]);
      isStuck = false;
      await sleep(60_000);
      expect(commits()).toEqual([5000]);
      expect(member.log).toContainEqual(expect.stringContaining('Raise offset.metadata.max.bytes'));
    }));

  test('autoCommit: false is refused with the reason', () =>
    onCluster({ a: 1 }, ({ start }) =>
      expect(start({ plugin: { processing: {} }, run: { autoCommit: false } })).rejects.toThrow(
        /not work with auto-commit turned off, because/,
      ),
    ));

  test('a partition is asked for its share or a batch, and without a limit once it keeps bringing nothing', () =>
    inVirtualTime(1, async () => {
      const sizes = new FetchSizes({ shareInBytes: (recordBytes) => 5 * recordBytes });
      const place = { topic: 'a', partition: 0 };
      const fetched = (length) => {
        const messages = new Array(length).fill({
          value: Buffer.alloc(84),
          batchContext: { lastOffsetDelta: length - 1 },
        });
        sizes.note({ ...place, messages, fetchedOffset: '0', highWatermark: '99' });
        return sizes.maxBytesOf(place);
      };
      expect([fetched(1), fetched(10), fetched(0)]).toEqual([500, 1561, 1561]);
      await sleep(600);
      expect([fetched(0), fetched(20)]).toEqual([Infinity, 3061]);
    }));

  test("the few records that are left of a fetch's reply do not keep it alive", () => {
    const reply = Buffer.alloc(1e6, 'x');
    const message = { key: reply.subarray(0, 3), value: reply.subarray(3, 8), headers: { h: [reply.subarray(8, 9)] } };
    const task = { message, bytes: 9 };
    copyOutOfSparseReplies([task]);
    const { key, value, headers } = task.message;
    expect(task.message).toEqual(message);
    expect([key, value, headers.h[0]].map(({ buffer }) => buffer.byteLength)).toEqual([3, 5, 1]);
  });
});

describe('without processing', () => {
  test('the state tells that a member has left over a hung handler, and the counts what it holds', () =>
    onCluster({ a: 1 }, async ({ cluster, start }) => {
      const states = [];
      const plugin = { onStateChange: (state) => states.push(state) };
      const { consumer } = await start({
        plugin,
        onMessage: ({ message }) => message.offset === '2' && sleep(100_000),
      });
      cluster.write(10);
      await sleep(90_000);
      expect(statusOf(consumer)).toMatchObject({ state: 'stalled', ready: false, running: 1, waiting: 7 });
      expect(statusOf(consumer).oldestAgeMs).toBeGreaterThan(89_000);
      await sleep(30_000);
      await consumer.disconnect();
      expect(states).toEqual(['joining', 'ready', 'stalled', 'joining', 'ready', 'stopping', 'stopped']);
    }));

  test("a member stays ready through others' rebalances, and is not ready while the coordinator does not answer", () =>
    onCluster({ a: 4 }, async ({ cluster, start }) => {
      const states = [];
      const { consumer } = await start({ plugin: { onStateChange: (state) => states.push(state) } });
      await (await start()).consumer.disconnect();
      await sleep(10_000);
      cluster.network = () => ({ delayMs: 1, fault: 'lost' });
      await sleep(10_000);
      expect([states, statusOf(consumer).ready]).toEqual([['joining', 'ready', 'unreachable'], false]);
    }));
});

test.for([
  [{ procesing: {} }, /procesing.*processing/],
  [{ processing: { concurency: 5 } }, /concurency.*concurrency/],
  [{ processing: true }, /processing must be/],
  [{ processing: { concurrency: 0 } }, /processing.concurrency must be/],
  [{ processing: { concurrency: Number.NaN } }, /processing.concurrency must be/],
  [{ processing: { orderBy: 'keys' } }, /processing.orderBy must be 'key'/],
  [{ processing: { orderBy: async () => 'k' } }, /Remove `async`/],
  [{ processing: { deadLetterTopic: 'a b' } }, /processing.deadLetterTopic must be a topic name/],
  [{ processing: { timeoutMs: '5s' } }, /processing.timeoutMs must be a number of milliseconds/],
  [{ onStateChange: 'log' }, /onStateChange must be a function/],
])('refuses the options %j at once', ([options, message]) => {
  expect(() => fromAssignor('sticky', options)).toThrow(message);
});

test("a client's own error that it will not retry does not use up a record's attempts", () => {
  const gaveUp = new kafkajs.KafkaJSNumberOfRetriesExceeded(new Error('Closed'), { retryCount: 5 });
  const errors = [gaveUp, new kafkajs.KafkaJSNonRetriableError('Bad'), { retriable: false }, 'text', null];
  expect(errors.map(isRetriable)).toEqual([true, false, false, true, true]);
});

test('the plug-in for @platformatic/kafka refuses processing, with the reason', () => {
  expect(() => platformatic.fromAssignor('sticky', { processing: {} })).toThrow(/neither pause one partition/);
});
