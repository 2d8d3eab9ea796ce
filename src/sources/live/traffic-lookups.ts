import { topOf } from '../../algorithms/aggregates.ts';
import { THRESHOLDS } from '../../diagnose/thresholds.ts';
import type { Point } from '../../diagnose/timeline/end-offsets.ts';
import type { PartitionTimeline } from '../../diagnose/timeline/partition-timeline.ts';
import { byPartition, type GroupPartition, ownedFirst } from './group-partitions.ts';
import {
  type LookUp,
  offsetsToDate,
  olderTraffic,
  type Polled,
  PRECISION,
  pastTraffic,
  SKEW_MS,
} from './past-traffic.ts';

/** How far a partition's lookups have gone. A search that found nothing, as in a compacted log, is not made again. */
interface Reach {
  /** The oldest offset whose age was sought. */
  offset: number;
  /** The earliest time at which the log's first record was sought. */
  atMs: number;
  /** When a lookup last failed. */
  failedMs?: number;
}

/** A remote segment that the broker cannot open would otherwise cost every poll a timeout. */
const RETRY_MS = 300_000;

/** Decides when a partition's past is looked up: at its second poll, and again when an older record begins to matter. */
export class TrafficLookups {
  readonly #sinceMs: number;
  /** Null once the past has been looked up. */
  readonly #firstPolls = new WeakMap<PartitionTimeline, Point | null>();
  /** Only for partitions whose timestamps can be trusted. */
  readonly #reaches = new WeakMap<PartitionTimeline, Reach>();
  /** The last poll of each partition whose timestamps are in use, and to which no poll has seen a record written yet. */
  readonly #unproven = new WeakMap<PartitionTimeline, Point>();

  constructor(sinceMs: number) {
    this.#sinceMs = sinceMs;
  }

  async add(readings: GroupPartition[], lookUp: LookUp): Promise<void> {
    await this.#checkTimestamps(readings, lookUp);
    await this.#addPast(readings, lookUp);
    await this.#addOlder(readings, lookUp);
  }

  /** A record that was written between two polls must have a timestamp of that time. */
  async #checkTimestamps(readings: GroupPartition[], lookUp: LookUp): Promise<void> {
    const written: GroupPartition[] = [];
    for (const [timeline, partition] of readings) {
      const last = this.#unproven.get(partition);
      if (last && last[1] !== partition.ends.latest) written.push([timeline, partition]);
      else if (last) last[0] = timeline.nowMs;
    }
    if (written.length === 0) return;
    const sharing = byPartition(written);
    const asked = sharing.map((all) => ({ ...polledOf(all), first: this.#unproven.get(all[0][1]) as Point }));
    for (const [at, answer] of (await lookUp(asked, ({ first }) => first[0] - SKEW_MS)).entries()) {
      const isMisdated = 'offset' in answer && (answer.offset < 0 || answer.offset > asked[at].first[1]);
      for (const [timeline, each] of sharing[at]) {
        this.#unproven.delete(each);
        if (!isMisdated) continue;
        this.#reaches.delete(each);
        timeline.add({ type: 'misdated', topic: each.topic, partition: each.partition });
      }
    }
  }

  /** Two polls show whether a partition's timestamps can be trusted. */
  async #addPast(readings: GroupPartition[], lookUp: LookUp): Promise<void> {
    const sharing = byPartition(
      readings.filter(([{ nowMs }, partition]) => {
        const [first, end] = [this.#firstPolls.get(partition), partition.ends.latest];
        if (first === undefined && end !== undefined) this.#firstPolls.set(partition, [nowMs, end]);
        return first && !partition.fault;
      }),
    );
    const polled = sharing.map((all) => ({
      ...polledOf(all),
      first: this.#firstPolls.get(all[0][1]) as Point,
      pausedAt: pausesIn(all),
    }));
    for (const [at, points] of (await pastTraffic(polled, this.#sinceMs, lookUp)).entries()) {
      for (const [{ nowMs }, partition] of sharing[at]) {
        this.#firstPolls.set(partition, null);
        if (points.length === 0) continue;
        this.#reaches.set(partition, { offset: Infinity, atMs: nowMs - this.#sinceMs });
        if (polled[at].first[1] === polled[at].second[1]) this.#unproven.set(partition, [...polled[at].second]);
      }
      this.#take(sharing[at], points);
    }
  }

  async #addOlder(readings: GroupPartition[], lookUp: LookUp): Promise<void> {
    const sharing = byPartition(readings.filter((each) => this.#needsOlder(each)));
    const polled = sharing.map((all) => ({ ...polledOf(all), known: knownPointsOf(all) }));
    for (const [at, points] of (await olderTraffic(polled, lookUp)).entries()) {
      if (points.length > 0) this.#take(sharing[at], points);
      else for (const [{ nowMs }, each] of sharing[at]) (this.#reaches.get(each) as Reach).failedMs = nowMs;
    }
  }

  #needsOlder([{ nowMs }, partition]: GroupPartition): boolean {
    const [reach, { ends, start, fault }] = [this.#reaches.get(partition), partition];
    const oldestKnown = ends.at(-Infinity);
    if (!reach || fault || start >= oldestKnown || nowMs - (reach.failedMs ?? -Infinity) < RETRY_MS) return false;
    if (offsetsToDate(partition).some((offset) => offset < Math.min(oldestKnown, reach.offset))) return true;
    // The log's first record is sought at twice the age of the lag, each time that age has grown a little.
    const ageMs = nowMs - (partition.waitingSinceMs ?? nowMs);
    return start > 0 && nowMs - (2 - PRECISION) * ageMs < Math.min(reach.atMs, ends.knownFromMs ?? nowMs);
  }

  #take(sharing: GroupPartition[], points: Point[]): void {
    for (const [timeline, each] of sharing) {
      timeline.add({ type: 'written', topic: each.topic, partition: each.partition, points });
      const [reach, { nowMs }] = [this.#reaches.get(each), timeline];
      if (!reach) continue;
      reach.offset = Math.min(reach.offset, ...offsetsToDate(each));
      reach.atMs = Math.min(reach.atMs, nowMs - 2 * (nowMs - (each.waitingSinceMs ?? nowMs)));
    }
  }
}

const pausesIn = (sharing: GroupPartition[]): number[] =>
  sharing
    .flatMap(([, { commits }]) => commits.since(-Infinity))
    .filter(({ previous, gapMs }) => previous && gapMs > THRESHOLDS.caughtUpMs)
    .sort((left, right) => right.gapMs - left.gapMs)
    .map(({ atMs, gapMs }) => atMs - gapMs);

function polledOf(sharing: GroupPartition[]): Polled {
  const [[{ nowMs }, { topic, partition, start, ends }]] = sharing;
  const waiting = [...new Set(ownedFirst(sharing).flatMap(([, each]) => offsetsToDate(each)))];
  const now: Point = [nowMs, Number(ends.latest)];
  return { topic, partition, start, first: now, second: now, waiting };
}

/** Where the shortest of the groups' series begins, and the waiting records in it, which need no search. */
function knownPointsOf(sharing: GroupPartition[]): Point[] {
  const [, { ends }] = topOf(sharing, ([, each]) => Number(each.ends.knownFromMs));
  const offsets = [...new Set(sharing.flatMap(([, each]) => offsetsToDate(each)))].sort((left, right) => left - right);
  const dated = offsets.flatMap((offset): Point[] => {
    const atMs = ends.writtenAt(offset);
    return atMs === undefined ? [] : [offset, offset + 1].map((each) => [atMs, each]);
  });
  return [[Number(ends.knownFromMs), ends.at(-Infinity)], ...dated];
}
