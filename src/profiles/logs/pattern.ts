import type { Cause } from '../../group/rebalance.ts';

export type BrokerEventKind =
  /** It starts a rebalance. */
  | 'start'
  /** A new-protocol group's epoch rose, which a `start` has usually just explained. */
  | 'epoch'
  /** A new-protocol group has a new target assignment, which an `epoch` has usually just announced. */
  | 'target'
  | 'end'
  /** A member left or its session ran out. A `start` stands beside it, unless a rebalance is under way. */
  | 'gone'
  /** Members did not rejoin in time. */
  | 'removed'
  /** It stops or starts coordinating the group. */
  | 'unloaded'
  | 'loaded'
  | 'offsets-topic-failed';

/** What befalls a record under `processing`. */
export const PROCESSING_KINDS = [
  // The detail of these two is the attempt that failed.
  'retried',
  'spared-dead-letter',
  'handler-late',
  'handler-given-up',
  'dead-letter-refused',
  // The detail is the dead-letter topic.
  'dead-lettered',
] as const;
export type ProcessingEventKind = (typeof PROCESSING_KINDS)[number];

export type MemberEventKind =
  /** It causes a rebalance. */
  | 'caused'
  /** It finds out that the group dropped it earlier. */
  | 'dropped'
  /** It only hears of a rebalance. */
  | 'saw'
  /** The first step of a newcomer's join, which some clients log as a failure. */
  | 'given-id'
  | 'joining'
  | 'joined'
  | 'commit-failed'
  /** The broker turned it away, and the error says why. */
  | 'refused'
  /** A consumer starts. The detail is its topics, where the line has them. */
  | 'subscribed'
  | 'assigned-by-hand'
  | 'foreign-topics'
  | 'no-common-strategy'
  | 'instance-fenced'
  /** The broker that it asked is not the coordinator, or is not ready. */
  | 'coordinator-moved'
  | 'coordinator-unreachable'
  /** The detail is its port, where a later line may need that. */
  | 'found-coordinator'
  | 'broker-unreachable'
  /** The client got no answer. The detail is the peer's port, where that may be no broker. */
  | 'request-failed'
  /** The whole process has just stood still. */
  | 'paused'
  /** Its partitions after a rebalance. The detail is empty if it has none. */
  | 'assigned'
  | 'record-failed'
  /** An error handler gave up on a record. */
  | 'record-skipped'
  | ProcessingEventKind
  | 'unacknowledged'
  | 'out-of-range'
  | 'position-reset'
  /** The detail is the client's version. */
  | 'version'
  /** The consumer ends. */
  | 'fatal';

/** An `aside` tells at most which group its neighbours are about, and keeps later patterns off its line. */
export type LogEventKind = BrokerEventKind | MemberEventKind | 'aside';

export type LineTrait =
  /** The client logs no generation, so a new member id is its first word on joining. */
  | 'new-id-is-a-join'
  /** A heartbeat thread logs it again and again until the thread that polls has rejoined. */
  | 'repeats-until-rejoin'
  /** From here to its next join, the member waits for the others. */
  | 'starts-waiting'
  /** A lost session by the client's own clock. The broker need not have removed the member. */
  | 'own-timer'
  /** It waits behind its own join. The detail is for how many milliseconds. */
  | 'held-by-join'
  /** The consumer has no reset policy, so it throws and skips nothing. */
  | 'is-not-reset'
  /** Only a group of the new protocol has it. */
  | 'of-new-protocol'
  /** The error is the answer to a commit. */
  | 'fails-commit'
  /** Only a consumer that subscribes logs it. */
  | 'had-subscribed'
  /** A lost session, for which the member had no answer from the coordinator. */
  | 'blames-coordinator'
  /** A lost session, while the member had found no coordinator at all. */
  | 'has-no-coordinator'
  /** A poll timeout by far more than the client lets pass before it notices. */
  | 'clock-jump'
  /** No attempt can get past this record. */
  | 'blocks-partition'
  /** A seek back to a record, which need not be the one that failed. */
  | 'may-be-bystander'
  /** The offset is that of a batch's first record, whichever record failed. */
  | 'first-of-batch'
  /** Of this package's plug-in, which knows better than its client's own lines about joining. */
  | 'from-plugin'
  /** Only Spring logs it. */
  | 'from-spring'
  /** The leave that follows a poll timeout at once. Its member id need not start with the client id. */
  | 'may-follow-timeout';

export interface LogPattern {
  /** Plain text that the line must have. Lines without any pattern's are never looked at. */
  text: string;
  kind: LogEventKind;
  /** With the named groups `group`, `member`, `members`, `reason`, `generation`, `detail`, `topic`, `partition` or `offset`. Every repeat is bounded. */
  shape?: RegExp;
  cause?: Cause;
  trait?: LineTrait;
  /** The client's setting that ran out. */
  limit?: string;
  /** The line also has a handler's error, which can say anything. So only the shape and the time are read. */
  quotesHandler?: boolean;
}

/** A shape in which `TP` stands for a partition as Kafka writes it, and `OFFSET` for an offset. */
export const withPlace = ({ source }: RegExp): RegExp =>
  new RegExp(
    source
      .replace('TP', String.raw`(?<topic>[\w.-]{1,249})-(?<partition>\d{1,9})\b`)
      .replace('OFFSET', String.raw`(?<offset>\d{1,19})`),
  );
