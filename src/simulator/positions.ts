import { PARTITIONS_PER_COMMIT_STEP, PARTITIONS_PER_POLL_STEP } from '../scenario/limits.ts';
import type { Processing } from '../scenario/plan.ts';
import type { Batch, Cursor, Part } from './batch.ts';
import { endOf } from './batch.ts';
import { MemberLag } from './member-lag.ts';
import type { Partition } from './partition.ts';
import type { Rounds } from './rounds.ts';
import type { World } from './world.ts';

/** A member's place in each of its partitions, and the batch that it is working through. */
export class Positions {
  cursors: Cursor[] = [];
  batch: Batch | undefined;
  readonly #world: World;
  readonly #member: string;
  readonly #processing: Processing;
  /** Those that have records or will get some. */
  #live: Cursor[] = [];
  #turn = 0;
  /** Where it had got to when it could no longer commit, and the committed offset then. */
  readonly #finished = new Map<Partition, { position: number; over: number | undefined }>();
  readonly #gauge: MemberLag;

  constructor(world: World, member: string, processing: Processing) {
    this.#world = world;
    this.#member = member;
    this.#processing = processing;
    this.#gauge = new MemberLag(world.lag, member);
  }

  meanRecordMsOf({ partition }: Cursor): number {
    return this.#meanMs * (this.#world.cost.get(partition.topic) ?? 1);
  }

  get #meanMs(): number {
    return (this.#processing.minMs + this.#processing.maxMs) / 2;
  }

