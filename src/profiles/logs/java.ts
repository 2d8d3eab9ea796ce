import type { LogPattern } from './pattern.ts';

export const JAVA_LOGS: LogPattern[] = [
  // Java and kafka-python.
  {
    text: 'sending LeaveGroup request',
    kind: 'caused',
    cause: 'member-left',
    shape: /Member (?<member>\S{1,300}) sending LeaveGroup(?<reason>.{0,400})/,
  },
  { text: 'poll timeout has expired', kind: 'caused', cause: 'poll-timeout' },
  { text: 'Heartbeat poll expired', kind: 'caused', cause: 'poll-timeout' },
  {
    text: 'with the given member-id',
    kind: 'caused',
    cause: 'member-joined',
    shape: /member-id:? ?(?<member>[^\s"]{1,300})?/,
  },
  {
    text: 'Received member id',
    kind: 'caused',
    cause: 'member-joined',
    shape: /member id (?<member>\S{1,300}) for group (?<group>[^\s;]{1,255})/,
  },
  { text: 'transitioned to FENCED', kind: 'dropped', cause: 'session-timeout' },
  {
    text: 'UNKNOWN_MEMBER_ID',
    kind: 'dropped',
    cause: 'session-timeout',
    shape: /(?:HEARTBEAT|OFFSET_COMMIT) response|Attempt to heartbeat/,
  },
  {
    text: 'is not valid',
    kind: 'dropped',
    cause: 'session-timeout',
    shape: /Attempt to heartbeat failed for since member id/,
  },
  { text: 'member_id was not recognized', kind: 'dropped', cause: 'session-timeout' },
  {
    text: 'Leaving consumer group',
    kind: 'caused',
    cause: 'member-left',
    shape: /Leaving consumer group \(?(?<group>[^\s)]{1,255})(?: \(member (?<member>[^\s)]{1,300}))?/,
  },
  { text: 'cached metadata has changed', kind: 'caused', shape: /(?<reason>cached metadata has changed.{0,3000})/ },
  { text: 'subscription has changed from', kind: 'caused', cause: 'subscription-changed' },
  { text: 'need to revoke partitions', kind: 'caused', cause: 'cooperative-follow-up' },
  { text: 'Triggering follow-up rebalance', kind: 'caused', cause: 'cooperative-follow-up' },
  { text: 'group is already rebalancing', kind: 'saw' },
  { text: 'since group is rebalancing', kind: 'saw' },
  { text: 'because it is rebalancing', kind: 'saw', shape: /for group (?<group>\S{1,255}) because/ },
  { text: 'is rebalancing; rejoining', kind: 'saw', shape: /Group (?<group>\S{1,255}) is rebalancing/ },
  {
    text: 'Successfully joined group',
    kind: 'joined',
    shape:
      /joined group (?:(?!with )(?<group>\S{1,255}) )?(?:with generation |<Generation )(?:Generation\{generationId=)?(?<generation>\d{1,10})/,
  },
  { text: 'CommitFailedE', kind: 'commit-failed' },
  { text: 'Subscribed to topic(s):', kind: 'subscribed', shape: /topic\(s\): (?<detail>[\w., -]{1,1000})/ },
  { text: 'to partition(s):', kind: 'assigned-by-hand', shape: /(?:Subscribed|Assigned) to partition/ },
  { text: 'FencedInstanceIdException', kind: 'instance-fenced' },
  { text: 'InconsistentGroupProtocol', kind: 'foreign-member' },
];
