import type { Cause } from '../../group/rebalance.ts';
import { BROKER } from '../../profiles/broker.ts';
import { PROFILES } from '../../profiles/clients.ts';
import type { LogPattern } from '../../profiles/logs/pattern.ts';
import type { Client } from '../../profiles/profile.ts';

/** The first row that fits a line decides it. */
export const PATTERNS: (LogPattern & { client?: Client })[] = [
  ...BROKER.logs,
  ...PROFILES.flatMap(({ name, logs }) => logs.map((pattern) => ({ ...pattern, client: name }))),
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