  /** Keeps its place in partitions that it had, and starts the others at their committed offset. */
  hold(partitions: readonly Partition[], fromLatest: boolean): void {
    const had = new Map(this.cursors.map((cursor) => [cursor.partition, cursor]));
    this.cursors = partitions.map((partition) => {
      const kept = had.get(partition);
      if (kept) return kept;
      this.#storeFinished(partition);
      const position = partition.committed ?? (fromLatest ? partition.endAt(this.#world.clock.nowMs) : 0);
      const records = position - partition.handledIn(0, position);
      if (partition.committed === undefined && records > 0) {
        this.#world.emit({ type: 'skipped', member: this.#member, partition: partition.name, records });
      }
      this.#world.trace?.({ type: 'positioned', member: this.#member, at: { ...partition.name, offset: position } });
      return { partition, position, batchEnd: position, committed: partition.committed ?? 0, begun: 0 };
    });
    this.noticeTraffic();
  }

  /** What it has handled is committed when it next gets those partitions, unless another member has committed them. */
  keepFinished(): void {
    for (const { partition, position, committed } of this.cursors)
      if (position > committed && committed === (partition.committed ?? 0))
        this.#finished.set(partition, { position, over: partition.committed });
  }

  noticeTraffic(): void {
    const { nowMs } = this.#world.clock;
    this.#live = this.cursors.filter(
      ({ partition, position }) => partition.perSecond > 0 || partition.endAt(nowMs) > position,
    );
  }

  /** Takes up to `most` records, draining one partition after another as the clients do. */
  take(most: number): Batch | undefined {
    const { nowMs } = this.#world.clock;
    const cursors = this.#live;
    const taken: Cursor[] = [];
    let size = 0;
    let left = cursors.length;
    for (; left > 0 && size < most; left--) {
      if (this.#turn >= cursors.length) this.#turn = 0;
      const cursor = cursors[this.#turn++];
      const records = Math.min(most - size, cursor.partition.endAt(nowMs) - cursor.position);
      if (records <= 0) continue;
      cursor.batchEnd = cursor.position + records;
      size += records;
      taken.push(cursor);
    }
    this.#world.spend(1 + (cursors.length - left) / PARTITIONS_PER_POLL_STEP);
    return size > 0 ? this.#begin(taken, size) : undefined;
  }

  takeFrom(cursor: Cursor, records: number): Batch {
    cursor.batchEnd = cursor.position + records;
    return this.#begin([cursor], records);
  }

  /** Up to `most` records of each partition that has any. */
  waiting(most = Infinity): Part[] {
    const { nowMs } = this.#world.clock;
    const parts: Part[] = [];
    for (const cursor of this.#live) {
      const end = Math.min(cursor.partition.endAt(nowMs), cursor.position + most);
      if (end > cursor.position) parts.push({ cursor, end });
    }
    return parts;
  }

  /** The next round of records that run side by side. By default they come from all that is waiting. */
  takeRound(rounds: Rounds, from: Part[] = this.waiting()): Batch | undefined {
    this.#world.spend(1 + from.length / PARTITIONS_PER_POLL_STEP);
    const waiting = from.map(({ cursor, end }) => ({
      cursor,
      records: end - cursor.position,
      recordMs: this.meanRecordMsOf(cursor),
    }));
    if (waiting.length === 0) return undefined;
    const { parts, durationMs, recordMs } = rounds.next(waiting);
    const [cursors, firsts] = [[] as Cursor[], [] as number[]];
    let size = 0;
    for (const { cursor, records } of parts) {
      cursor.batchEnd = cursor.position + records;
      cursors.push(cursor);
      firsts.push(cursor.position);
      size += records;
    }
    const chance = recordMs > 0 ? this.#drawMeanMs(size) / this.#meanMs : 1;
    return this.#start({
      cursors,
      firsts,
      size,
      perRecordMs: (chance * durationMs) / size,
      recordMs: chance * recordMs,
    });
  }

  /** Handles the records of the batch that are done by `ms`. */
  advance(ms: number): void {
    const { batch } = this;
    if (!batch) return;
    const done = ms >= endOf(batch) ? batch.size : Math.floor((ms - batch.startedMs) / batch.perRecordMs);
    let again = 0;
    for (let at = 0; at < batch.cursors.length; at++) {
      const [cursor, first] = [batch.cursors[at], batch.firsts?.[at]];
      const records =
        first === undefined
          ? Math.min(done - batch.handled, cursor.batchEnd - cursor.position)
          : first + Math.floor(((cursor.batchEnd - first) * done) / batch.size) - cursor.position;
      if (records <= 0) continue;
      this.#world.trace?.({
        type: 'handled',
        member: this.#member,
        from: { ...cursor.partition.name, offset: cursor.position },
        records,
      });
      again += cursor.partition.handle(cursor.position, cursor.position + records);
      cursor.position += records;
      batch.handled += records;
    }
    if (again > 0) this.#world.emit({ type: 'handled-again', member: this.#member, records: again });
  }

  /** For a batch of one partition. */
  shortenBatch(size: number): void {
    const batch = this.batch as Batch;
    batch.cursors[0].batchEnd -= batch.size - size;
    batch.size = size;
  }

  finishBatch(): void {
    this.advance(Infinity);
    this.batch = undefined;
    this.#gauge.stop();
  }

  /** Tells the lag meter whether the group's lag goes by this member's positions, and whether they move. */
  count(how: 'running' | 'standing' | 'not'): void {
    this.#gauge.show(how === 'not' ? [] : this.cursors, how === 'running' ? this.batch : undefined);
  }

  countCommits(): void {
    this.#gauge.showCommits(this.cursors);
  }

  /** The cursor whose next record is being handled. */
  get inHand(): Cursor | undefined {
    return this.batch?.cursors.find((cursor) => cursor.position < cursor.batchEnd);
  }

  get uncommitted(): number {
    return this.cursors.reduce((sum, cursor) => sum + Math.max(0, cursor.position - cursor.committed), 0);
  }

  /** `ahead` also commits the record that is being handled. */
  storeOffsets(ahead?: Cursor): void {
    this.#world.spend(this.cursors.length / PARTITIONS_PER_COMMIT_STEP);
    for (const cursor of this.cursors) {
      cursor.committed = cursor.position + (cursor === ahead ? 1 : 0);
      cursor.partition.committed = cursor.committed;
    }
    this.#world.trace?.({
      type: 'offsets-stored',
      member: this.#member,
      offsets: this.cursors.map(({ partition, committed }) => ({ ...partition.name, offset: committed })),
    });
  }

  #storeFinished(partition: Partition): void {
    const finished = this.#finished.get(partition);
    this.#finished.delete(partition);
    if (!finished || finished.over !== partition.committed) return;
    partition.committed = finished.position;
    const at = { ...partition.name, offset: finished.position };
    this.#world.trace?.({ type: 'finished-stored', member: this.#member, at });
  }

  #begin(cursors: Cursor[], size: number): Batch {
    const perRecordMs = this.#drawMeanMs(size) * this.#meanCost(cursors, size);
    return this.#start({ cursors, firsts: undefined, size, perRecordMs, recordMs: perRecordMs });
  }

  #start({ cursors, firsts, size, perRecordMs, recordMs }: Omit<Batch, 'startedMs' | 'handled'>): Batch {
    this.batch = { cursors, firsts, size, perRecordMs, recordMs, startedMs: this.#world.clock.nowMs, handled: 0 };
    this.#gauge.start(this.batch);
    return this.batch;
  }

  #meanCost(cursors: Cursor[], size: number): number {
    const { cost } = this.#world;
    if (cost.size === 0) return 1;
    return (
      cursors.reduce((sum, each) => sum + (each.batchEnd - each.position) * (cost.get(each.partition.topic) ?? 1), 0) /
      size
    );
  }

  /** The mean of `size` draws. Past a few, a mean of a few is scaled to the right variance. */
  #drawMeanMs(size: number): number {
    const { minMs, maxMs } = this.#processing;
    if (minMs === maxMs) return minMs;
    const draws = Math.min(size, 6);
    let deviation = 0;
    for (let left = draws; left > 0; left--) deviation += this.#world.random() - 0.5;
    return this.#meanMs + ((maxMs - minMs) * deviation) / Math.sqrt(draws * size);
  }
}
