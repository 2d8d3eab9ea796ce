import type { Progress } from '../../processing/metadata.ts';
import type { GroupDescription } from './description.ts';
import type { Point } from './end-offsets.ts';
import type { Habit } from './habit.ts';

export interface TopicPartition {
  topic: string;
  partition: number;
}

export const nameOfPartition = ({ topic, partition }: TopicPartition): string => `${topic}-${partition}`;

export interface CommitMetadata {
  checksum: number;
  /** Only in a commit of a member with `processing`. */
  progress: Progress | undefined;
}

export interface CommitRecord extends TopicPartition {
  type: 'commit';
  offset: number;
  metadata?: CommitMetadata | undefined;
}

export interface PartitionSample extends TopicPartition {
  commit?: number | undefined;
  metadata?: CommitMetadata | undefined;
  start?: number | undefined;
  end?: number | undefined;
  /** Records from here on belong to an open transaction, or wait behind one. */
  lastStable?: number | undefined;
  /** Why its end could not be read. */
  fault?: { leaderless: boolean; why: string } | undefined;
}

/** What one poll saw of a group. */
export interface Sample {
  type: 'sample';
  atMs: number;
  description: GroupDescription;
  partitions: PartitionSample[];
  /** Topics that the group reads, and that this login may not describe. */
  deniedTopics: string[];
  /** Present if the offsets topic has been read without a gap from `fromMs` up to this poll. */
  history?: { fromMs: number } | undefined;
  /** This poll contradicts what the offsets topic has told so far. */
  dropsHistory?: boolean | undefined;
}

export interface Retention {
  /** Undefined where records are not deleted by their age. */
  ms: number | undefined;
  isBySize: boolean;
}

/** The first record that the group has to read, found by skipping markers and aborted records from `commit` on. */
export interface NextRecord {
  commit: number;
  offset: number;
  /** Otherwise there was none below `offset`. */
  isFound: boolean;
}

export interface OpenTransaction {
  firstOffset: number;
  producerId: string | undefined;
  transactionalId: string | undefined;
  /** Its producer's transaction.timeout.ms. */
  timeoutMs?: number | undefined;
  /** Its producer has not ended a transaction on this partition before. */
  isFirst?: boolean;
  /** All that waits behind it belongs to open transactions, so no finished record is held back. */
  isAlone?: boolean;
}

/** All that a timeline is built from. `commit` and `members` come from the offsets topic. */
export type TimelineEvent =
  | Sample
  | { type: 'failed'; atMs: number; message: string }
  | (CommitRecord & { atMs: number })
  /** With `isFirstEver`, the group had no member before. */
  | { type: 'members'; atMs: number; description: GroupDescription; isFirstEver?: boolean }
  | (TopicPartition & { type: 'written'; points: Point[] })
  /** The polls have shown that the partition's timestamps are not the times of writing. */
  | (TopicPartition & { type: 'misdated' })
  /** From a history that reaches further back than the window, in which the last commit has stood since `committedMs`. */
  | (TopicPartition & { type: 'habit'; habit: Habit; committedMs: number | undefined })
  | (TopicPartition & { type: 'next-record'; nextRecord: NextRecord })
  | (TopicPartition & { type: 'transaction'; transaction: OpenTransaction })
  | (TopicPartition & { type: 'retention'; retention: Retention });
