import type { Cause } from '../../group/rebalance.ts';
import { type LogPattern, withPlace } from './pattern.ts';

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

const ofRecord = (text: string, kind: LogPattern['kind'], { source }: RegExp): LogPattern => ({
  text,
  kind,
  shape: withPlace(new RegExp(`kafka-rebalance: TP offset OFFSET ${source}`)),
});

/** What `processing` logs of a record, in any client. */
export const PROCESSING_LOGS: LogPattern[] = [
  ofRecord(', and is retried in', 'key-waits', /failed in attempt (?<detail>\d{1,9}), and is retried/),
  ofRecord(
    ', and was sent to',
    'dead-lettered',
    /failed in attempt \d{1,9}, and was sent to (?<detail>[\w.-]{1,249})\. /,
  ),
  ofRecord('Its key waits until', 'key-waits', /(?:is still being handled|has passed)/),
  ofRecord('to its dead-letter topic, and', 'key-waits', /could not be sent/),
];
