import type { Cause } from '../../group/rebalance.ts';
import type { LogPattern } from './pattern.ts';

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
