import type { Partition } from './partition.ts';

export interface Cursor {
  readonly partition: Partition;
  /** The next record to handle. */
  position: number;
  /** The end of what this member has taken into a batch. */
  batchEnd: number;
  /** The position at this member's last commit. */
  committed: number;
  /** In key order, the part of a record that its busiest key had begun when the last round ended. */
  begun: number;
}

/** A partition's records from a member's position up to `end`. */
export interface Part {
  cursor: Cursor;
  end: number;
}

export interface Batch {
  cursors: Cursor[];
  size: number;
  /** The time from one finished record to the next. */
  perRecordMs: number;
  /** The time that one record takes. */
  recordMs: number;
  startedMs: number;
  handled: number;
  /** Where each cursor began, if they all move side by side and end together. */
  firsts: number[] | undefined;
}

export const endOf = (batch: Batch): number => batch.startedMs + batch.size * batch.perRecordMs;
