import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import { FailureLog } from '../../src/clients/processing/failure-log.ts';
import { graded, kafkajs, read, stamp } from '../support/log-lines.ts';

const [retried, sent] = ['is retried in 1.2s', 'was sent to orders-dlt'].map(
  (outcome) =>
    (attempt, error = 'no') =>
      `failed in attempt ${attempt}, and ${outcome}. Error: ${error}`,
);

/** A line as the plug-in writes it, in the format of a logger. */
const writerFor =
  (format) =>
  (at, text, offset = 2) => {
    let line: string;
    const write = (message, fields) => {
      line = format(at, message, fields);
    };
    const task = { queue: { topic: 'orders', partition: 4 }, offset, attempts: 1 };
    const stack = `${text.replace(/^.*?Error/, 'Error')}\n    at handle (/app/dist/orders/handler.js:10:11)\n    at run (/app/dist/main.js:1:1)`;
    new FailureLog({ warn: write, error: write }, 'g').warn(text, task, { stack });
    return line;
  };

const HANDLERS_ERRORS = [
  'GET https://example.com/users?groupId=42&token=hunter2',
  'insert failed, group_id=991 member_id=hunter2',
  'bad record {"id":1,"groupId":"hunter2","due":"2001-02-03T04:05:06Z"}',
  'DNS lookup failed for example.com',
  'read tcp 10.0.0.4:51234->10.0.0.5:5432: i/o timeout',
  'Response Produce(key: 0, version: 7) Not authorized to access topics: [Topic authorization failed]',
];

describe.each([
  ['KafkaJS', (at, message, fields) => kafkajs(at, `[ConsumerGroup] ${message}`, { level: 'WARN', ...fields })],
  ["Confluent's client", (_, message, fields) => inspect({ message, ...fields })],
  ['pino', (at, msg, fields) => JSON.stringify({ level: 40, time: Date.parse(stamp(at)), ...fields, msg })],
  ['plain text', (at, message, fields) => `${stamp(at)} WARN ${message} ${JSON.stringify(fields)}`],
])('the lines of `processing` in a log of %s', (_, format) => {
  const line = writerFor(format);
  const attempts = (times, error?, from = 0) =>
    Array.from({ length: times }, (_, at) => line(from + at, retried(at + 1, error)));

  test('are a remark for a few retries, and a warning with the record for many', () => {
    expect(graded(attempts(6))).toEqual(['info stuck-key']);
    expect(read([line(0, retried(1), 9), ...attempts(7)]).findings).toMatchObject([
      { code: 'stuck-key', severity: 'warning', topic: 'orders', partition: 4, offset: 2, subject: { name: 'g' } },
    ]);
  });

  test.each(HANDLERS_ERRORS)("are read alike if the handler's error is %s", (error) => {
    expect(read(attempts(8, error)).findings).toEqual(read(attempts(8, 'no'.padEnd(error.length, 'o'))).findings);
  });

  test.each([
    ['is still being handled after 1m. Its key waits until the handler ends.', /still in its handler.*pass signal/],
    [
      'has passed processing.timeoutMs (5s). Its key waits until the handler ends.',
      /still in its handler.*pass signal/,
    ],
    ['is still being handled after 55s, so its partition is given up without it.', /next owner.*pass signal/],
    ['could not be sent to its dead-letter topic, and is tried again: no', /could not be sent.*max\.message\.bytes/],
    ['failed in attempt 2, and is retried in 1s. It is no dead letter, since', /dead letters in a row.*outage/],
  ])('are a warning with its own cure if a record then %s', (text, expected) => {
    const lines = [line(0, retried(1)), line(1, text)];
    expect(graded([line(0, text)])).toEqual(['warning stuck-key']);
    expect(graded(lines)).toEqual(['warning stuck-key']);
    expect(JSON.stringify(read(lines).findings)).toMatch(expected);
  });

  test('show no stuck key once the record is a dead letter', () => {
    const { findings } = read([...attempts(9), line(10, sent(10)), line(20, sent(10))]);
    expect(findings).toMatchObject([{ code: 'records-skipped', severity: 'info', offset: 2 }]);
    expect(findings[0].message).toContain('1 record that processing then sent to orders-dlt.');
  });

  test('show a stuck key if a dead letter is read and fails again', () => {
    expect(graded([line(0, sent(5)), ...attempts(9, 'no', 3600)])).toContain('warning stuck-key');
  });
});

test('a few attempts are a warning if they span more than a minute', () => {
  const line = writerFor(kafkajs);
  expect(graded([line(0, retried(1)), line(61, retried(2))])).toEqual(['warning stuck-key']);
});

test.each(HANDLERS_ERRORS)("KafkaJS's own line of a failed handler is read alike if the error is %s", (error) => {
  const [withError, plain] = [error, 'no'].map((stack) => {
    const fields = { groupId: undefined, topic: 'orders', partition: 4, offset: '2', stack };
    return read([0, 1, 2].map((at) => kafkajs(at, '[Runner] Error when calling eachMessage', fields))).findings;
  });
  expect(withError).toEqual(plain);
});

test("a URL in a crash's message does not name the group", () => {
  const { findings } = read(kafkajs(0, `[Consumer] Crash: KafkaJSNonRetriableError: ${HANDLERS_ERRORS[0]}`));
  expect(findings).toMatchObject([{ subject: { name: 'g' } }]);
});

test("a plug-in's line that is not understood is quoted past its prefix", () => {
  const line = kafkajs(0, '[Consumer] kafka-rebalance: not committing partitions', { level: 'WARN' });
  expect(read(line).findings[0].message).toContain('"not committing partitions"');
});
