import { invalid } from '../text/error.ts';
import { asMapping, asWholeNumber, checkKeys, mustBe } from '../text/shape.ts';
import type { SchedulerSettings } from './scheduler.ts';

export interface ProcessingOptions<Keyed> {
  /** How many handlers this member runs at once, over all its partitions. The default is 1. */
  concurrency?: number | undefined;
  /** What stays in order within a partition. The default is `key`, under which records without a key stay in order among themselves. */
  orderBy?: 'key' | 'partition' | 'none' | ((record: Keyed) => string | null | undefined) | undefined;
  /** A name, or a function from the record's topic to a name. Without it, a record is retried for ever. */
  deadLetterTopic?: string | ((topic: string) => string) | undefined;
  /** How often a record is tried before it goes to the dead-letter topic. The default is 5. */
  attempts?: number | undefined;
  /** The first wait before a retry. It doubles, with jitter, up to a minute. The default is 1000. */
  backoffMs?: number | undefined;
  /** Aborts the attempt's `signal`, and the attempt counts as failed. */
  timeoutMs?: number | undefined;
  /** How many unfinished records a partition can hold before its other keys may have to wait. The default is 10,000. */
  bufferRecords?: number | undefined;
  /** The same in bytes. The default is 16 MiB. */
  bufferBytes?: number | undefined;
}

export interface ProcessingSettings<Keyed> extends SchedulerSettings {
  orderBy: NonNullable<ProcessingOptions<Keyed>['orderBy']>;
  /** Throws if the program's function gives no topic name. */
  deadLetterTopicOf: ((topic: string) => string) | undefined;
  timeoutMs: number | undefined;
}

/** Unless the program gives its client another. */
export const COMMIT_INTERVAL_MS = 1000;

const KEYS = [
  'concurrency',
  'orderBy',
  'deadLetterTopic',
  'attempts',
  'backoffMs',
  'timeoutMs',
  'bufferRecords',
  'bufferBytes',
] as const;
const ORDERS: unknown[] = ['key', 'partition', 'none'];
const TOPIC_NAME = /^(?!\.\.?$)[\w.-]{1,249}$/;
/** A timer takes no more than 2^31 ms, and fires at once if given more. */
const LONGEST_WAIT_MS = 24 * 3_600_000;

const pathTo = (key: string): string[] => ['processing', key];

export function readProcessing<Keyed>(value: ProcessingOptions<Keyed>): ProcessingSettings<Keyed> {
  checkKeys(asMapping(value, ['processing'], '{ concurrency: 100 }'), KEYS, ['processing']);
  const { orderBy = 'key', deadLetterTopic } = value;
  if (typeof orderBy !== 'function' && !ORDERS.includes(orderBy))
    throw mustBe(`'key', 'partition', 'none' or a function`, orderBy, pathTo('orderBy'));
  if (orderBy.constructor.name === 'AsyncFunction')
    throw invalid('processing.orderBy must return its key at once. Remove `async` from it.', pathTo('orderBy'));
  if (deadLetterTopic !== undefined && typeof deadLetterTopic !== 'function') asTopicName(deadLetterTopic);
  const count = (key: (typeof KEYS)[number], usual: number): number =>
    value[key] === undefined ? usual : asWholeNumber(value[key], pathTo(key), 1);
  return {
    concurrency: count('concurrency', 1),
    orderBy,
    hasDeadLetterTopic: deadLetterTopic !== undefined,
    deadLetterTopicOf: deadLetterTopic === undefined ? undefined : (topic) => nameFor(topic, deadLetterTopic),
    attempts: count('attempts', 5),
    backoffMs: asWait(value.backoffMs, 'backoffMs', 0) ?? 1000,
    timeoutMs: asWait(value.timeoutMs, 'timeoutMs', 1),
    bufferRecords: count('bufferRecords', 10_000),
    bufferBytes: count('bufferBytes', 16 * 2 ** 20),
  };
}

function asWait(value: unknown, key: string, leastMs: number): number | undefined {
  if (value === undefined || (typeof value === 'number' && value >= leastMs && value <= LONGEST_WAIT_MS)) return value;
  throw mustBe(`a number of milliseconds from ${leastMs} to ${LONGEST_WAIT_MS}`, value, pathTo(key));
}

function asTopicName(name: unknown): string {
  if (typeof name === 'string' && TOPIC_NAME.test(name)) return name;
  const expected = 'a topic name (letters, digits, dots, dashes or underscores), or a function that returns one';
  throw mustBe(expected, name, pathTo('deadLetterTopic'));
}

function nameFor(topic: string, option: string | ((topic: string) => string)): string {
  const name = asTopicName(typeof option === 'string' ? option : option(topic));
  if (name !== topic) return name;
  const message = `processing.deadLetterTopic for ${topic} is that topic itself, so a failing record would come back for ever. Name another topic, or do not subscribe to this one.`;
  throw invalid(message, pathTo('deadLetterTopic'));
}
