import type { SignKind } from '../../diagnose/logs/sign.ts';
import type { Cause } from '../../group/cause.ts';

interface Pattern {
  /** Plain text that the line must have. Lines without any pattern's are never looked at. */
  text: string;
  kind: SignKind;
  /** With the named groups `group`, `member`, `reason`, `generation` or `detail`. Every repeat is bounded. */
  shape?: RegExp;
  cause?: Cause;
}

/** The first row that fits a line decides it. */
export const PATTERNS: Pattern[] = [
  // The broker, classic protocol.
  {
    text: 'Preparing to rebalance group',
    kind: 'start',
    shape:
      /Preparing to rebalance group (?<group>.{1,255}?) (?:in state \w{1,30} )?with old generation (?<generation>\d{1,10})(?<reason>.{0,1500})/,
  },
  { text: 'Assignment received from leader', kind: 'end', shape: / for group (?<group>.{1,255}?) for generation \d/ },
  { text: 'is now empty', kind: 'end', shape: /Group (?<group>.{1,255}?) with generation \d{1,10} is now empty/ },
  {
    text: 'has left group',
    kind: 'reason',
    cause: 'member-left',
    shape:
      /[Mm]ember (?:MemberMetadata\(memberId=)?(?<member>[^\s,]{1,300}).{0,1500}? has left group (?:(?<group>\S{1,255}) )?through(?<reason>.{0,300})/,
  },
  // The broker, new protocol.
  {
    text: 'joins the consumer group',
    kind: 'start',
    cause: 'member-joined',
    shape: /[Mm]ember (?<member>\S{1,300})(?: with instance id \S{1,300})? joins the consumer group/,
  },
  {
    text: 'left the consumer group',
    kind: 'start',
    cause: 'member-left',
    shape: /[Mm]ember (?<member>\S{1,300})(?: with instance id \S{1,300})? left the consumer group/,
  },
  {
    text: 'fenced from the group because',
    kind: 'start',
    shape: /Member (?<member>\S{1,300}) fenced from the group because(?<reason>.{0,200})/,
  },
  {
    text: 'updated its subscribed',
    kind: 'start',
    cause: 'subscription-changed',
    shape: /Member (?<member>\S{1,300}) updated its subscribed/,
  },
  { text: 'Bumped group epoch', kind: 'epoch' },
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
  // librdkafka.
  { text: 'maximum poll interval (', kind: 'caused', cause: 'poll-timeout' },
  { text: 'group session timed out', kind: 'dropped', cause: 'session-timeout' },
  { text: '" is rebalancing', kind: 'saw', shape: /Group "(?<group>[^"]{1,255})" is rebalancing/ },
  { text: 'Inconsistent group protocol', kind: 'foreign-member' },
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

/** The broker's and the client's stated reasons. The first row that fits decides. */
const REASONS: [RegExp, Cause][] = [
  [/poll timeout has expired|failed to transition from epoch|max.poll.interval/, 'poll-timeout'],
  [/Adding new member/, 'member-joined'],
  [/heartbeat expiration|session expired|pending sync request expiration/, 'session-timeout'],
  [/LeaveGroup/, 'member-left'],
  [/need to revoke partitions/, 'cooperative-follow-up'],
  [/subscription has changed/, 'subscription-changed'],
  [/metadata has changed/, 'partitions-changed'],
];

export function causeIn(reason: string): Cause | undefined {
  // Java gives this reason for new topics in the subscription too. Its own log shows which it was.
  const [, before, after] = reason.match(/changed from (.{1,1500}) at the beginning of the rebalance to (.*)/) ?? [];
  const topics = (snapshot = ''): string =>
    (snapshot.match(/[{ ][\w.-]{1,255}(?==[[\d])/g) ?? [])
      .map((name) => name.slice(1))
      .sort()
      .join();
  if (topics(before) !== topics(after)) return 'subscription-changed';
  return REASONS.find(([pattern]) => pattern.test(reason))?.[1];
}

export function memberIn(reason: string): string | undefined {
  return reason.match(/(?:(?:member|[Ll]eader|for(?= [^\sm])) |request for \()([^\s,()]{1,300})/)?.[1];
}
