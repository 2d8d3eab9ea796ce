import type { LogPattern } from './pattern.ts';
import { rebalanceLines } from './plugin.ts';

/** It logs each failed request as `Response Api(key: …)`, without the group, before its runner acts on it. */
export const KAFKAJS_LOGS: LogPattern[] = [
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
  { text: 'protocols are incompatible', kind: 'no-common-strategy' },
  { text: 'Crash: ', kind: 'fatal', shape: /Crash: (?<detail>KafkaJS\w{1,60}|\w{0,60}Error):/ },
  { text: 'Restarting the consumer in', kind: 'joining' },
  {
    text: 'not aware of this member',
    kind: 'dropped',
    cause: 'session-timeout',
    shape: /re-joining the group|Response Heartbeat/,
  },
  { text: 'not aware of this member', kind: 'commit-failed', shape: /Response OffsetCommit|KafkaJS/ },
  { text: 'The group is rebalancing', kind: 'saw', trait: 'starts-waiting', shape: /re-joining/ },
  { text: 'The group is rebalancing', kind: 'saw' },
  { text: 'Specified group generation id is not', kind: 'saw', shape: /Response |KafkaJS/ },
  { text: 'Consumer has joined the group', kind: 'joined', trait: 'new-id-is-a-join' },
  { text: 'opic has been updated', kind: 'caused', cause: 'partitions-changed' },
  { text: 'consumer not running, exiting', kind: 'caused', cause: 'member-left' },
  { text: 'received unsubscribed topics', kind: 'foreign-topics' },
  { text: 'not the correct coordinator for this group', kind: 'coordinator-moved' },
  { text: 'The group coordinator is not available', kind: 'coordinator-moved' },
  { text: 'is loading and hence can', kind: 'coordinator-moved' },
  { text: 'Failed to find group coordinator', kind: 'coordinator-unreachable' },
];
