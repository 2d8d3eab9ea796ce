import type { Partition } from './partition.ts';

export interface Cursor {
  readonly partition: Partition;
  /** The next record to handle. */
  position: number;
  /** The end of what this member has taken into a batch. */
  batchEnd: number;
  /** The position at this member's last commit. */
  committed: number;
}

export interface Batch {
  cursors: Cursor[];
  size: number;
  perRecordMs: number;
  startedMs: number;
  handled: number;
}

export const endOf = (batch: Batch): number => batch.startedMs + batch.size * batch.perRecordMs;
