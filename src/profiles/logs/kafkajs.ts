import type { LogPattern } from './pattern.ts';

export const KAFKAJS_LOGS: LogPattern[] = [
  // KafkaJS. It logs each failed request too, without the group, so only its runner's lines count where there are any.
  {
    text: 'not aware of this member',
    kind: 'dropped',
    cause: 'session-timeout',
    shape: /re-joining the group|Response Heartbeat/,
  },
  { text: 'The group is rebalancing', kind: 'saw' },
  { text: 'Consumer has joined the group', kind: 'joined' },
  { text: 'The topic has been updated', kind: 'caused', cause: 'partitions-changed' },
  { text: 'consumer not running, exiting', kind: 'caused', cause: 'member-left' },
  { text: 'received unsubscribed topics', kind: 'foreign-member' },
  { text: 'protocols are incompatible', kind: 'foreign-member' },
];
