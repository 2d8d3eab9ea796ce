import type { LogPattern } from './pattern.ts';

export const LIBRDKAFKA_LOGS: LogPattern[] = [
  // librdkafka.
  { text: 'maximum poll interval (', kind: 'caused', cause: 'poll-timeout' },
  { text: 'group session timed out', kind: 'dropped', cause: 'session-timeout' },
  { text: '" is rebalancing', kind: 'saw', shape: /Group "(?<group>[^"]{1,255})" is rebalancing/ },
  { text: 'Inconsistent group protocol', kind: 'foreign-member' },
];
