import type { Key, Value } from '../profiles/keys.ts';

/** A fix that is not yet written in any client's settings. An amount is left out where the evidence gives none. */
export type Remedy =
  /** Until the work between two polls or heartbeats takes at most half of its limit. `workMs` is for a batch of unknown size. */
  | {
      kind: 'shorten-batch' | 'lengthen-work-limit' | 'heartbeat-in-background' | 'pause-while-working';
      recordMs?: number;
      workMs?: number;
    }
  /** To `toMs`, or as near as the broker allows if that is still `atLeastMs`. */
  | { kind: 'lengthen-session'; toMs?: number; atLeastMs?: number }
  | { kind: 'shorten-session' | 'refresh-metadata-sooner'; toMs: number }
  | { kind: 'lengthen-rebalance-timeout' }
  | { kind: 'shorten-heartbeat' }
  | { kind: 'heartbeat-in-handler' }
  | { kind: 'use-static-membership' }
  | { kind: 'rebalance-incrementally' }
  /** `totals` evens what members hold in all, `each-topic` what they hold of every topic, and `work` their traffic. */
  | { kind: 'balance'; what: 'totals' | 'each-topic' | 'work'; onlyBySetting?: boolean }
  | { kind: 'start-from-earliest' }
  | { kind: 'commit-after-handling' }
  | { kind: 'set'; key: Key; to: Value }
  | { kind: 'unset'; key: Key }
  /** `handlers` partitions at once, of the `held` that a member has. Or as threads, until the group has `members`. */
  | ({ kind: 'handle-by-partition'; handlers: number; held: number } & Growth)
  /** With `onlyBySetting`, a client that would need new code has a cheaper cure. */
  | { kind: 'handle-by-key'; handlers?: number; needsKeyOrder: boolean; onlyBySetting?: boolean }
  | { kind: 'handle-in-any-order'; handlers: number }
  | ({ kind: 'add-members'; headroom: number | undefined } & Growth)
  | { kind: 'dead-letter'; topic: string | undefined }
  /** Several as one change, each on top of the one before. */
  | { kind: 'together'; remedies: Remedy[] }
  | ForAnyClient;

/** From `size` members of a group to `members`. */
interface Growth {
  size: number;
  members: number;
  /** In partitions. */
  largestTopic: number;
}

/** Something for a person to do, which names no client's setting. `otherwise` is an alternative to the remedy before it. */
type ForAnyClient = { kind: 'act' | 'otherwise'; text: string; command?: string; asksFor?: FurtherInput };

const BACKLOG_KINDS = [
  'handle-by-partition',
  'handle-by-key',
  'handle-in-any-order',
  'add-members',
  'dead-letter',
] as const;
export type BacklogKind = (typeof BACKLOG_KINDS)[number];

export const isBacklogRemedy = ({ kind }: Remedy): boolean => BACKLOG_KINDS.some((each) => each === kind);
export const isForAnyClient = (remedy: Remedy): remedy is ForAnyClient =>
  remedy.kind === 'act' || remedy.kind === 'otherwise';

/** What a finding can ask for. A page asks for it in its own words, since it has fields for options. */
export type FurtherInput = 'processing' | 'live-group' | 'fewer-lines' | 'comparison' | 'client';

export const act = (text: string): Remedy => ({ kind: 'act', text });

export const otherwise = (text: string): Remedy => ({ kind: 'otherwise', text });

export const askFor = (asksFor: FurtherInput, text: string): Remedy => ({ kind: 'act', text, asksFor });

export const GIVE_PROCESSING: Remedy = askFor(
  'processing',
  'Give --processing with the time that the slowest record takes, to have the settings checked against it.',
);
export const COMPARE_STRATEGIES: Remedy = askFor('comparison', 'Run compare to see what each strategy would give.');

/** The command is kept apart, so that it can be shown on a line of its own. */
export const actBy = (text: string, command: string): Remedy => ({ kind: 'act', text: `${text} ${command}`, command });

/** For a handler that exceeds the time allowed between two polls or heartbeats. */
export function slowWorkRemedies(recordMs?: number, workMs?: number): Remedy[] {
  return [
    { kind: 'shorten-batch', recordMs, workMs },
    { kind: 'heartbeat-in-background', recordMs, workMs },
    { kind: 'lengthen-work-limit', recordMs, workMs },
    { kind: 'heartbeat-in-handler' },
    { kind: 'pause-while-working', recordMs, workMs },
  ];
}
