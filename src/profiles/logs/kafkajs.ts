import { type LogPattern, withPlace } from './pattern.ts';
import { PROCESSING_LOGS, rebalanceLines } from './plugin.ts';

/** Its fields come in this order, whatever the logger. */
const PLACE = String.raw`topic\W{1,4}(?<topic>[\w.-]{1,249})\W{1,6}partition\W{1,3}(?<partition>\d{1,9})`;
const FAILED_AT = withPlace(new RegExp(String.raw`${PLACE}\W{1,6}offset\W{1,4}OFFSET`));
const HANDLER_FAILED = { kind: 'record-failed', quotesHandler: true } as const;

/** It logs each failed request as `Response Api(key: …)`, without the group, before its runner acts on it. */
export const KAFKAJS_LOGS: LogPattern[] = [
  ...PROCESSING_LOGS,
  // This package's plug-in. KafkaJS's own lines about joining then tell only of the rebalances that change its partitions.
  ...rebalanceLines('kafka-rebalance: rebalanced'),
  { text: 'kafka-rebalance: the member made no', kind: 'caused', cause: 'poll-timeout', trait: 'from-plugin' },
  {
    text: 'kafka-rebalance: the member was',
    kind: 'dropped',
    cause: 'session-timeout',
    trait: 'from-plugin',
    shape: /session-timeout/,
  },
  { text: 'kafka-rebalance: the member was', kind: 'dropped', trait: 'from-plugin' },
  { text: 'joined with the same instanceId', kind: 'instance-fenced' },
  { text: 'has not answered for a whole session', kind: 'coordinator-unreachable' },
  { text: 'Error when calling eachBatch', ...HANDLER_FAILED, trait: 'first-of-batch', shape: FAILED_AT },
  { text: 'Error when calling eachMessage', ...HANDLER_FAILED, shape: FAILED_AT },
  { text: 'Error when calling each', ...HANDLER_FAILED },
  { text: 'Offset out of range, resetting to', kind: 'out-of-range', shape: new RegExp(`${PLACE}|$`) },
  { text: 'Crash: ', kind: 'fatal', shape: /Crash: (?<detail>KafkaJS\w{1,60}|\w{0,60}Error):/ },
  { text: 'Restarting the consumer in', kind: 'joining' },
  { text: '[Consumer] Starting', kind: 'subscribed' },
  {
    text: 'not aware of this member',
    kind: 'dropped',
    cause: 'session-timeout',
    shape: /re-joining the group|Response Heartbeat/,
  },
  { text: 'The group is rebalancing', kind: 'saw', trait: 'starts-waiting', shape: /re-joining/ },
  {
    text: 'Consumer has joined the group',
    kind: 'joined',
    trait: 'new-id-is-a-join',
    shape: /memberAssignment\W{1,3}\{(?<detail>)\}/,
  },
  { text: 'Consumer has joined the group', kind: 'joined', trait: 'new-id-is-a-join' },
  { text: 'opic has been updated', kind: 'caused', cause: 'partitions-changed' },
  { text: 'consumer not running, exiting', kind: 'caused', cause: 'member-left' },
  { text: 'received unsubscribed topics', kind: 'foreign-topics' },
  { text: 'Failed to find group coordinator', kind: 'coordinator-unreachable' },
  { text: 'Failed to connect to ', kind: 'broker-unreachable', shape: /to (?:seed )?broker/ },
  { text: '[Connection] Connection ', kind: 'broker-unreachable', shape: /Connection (?:error|timeout)/ },
  // The path in a stack trace, where pnpm has installed it.
  { text: 'kafkajs@', kind: 'version', shape: /kafkajs@(?<detail>\d\.\d{1,2}\.\d{1,2})\// },
];
