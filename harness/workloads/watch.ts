// Polls a played group as doctor and monitor poll a cluster.

import { lastAtMost } from '../../src/algorithms/buckets.ts';
import { runToEnd } from '../../src/algorithms/steps.ts';
import { diagnose, type GroupDiagnosis } from '../../src/diagnose/doctor/doctor.ts';
import { type DoctorInput, NO_FILES } from '../../src/diagnose/doctor/input.ts';
import type { FindingEvent } from '../../src/diagnose/monitor/incidents.ts';
import { Monitor } from '../../src/diagnose/monitor/monitor.ts';
import { GONE, type GroupDescription } from '../../src/diagnose/timeline/description.ts';
import type { OpenTransaction, PartitionSample } from '../../src/diagnose/timeline/events.ts';
import { GroupTimeline } from '../../src/diagnose/timeline/group-timeline.ts';
import { needsLongerHistory, readFurtherBack } from '../../src/sources/live/further-back.ts';
import type { LookUp } from '../../src/sources/live/past-traffic.ts';
import { TrafficLookups } from '../../src/sources/live/traffic-lookups.ts';
import { type Played, START_MS } from './play.ts';

const HOUR_MS = 3_600_000;

export interface Cluster {
  /** Without it, only the polls are seen. */
  hasHistory?: boolean;
  /** Compaction has removed what is older. */
  historySeconds?: number;
  /** How much earlier than their writing the records are dated. */
  skewMs?: number;
  retentionMs?: number;
  mostPoints?: number;
  /** The one that is open wherever `alter` holds the last stable offset back. */
  transaction?: Omit<OpenTransaction, 'firstOffset'>;

  /** Changes what a poll sees of a partition. */
  alter?(sample: PartitionSample, second: number): PartitionSample;
}

export class Watcher {
  readonly timeline: GroupTimeline;
  readonly #played: Played;
  readonly #cluster: Cluster;
  readonly #sinceMs: number;
  readonly #lookups: TrafficLookups;
  readonly #commits: (Played['history'][number] & { type: 'commit' })[] = [];
  #description: GroupDescription = GONE;
  #historyFromMs: number | undefined;
  #next = 0;
  #hasReadFurther = false;

