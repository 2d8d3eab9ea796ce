import type { GroupTimeline } from '../timeline/group-timeline.ts';

export interface TopicCounts {
  written: number;
  committed: number;
  /** By partition, as of the last poll that knew them. */
  ends: (number | undefined)[];
  commits: (number | undefined)[];
}

/** Keeps the offset, and returns how far it has moved forward. */
function advance(offsets: (number | undefined)[], partition: number, offset: number | undefined): number {
  if (offset === undefined) return 0;
  const before = offsets[partition] ?? offset;
  offsets[partition] = offset;
  return Math.max(0, offset - before);
}

/**
 * The records written and committed since the start, by group and topic. A sum of offsets would fall on a rewind, and
 * jump at a partition's first commit, and Prometheus would take either for a flood of records.
 */
export class RecordCounts {
  byGroup = new Map<string, Map<string, TopicCounts>>();

  update(timelines: GroupTimeline[]): void {
    const entries = timelines.map(({ id, partitions }) => {
      const topics = new Map<string, TopicCounts>();
      for (const { topic, partition, ends, finished } of partitions) {
        const own = topics.get(topic) ??
          this.byGroup.get(id)?.get(topic) ?? { written: 0, committed: 0, ends: [], commits: [] };
        own.written += advance(own.ends, partition, ends.latest);
        // A commit beyond the end stands for no records.
        if ((finished.latest ?? 0) <= (ends.latest ?? 0))
          own.committed += advance(own.commits, partition, finished.latest);
        topics.set(topic, own);
      }
      return [id, topics] as const;
    });
    this.byGroup = new Map(entries);
  }
}
