import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import { graded, kafkajs, read } from '../support/log-lines.ts';

const [retried, sent] = ['is retried in 1.2s', 'was sent to orders-dlt'].map(
  (outcome) =>
    (attempt, offset = 2) =>
      `orders-4 offset ${offset} failed in attempt ${attempt}, and ${outcome}. Error: no`,
);

describe.each([
  ['KafkaJS', (at, text) => kafkajs(at, `[ConsumerGroup] kafka-rebalance: ${text}`, { level: 'WARN' })],
  ["Confluent's client", (_, text) => inspect({ message: `kafka-rebalance: ${text}`, groupId: 'g' })],
])('the lines of `processing` in the log of %s', (_, line) => {
  const attempts = (times) => Array.from({ length: times }, (_, at) => line(at, retried(at + 1)));

  test('are a remark for a few retries, and a warning with the record for many', () => {
    expect(graded(attempts(6))).toEqual(['info stuck-key']);
    expect(read([line(0, retried(1, 9)), ...attempts(7)]).findings).toMatchObject([
      { code: 'stuck-key', severity: 'warning', topic: 'orders', partition: 4, offset: 2, subject: { name: 'g' } },
    ]);
  });

  test.each([
    'is still being handled after 1m. Its key waits until the handler ends.',
    'has passed processing.timeoutMs (5s). Its key waits until the handler ends.',
    'could not be sent to its dead-letter topic, and is tried again: no',
  ])('are a warning if a record %s', (text) => {
    expect(graded([line(0, `orders-4 offset 2 ${text}`)])).toEqual(['warning stuck-key']);
  });

  test('show no stuck key once the record is a dead letter', () => {
    const { findings } = read([...attempts(9), line(10, sent(10))]);
    expect(findings).toMatchObject([{ code: 'records-skipped', severity: 'info', offset: 2 }]);
    expect(findings[0].message).toContain('sent to orders-dlt.');
  });
});

test('a few attempts are a warning if they span more than a minute', () => {
  const lines = [0, 61].map((at, order) => kafkajs(at, `kafka-rebalance: ${retried(order + 1)}`));
  expect(graded(lines)).toEqual(['warning stuck-key']);
});

test("a plug-in's line that is not understood is quoted past its prefix", () => {
  const line = kafkajs(0, '[Consumer] kafka-rebalance: not committing partitions', { level: 'WARN' });
  expect(read(line).findings[0].message).toContain('"not committing partitions"');
});