  constructor(played: Played, cluster: Cluster = {}, sinceMs = HOUR_MS) {
    [this.#played, this.#cluster, this.#sinceMs] = [played, cluster, sinceMs];
    this.timeline = new GroupTimeline('g', { windowMs: sinceMs, mostPoints: cluster.mostPoints ?? 400 });
    this.#lookups = new TrafficLookups(sinceMs);
  }

  async poll(second: number): Promise<void> {
    const [{ timeline }, { topic, ends }] = [this, this.#played];
    const { hasHistory = true, historySeconds = Infinity, alter, retentionMs, transaction } = this.#cluster;
    const atMs = START_MS + 1000 * second + 2;
    const isFirst = this.#historyFromMs === undefined;
    this.#historyFromMs ??= Math.max(START_MS, atMs - Math.min(this.#sinceMs, 1000 * historySeconds));
    this.#readHistory(this.#historyFromMs - 1, false);
    if (isFirst && hasHistory && this.#description !== GONE)
      timeline.add({ type: 'members', atMs: this.#historyFromMs, description: this.#description });
    this.#readHistory(atMs, hasHistory);

    const members = this.#description.members.map(({ sessionTimeoutMs, rebalanceTimeoutMs, ...shown }) => shown);
    const partitions = ends.map((own, partition) => {
      const { offset: commit, metadata } = this.#commits[partition] ?? {};
      const end = own[Math.floor(second)];
      const start = retentionMs === undefined ? 0 : own[Math.max(0, Math.floor(second - retentionMs / 1000))];
      const sample = { topic, partition, commit, metadata, start, end, lastStable: end };
      return alter?.(sample, second) ?? sample;
    });
    const history = hasHistory ? { fromMs: this.#historyFromMs } : undefined;
    timeline.add({
      type: 'sample',
      atMs,
      description: { ...this.#description, members },
      partitions,
      deniedTopics: [],
      history,
    });
    for (const { partition, position = 0, lag, isRecordSeen, commits, retention, isHeldBack } of timeline.partitions) {
      if (transaction && isHeldBack)
        timeline.add({ type: 'transaction', topic, partition, transaction: { ...transaction, firstOffset: position } });
      if (retentionMs && !retention)
        timeline.add({ type: 'retention', topic, partition, retention: { ms: retentionMs, isBySize: false } });
      if (!lag || isRecordSeen || atMs - (commits.unchangedSinceMs ?? atMs) < 5000) continue;
      timeline.add({
        type: 'next-record',
        topic,
        partition,
        nextRecord: { commit: commits.latest ?? 0, offset: position, isFound: true },
      });
    }
    await this.#lookups.add(
      timeline.partitions.map((each) => [timeline, each]),
      this.#lookUpAt(Math.floor(second)),
    );
  }

  /** The two polls with which doctor and monitor begin. */
  async begin(second: number): Promise<this> {
    await this.poll(second);
    await this.poll(second + 0.4);
    return this;
  }

  async readFurtherBack(second: number): Promise<void> {
    if (this.#hasReadFurther || !needsLongerHistory(this.timeline, this.#sinceMs)) return;
    this.#hasReadFurther = true;
    // The longer history is read for few groups at a time, so their series are not cut to fewer points.
    const { mostPoints: _, ...cluster } = this.#cluster;
    await readFurtherBack([this.timeline], this.#sinceMs, async (_, sinceMs) => [
      (await new Watcher(this.#played, cluster, sinceMs).begin(second)).timeline,
    ]);
  }

  #readHistory(toMs: number, isSeen: boolean): void {
    for (const { history } = this.#played; history[this.#next]?.atMs <= toMs; this.#next++) {
      const event = history[this.#next];
      if (event.type === 'commit') this.#commits[event.partition] = event;
      else this.#description = event.description;
      if (isSeen) this.timeline.add(event);
    }
  }

  #lookUpAt(nowSecond: number): LookUp {
    const originMs = START_MS - (this.#cluster.skewMs ?? 0);
    return async (asked, timeOf) =>
      asked.map((each) => {
        const ends = this.#played.ends[each.partition];
        const before = Math.min(nowSecond, Math.ceil((timeOf(each) - originMs) / 1000) - 1);
        const offset = Math.max(each.start, ends[before] ?? 0);
        return offset < ends[nowSecond]
          ? { offset, timestamp: originMs + 1000 * (lastAtMost(ends, offset) + 1) }
          : { offset: -1, timestamp: -1 };
      });
  }
}

/** What a doctor says that is started at that second. */
export async function doctorAt(
  played: Played,
  second: number,
  cluster?: Cluster,
  input: Partial<DoctorInput> = {},
): Promise<GroupDiagnosis> {
  const watcher = await new Watcher(played, cluster).begin(second);
  await watcher.readFurtherBack(second);
  return diagnose({ ...NO_FILES, timelines: [watcher.timeline], ...input }).groups[0];
}

export interface Monitoring extends Cluster {
  intervalSeconds?: number;
  maxLagMs?: number;
  /** Whether a poll may go without a verdict, which takes most of the time of a long run. */
  skips?(timeline: GroupTimeline, monitor: Monitor): boolean;
  onPoll?(second: number, diagnosis: GroupDiagnosis): void;
}

/** The events of a monitor that runs between these seconds. */
export async function monitorOver(
  played: Played,
  fromSecond: number,
  toSecond: number,
  options: Monitoring = {},
): Promise<(FindingEvent & { second: number })[]> {
  const { intervalSeconds = 10, maxLagMs, skips, onPoll } = options;
  const monitor = new Monitor({ intervalMs: 1000 * intervalSeconds, timeoutMs: 0, maxLagMs }, 0);
  const watcher = await new Watcher(played, options).begin(fromSecond);
  const { timeline } = watcher;
  const events: (FindingEvent & { second: number })[] = [];
  for (let second = fromSecond + intervalSeconds; second <= toSecond; second += intervalSeconds) {
    await watcher.poll(second);
    await watcher.readFurtherBack(second);
    if (skips?.(timeline, monitor)) continue;
    for (const event of runToEnd(monitor.onPoll([timeline], [], () => timeline.nowMs)))
      events.push({ ...event, second });
    onPoll?.(second, monitor.diagnosisAt(timeline.nowMs).groups[0]);
  }
  return events;
}
