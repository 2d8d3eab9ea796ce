import type { Cause } from '../../group/rebalance.ts';

/**
 * What brokers and clients give as reasons. The first row that fits and has a cause decides it. Only what a row matches
 * is ever shown, since an application can put any text into a reason.
 */
const REASONS: [RegExp, Cause?][] = [
  [/Adding new member/, 'member-joined'],
  [/Updating metadata for (?:static )?member/],
  [/re-joining group during \w{1,30}/],
  [/selectedProtocol will change/],
  [/[Ee]rror (?:[A-Z_]{1,60} )?when storing group assignment/],
  [/heartbeat expiration|session expired/, 'session-timeout'],
  [/pending sync request expiration/],
  [/poll timeout has expired|failed to transition from epoch|max.poll.interval/, 'poll-timeout'],
  [/LeaveGroup/, 'member-left'],
  [/need to revoke partitions/, 'cooperative-follow-up'],
  [/subscription has changed|Subscription modified/, 'subscription-changed'],
  [/metadata has changed|Metadata for subscribed/, 'partitions-changed'],
  [/the consumer is being closed|the consumer unsubscribed from all topics|group is already rebalancing/],
  [/rebalance enforced by user|triggered followup rebalance|assignment does not match the current subscription/],
  [/rebalance failed due to \w{1,60}Exception|encountered [A-Z_]{1,60} from [A-Z_]{1,30} response/],
];

export function causeIn(reason: string): Cause | undefined {
  // Java gives this reason for new topics in the subscription too. Its own log shows which it was.
  const [, before, after] =
    reason.match(/changed from (.{1,1500}?) (?:at the beginning of the rebalance )?to (.*)/) ?? [];
  const topics = (snapshot = ''): string =>
    (snapshot.match(/[{ ][\w.-]{1,255}(?==[[\d])/g) ?? [])
      .map((name) => name.slice(1))
      .sort()
      .join();
  if (topics(before) !== topics(after)) return 'subscription-changed';
  return REASONS.find(([pattern, cause]) => cause && pattern.test(reason))?.[1];
}

/** The known phrases of a reason. */
export function gistOf(reason: string): string | undefined {
  return REASONS.flatMap(([pattern]) => reason.match(pattern) ?? []).join('; ') || undefined;
}

export function memberIn(reason: string): string | undefined {
  return reason.match(
    /(?:(?:member|[Ll]eader|for(?= [^\sms])) |request for \(|Removing (?:\w{0,10}Set\(|\[))([^\s,()\]]{1,300})/,
  )?.[1];
}

/** Scala prints `Set(a, b)` and Java `[a, b]`. */
export function membersIn(list: string): string[] {
  return (list.match(/[([]([^)\]]*)/)?.[1] ?? '').split(', ').filter(Boolean);
}
