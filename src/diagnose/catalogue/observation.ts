import type { Load } from '../../advice/cures.ts';
import type { Severity } from '../../advice/finding.ts';
import type { Cause } from '../../group/rebalance.ts';
import type { Departure, MemberName, Place } from '../members/departure.ts';
import type { OpenTransaction, TopicPartition } from '../timeline/events.ts';

/** The worst first. */
export const STATUSES = ['rebalancing', 'stalled', 'falling-behind', 'empty', 'unknown', 'catching-up', 'ok'] as const;
export type Status = (typeof STATUSES)[number];

/** Whom, where and what time something is about. */
export interface Scope {
  /** Empty where it is about the whole group, or the evidence names no member. */
  members: MemberName[];
  fromMs: number | undefined;
  toMs: number | undefined;
  partitions?: readonly TopicPartition[];
  /** The one that matters most. */
  place?: Place | undefined;
}

/** The measured harm to records that wait. No cause lowers its severity. */
export interface Lateness {
  severity: Severity;
  /** That of the oldest record. */
  ageMs: number;
  lag: number;
  /** How long that record's partition has had no commit. */
  stillMs: number;
  usualMs: number | undefined;
  deadlineMs: number;
}

/** A member's records a second. */
export interface MemberRates {
  member: MemberName | undefined;
  inRate: number;
  /** Undefined if it has not committed twice. */
  outRate: number | undefined;
}

interface Behind extends MemberRates {
  /** Other members that lose ground. */
  others: number;
  /** Its client commits only after a whole fetch. */
  commitsWholeFetches: boolean;
  /** Undefined where the members' speed is not known. */
  load: Load | undefined;
  /** Its keys keep handlers idle. Undefined where they may. */
  isKeyBound: boolean | undefined;
}

/** Why a commit can stand still while a member holds the partition. */
export type StallCause =
  | 'restarts'
  | 'first-batch'
  | 'batch'
  | 'off-by-one'
  | 'whole-fetch'
  | 'turn'
  | 'hang'
  | 'retries'
  | 'pause'
  | 'rare-commits'
  | 'aborted';

export interface StormRebalance {
  atMs: number;
  cause: Cause;
  member: string | undefined;
  /** The broker's. */
  reason?: string | undefined;
  /** A group that starts, stops or grows has many such rebalances, and is sound. */
  isOrdinary: boolean;
  departures: Departure[];
}

export type SeriesCode =
  | 'slow-batch'
  | 'slow-batch-loop'
  | 'missed-heartbeats'
  | 'missed-heartbeats-loop'
  | 'crash-loop'
  | 'thrown-out'
  | 'held-up-rebalance';

/** What each rule finds. Durations that are not here are `toMs - fromMs`. */
export interface ObservedFacts extends Record<SeriesCode, { isLoop: boolean; isOver: boolean }> {
  'never-rejoined': object;
  'scaling-churn': { joined: number; isOver: boolean };
  'rolling-deploy': { joined: number };
  rebalancing: { joined: number };
  'rebalance-storm': { rebalances: StormRebalance[]; isLive: boolean };
  'shared-group-id': { topics: [string[], string[]]; harm: 'rebalances' | 'foreign-partitions' | undefined };

  'records-lost': { records: number; by: 'deletion' | 'reset'; isEstimate: boolean; isPast: boolean };
  'retention-risk': { ageMs: number; retentionMs: number; isSetting: boolean; inMs: number | undefined };
  'offset-past-end': { end: number };
  'offset-rewound': { records: number; isPast: boolean };
  'lag-too-old': { ageMs: number; limitMs: number };
  /** With `unreadMs`, records have come for that long while the partitions had an owner. */
  'lag-unknown': { isEvery: boolean; unreadMs: number | undefined };
  'not-seen': { deniedTopics: string[] } | { failure: string };

  /** The causes that the evidence leaves open, the likeliest first. With `isRecordCertain`, the record at `place` fails. */
  stalled: { causes: StallCause[]; isLoop: boolean; isRecordCertain?: boolean };
  /** `offsets` are known only from the metadata of a member with `processing`. */
  'stuck-key': { offsets: number[] | undefined };
  'open-transaction': { transaction: OpenTransaction | undefined };
  'no-members': { lag: number | undefined; inRate: number; consumers: 'left' | 'never-join' | undefined };
  'unowned-partitions': object;
  'abandoned-group': { isConsole: boolean };
  'window-too-short': { why: 'no-commit' | 'no-trend' | 'rebalancing'; waitMs: number };

  'steady-lag': MemberRates & { isRetryTopic: boolean; isLevel: boolean };
  'falling-behind': Behind & {
    /** Records a second that one member can handle. */
    speed: number | undefined;
    recordMs: number | undefined;
    size: number;
    /** Of each partition, the highest first. */
    rates: number[];
  };
  'lag-on-one-member': Behind & { quicker: MemberRates };
  'uneven-load': Behind & { bestRate: number; isSkewed: boolean };
  /** With `bestRate`, moving partitions would be enough. */
  'hot-partition': Behind & { rate: number; share: number; bestRate: number | undefined };
}

export type ObservedCode = keyof ObservedFacts;

/** What a rule found, as data. */
export type Observation<Code extends ObservedCode = ObservedCode> = {
  [Each in Code]: Scope & {
    code: Each;
    /** Those that it accounts for. */
    departures?: Departure[];
    /** The harm that it explains. */
    late?: Lateness | undefined;
  } & ObservedFacts[Each];
}[Code];

export const placeOf = ({ topic, partition }: TopicPartition, offset?: number): Place => ({ topic, partition, offset });
export const WHOLE_GROUP: Scope = { members: [], fromMs: undefined, toMs: undefined };
