import type { GroupTimeline } from '../../../diagnose/timeline/group-timeline.ts';
import { batchesIn } from '../record-batches.ts';
import { GroupHistory } from './group-history.ts';
import { type GapCause, LogDecoder } from './log-decoder.ts';

/** So many of a partition's groups show by which rule the broker places them. */
const PLACES_CHECKED = 1000;

/** The partition in which Kafka keeps a group's records: Java's hash of its id, made positive, modulo the partitions. */
export function offsetsPartitionOf(groupId: string, partitions: number): number {
  let hash = 0;
  for (let at = 0; at < groupId.length; at++) hash = (Math.imul(31, hash) + groupId.charCodeAt(at)) | 0;
  return (hash === -(2 ** 31) ? 0 : Math.abs(hash)) % partitions;
}

export interface Range {
  start: number;
  /** The first offset of the time that was asked for. */
  since: number;
  sinceMs: number;
}

/** Bytes that may still be read: before the time that was asked for, and within it. */
export interface Budget {
  earlier: number;
  within: number;
}

/**
 * The reading of one partition of the offsets topic. It begins at the log's start, where compaction has left each group's
 * last state, and moves on to the time that was asked for when its budget for that is spent.
 */
export class OffsetsPartition {
  readonly groups = new Map<string, GroupHistory>();
  /** The history is whole from here. */
  wholeFromMs: number;
  /** When the last read began that got to the end. */
  readToMs: number | undefined;
  /** Where the log ended just before the current poll. */
  mark = Infinity;
  /** The byte budget cut the history short. */
  isCutShort = false;
  readonly #decoder: LogDecoder<GroupHistory>;
  readonly #range: Range;
  #isEarlier: boolean;
  #isFirstBatch = true;
  #isCompacted = false;
  readonly #belongsHere: (groupId: string) => boolean;
  readonly #places = { checked: 0, wrong: 0 };

  constructor(range: Range, belongsHere: (groupId: string) => boolean) {
    this.#belongsHere = belongsHere;
    this.#range = range;
    this.wholeFromMs = range.sinceMs;
    this.#isEarlier = range.start < range.since;
    this.#decoder = new LogDecoder(range.start, {
      groupOf: (id) => this.#find(id),
      onRecord: (group, atMs, record) => {
        group.take(atMs, record, this.offset >= this.mark);
        if (atMs < this.wholeFromMs) group.members.fold();
      },
      onGap: (atMs, cause) => this.#beginAnewAt(atMs, cause),
    });
    this.#decoder.commitsFrom = range.since;
  }

  get offset(): number {
    return this.#decoder.offset;
  }

  get newestMs(): number | undefined {
    return this.#decoder.newestMs;
  }

  /** Its records show that the broker places groups as Kafka does. Redpanda has another hash. */
  get isPlacedByJavaHash(): boolean {
    return this.#places.checked > 0 && this.#places.wrong === 0;
  }

  follow(timeline: GroupTimeline): GroupHistory {
    const group = this.groups.get(timeline.id) ?? new GroupHistory(timeline, this.readToMs);
    group.timeline = timeline;
    this.groups.set(timeline.id, group);
    return group;
  }

  /** Takes one fetch. If the rest up to `end` would not fit the budget, it moves on to where it does. */
  read(bytes: Buffer, end: number, budget: Budget): void {
    const decoder = this.#decoder;
    const from = decoder.offset;
    const used = decoder.read(bytes);
    const bytesPerOffset = used / (decoder.offset - from);
    if (this.#isFirstBatch && used > 0 && from === 0) this.#noteBeginning(bytes);
    this.#isFirstBatch &&= used === 0;
    if (this.#isEarlier) {
      budget.earlier -= used;
      this.#isEarlier = decoder.offset < this.#range.since && budget.earlier > 0;
      if (this.#isEarlier || decoder.offset >= this.#range.since) return;
      for (const group of this.groups.values()) group.noteGap('unread');
      // One offset early, so that a gap before the first shows.
      decoder.skipTo(this.#range.since - 1);
      return;
    }
    budget.within -= used;
    const affordable = Math.floor(Math.max(0, budget.within) / bytesPerOffset);
    if (!(end - decoder.offset > affordable)) return;
    this.isCutShort = true;
    // Sizes vary, so it leaves room for a tenth more. Something is always read, which tells the time after the gap.
    decoder.jumpTo(end - Math.max(1, Math.floor(0.9 * affordable)));
  }

  /** A log that is younger than the time asked for reaches back only to its first record. */
  #noteBeginning(bytes: Buffer): void {
    const [{ firstTimestamp }] = batchesIn(bytes);
    this.wholeFromMs = Math.max(this.wholeFromMs, firstTimestamp - 1);
  }

  #find(id: string): GroupHistory | undefined {
    if (this.#places.checked < PLACES_CHECKED) {
      this.#places.checked++;
      if (!this.#belongsHere(id)) this.#places.wrong++;
    }
    const group = this.groups.get(id);
    if (group) group.isFound = true;
    return group;
  }

  #beginAnewAt(atMs: number, cause: GapCause): void {
    // A compacted stretch has a gap at nearly every batch, and the groups need to hear of it only once.
    if (cause !== 'compacted' || !this.#isCompacted) for (const group of this.groups.values()) group.noteGap(cause);
    this.#isCompacted ||= cause === 'compacted';
    if (atMs <= this.wholeFromMs) return;
    this.wholeFromMs = atMs;
    for (const { members } of this.groups.values()) members.fold();
  }
}
