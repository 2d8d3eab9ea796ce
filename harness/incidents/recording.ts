import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, brotliDecompressSync } from 'node:zlib';
import type { TimelineEvent } from '../../src/diagnose/timeline/events.ts';
import { type Bounds, GroupTimeline } from '../../src/diagnose/timeline/group-timeline.ts';
import { ROOT } from '../toolchain.ts';

const FILE = join(ROOT, 'test', 'fixtures', 'incidents.json.br');

/** The events of each group's timeline, as one run of doctor or monitor got them. */
export interface Recorded {
  bounds: Bounds;
  events: Record<string, TimelineEvent[]>;
}

export type Ways = Record<'withHistory' | 'withoutHistory', Recorded>;

export interface Recording {
  startedMs: number;
  doctor: Ways;
  monitor: Ways;
}

export function recorder(): { recorded: Recorded; newTimeline: (id: string, bounds: Bounds) => GroupTimeline } {
  const recorded: Recorded = { bounds: { windowMs: 0, mostPoints: 0 }, events: {} };
  class RecordingTimeline extends GroupTimeline {
    override add(event: TimelineEvent): void {
      recorded.events[this.id].push(event);
      super.add(event);
    }
  }
  const newTimeline = (id: string, bounds: Bounds): GroupTimeline => {
    [recorded.bounds, recorded.events[id]] = [bounds, []];
    return new RecordingTimeline(id, bounds);
  };
  return { recorded, newTimeline };
}

export function saveRecording(recording: Recording): void {
  const text = JSON.stringify(recording, (_, value) => (value instanceof Map ? [...value] : value));
  writeFileSync(FILE, brotliCompressSync(text));
}

export const loadRecording = (): Recording =>
  JSON.parse(String(brotliDecompressSync(readFileSync(FILE))), (key, value) =>
    key === 'owned' ? new Map(value) : value,
  );

/** Yields the timeline after each poll. */
export function* replay({ bounds, events }: Recorded, id: string): Generator<GroupTimeline> {
  const timeline = new GroupTimeline(id, bounds);
  let hasPolled = false;
  for (const event of events[id]) {
    const beginsPoll = ['commit', 'members', 'sample', 'failed'].includes(event.type);
    if (beginsPoll && hasPolled) yield timeline;
    hasPolled = event.type === 'sample' || event.type === 'failed' || (hasPolled && !beginsPoll);
    timeline.add(event);
  }
  yield timeline;
}
