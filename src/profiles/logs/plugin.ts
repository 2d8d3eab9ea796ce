import type { Cause } from '../../group/rebalance.ts';
import { type LogPattern, type ProcessingEventKind, withPlace } from './pattern.ts';

/** A member that was out comes back as a newcomer, whatever put it out. */
const CAUSES: [logged: string, cause: Cause][] = [
  ['member-joined|session-timeout|poll-timeout', 'member-joined'],
  ['partitions-changed', 'partitions-changed'],
  ['cooperative-follow-up', 'cooperative-follow-up'],
  ['load-changed', 'load-changed'],
  ['unknown', 'unknown'],
];

/** The line that a plug-in writes for each rebalance. `marker` tells its client. */
export const rebalanceLines = (marker: string): LogPattern[] =>
  CAUSES.map(([logged, cause]) => ({
    text: marker,
    kind: 'joined',
    cause,
    trait: 'from-plugin',
    shape: new RegExp(String.raw`generation\W{1,3}(?<generation>\d{1,10})\W{1,6}cause\W{1,4}(?:${logged})`),
  }));

const ofRecord = (text: string, kind: ProcessingEventKind, { source }: RegExp): LogPattern => ({
  text,
  kind,
  shape: withPlace(new RegExp(String.raw`kafka-rebalance: \[groupId=(?<group>.{1,255}?)\] TP offset OFFSET ${source}`)),
  quotesHandler: true,
});

/** What `processing` logs of a record, in any client. */
export const PROCESSING_LOGS: LogPattern[] = [
  ofRecord(
    'It is no dead letter',
    'spared-dead-letter',
    /failed in attempt (?<detail>\d{1,9}), and is retried in \S{1,20} It is no dead letter/,
  ),
  ofRecord(', and is retried in', 'retried', /failed in attempt (?<detail>\d{1,9}), and is retried/),
  ofRecord(
    ', and was sent to',
    'dead-lettered',
    /failed in attempt \d{1,9}, and was sent to (?<detail>[\w.-]{1,249})\. /,
  ),
  ofRecord('Its key waits until', 'handler-late', /(?:is still being handled|has passed)/),
  ofRecord('is given up without it', 'handler-given-up', /is still being handled/),
  ofRecord('to its dead-letter topic, and', 'dead-letter-refused', /could not be sent/),
];
