import { concurrencyAtBest, hasProcessing } from '../profiles/concurrency.ts';
import { pollIntervalOf } from '../profiles/settings.ts';
import { POLL_GRAIN_MS } from '../scenario/limits.ts';
import type { MemberPlan } from '../scenario/plan.ts';
import type { Batch } from './batch.ts';
import { endOf } from './batch.ts';
import { Deadline } from './clock.ts';
import type { MemberState, SlowLimit } from './events.ts';
import type { Partition } from './partition.ts';
import { Positions } from './positions.ts';
import { Process } from './process.ts';
import type { Host, ProtocolClient } from './protocol-client.ts';
import { Rounds } from './rounds.ts';
import type { World } from './world.ts';

/** One run of a consumer: poll, handle the batch, commit. A subclass gives a client's way of doing each. */
export abstract class SimulatedMember implements Host {
  plan: MemberPlan;
  readonly name: string;
  readonly process: Process;
  readonly reading: Positions;
  held: readonly Partition[] = [];
  state: MemberState = 'down';
  overran = false;
  protected readonly membership: ProtocolClient;
  /** Undefined for a member that handles one record at a time. */
  protected readonly rounds: Rounds | undefined;
  readonly #world: World;
  readonly #pollLimit: Deadline;
  #standing: 'working' | 'waiting' | 'out' = 'waiting';
  #onClosed: (() => void) | undefined;
  #subscriptionChanged = false;
  /** Tells the latest timer of the poll loop from those that it replaced. */
  #turn = 0;
  #commitRefused = false;

  constructor(world: World, plan: MemberPlan, createMembership: (host: Host) => ProtocolClient) {
    this.#world = world;
    this.plan = plan;
    this.name = plan.id;
    this.process = new Process(world.clock);
    this.reading = new Positions(world, plan.id, plan.processing);
    const concurrency = concurrencyAtBest(plan.settings);
    this.rounds = concurrency.handlers > 1 || hasProcessing(plan.settings) ? new Rounds(concurrency) : undefined;
    this.membership = createMembership(this);
    this.#pollLimit = new Deadline(this.process, () => this.#onPollTimeout());
    this.#report();
    this.wake();
  }

  /** Starts the next batch, if there is anything to read. */
  protected abstract fetch(): Batch | undefined;
  /** Returns whether the member has caught up. */
  protected abstract afterBatch(batch: Batch): boolean;
  /** Infinity for a client without such a limit. */
  protected get pollLimitMs(): number {
    return pollIntervalOf(this.plan.settings);
  }

  get busy(): boolean {
    return this.reading.batch !== undefined;
  }

  get inHand(): Partition[] {
    return this.reading.batch?.cursors.map(({ partition }) => partition) ?? [];
  }

  get recordSinceMs(): number {
    const { batch } = this.reading;
    return batch && !hasProcessing(this.plan.settings)
      ? batch.startedMs + (this.#recordsBegun(batch) - 1) * batch.recordMs
      : Infinity;
  }

  get closing(): boolean {
    return this.#onClosed !== undefined;
  }

  wake(): void {
    if (!this.busy) this.#stepAt(this.process.nowMs);
  }

  hold(partitions: readonly Partition[], inGroup: boolean): void {
    this.catchUp();
    this.held = partitions;
    this.reading.hold(partitions, this.plan.settings.values['auto.offset.reset'] === 'latest');
    // An assignment can reach a member after the group has dropped it.
    if (!inGroup || this.#standing !== 'out') this.#standing = inGroup ? 'working' : 'waiting';
    this.overran = false;
    this.#commitRefused = false;
    this.#report();
  }

  interrupt(): void {
    const { batch } = this.reading;
    // A round is over about as soon as its running handlers are.
    if (!batch || batch.firsts || this.#recordsBegun(batch) === batch.size) return;
    this.catchUp();
    this.reading.shortenBatch(this.#recordsBegun(batch));
    this.#report();
    this.#stepAt(endOf(batch));
  }

  dropped(): void {
    this.#standing = 'out';
    if (this.process.alive) this.#report();
  }

  commit(includingRecordInHand = false): void {
    const ahead = includingRecordInHand ? this.reading.inHand : undefined;
    if (this.#commitRefused || (!ahead && !this.reading.cursors.some((cursor) => cursor.position > cursor.committed)))
      return;
    const answer = this.membership.checkCommit();
    if (answer === 'later') return;
    if (answer === 'accepted') {
      this.reading.storeOffsets(ahead);
      if (this.state === 'out') this.reading.countCommits();
      this.#world.emit({ type: 'committed', member: this.name });
      return;
    }
    this.#commitRefused = true;
    this.#world.emit({ type: 'commit-failed', member: this.name, records: this.reading.uncommitted });
  }

  keepFinished(): void {
    this.reading.keepFinished();
  }

  subscribe(topics: string[]): void {
    this.plan = { ...this.plan, topics };
    this.#subscriptionChanged = true;
    this.wake();
  }

  /** It finishes its batch first. */
  close(onClosed: () => void): void {
    this.#onClosed = onClosed;
    this.wake();
  }

  crash(): void {
    this.catchUp();
    this.process.alive = false;
    this.held = [];
    this.#report();
  }

  pause(forMs: number): void {
    const { process, reading } = this;
    this.catchUp();
    const fromMs = Math.max(process.nowMs, process.frozenUntilMs);
    const addedMs = Math.max(0, process.nowMs + forMs - fromMs);
    if (!reading.batch && !process.frozen) this.#pollLimit.setIn(this.pollLimitMs);
    process.frozenUntilMs = fromMs + addedMs;
    process.at(process.frozenUntilMs, () => this.#report());
    if (reading.batch) reading.batch.startedMs += addedMs;
    this.#stepAt(reading.batch ? endOf(reading.batch) : process.frozenUntilMs);
    this.#report();
  }

  /** Brings the count of handled records up to now. */
  catchUp(): void {
    if (!this.process.frozen) this.reading.advance(this.process.nowMs);
  }

  protected reportTooSlow(batch: Batch, limit: SlowLimit, limitMs: number, records: number): void {
    const stuckAt = batch.cursors.map(
      ({ partition }) => `${partition.topic}-${partition.number} at offset ${partition.committed ?? 0}`,
    );
    this.#world.emit({
      type: 'too-slow',
      member: this.name,
      limit,
      limitMs,
      records,
      needsMs: records * batch.recordMs,
      stuckAt,
    });
  }

  /** How many of a batch's records the client hands over in one poll. */
  protected recordsPerPoll(batch: Batch): number {
    return batch.size;
  }

  /** By one handler. */
  #recordsBegun({ startedMs, recordMs, size }: Batch): number {
    const done = recordMs > 0 ? Math.floor((this.process.nowMs - startedMs) / recordMs) : size;
    return Math.max(1, Math.min(size, done + 1));
  }

  #stepAt(ms: number): void {
    const turn = ++this.#turn;
    this.process.at(ms, () => {
      if (turn === this.#turn) this.#step();
    });
  }

  #step(): void {
    const { reading, process } = this;
    const finished = reading.batch;
    if (finished) {
      reading.finishBatch();
      const turn = this.#turn;
      const nextMs = finished.startedMs + POLL_GRAIN_MS;
      if (this.afterBatch(finished) && turn === this.#turn && nextMs > process.nowMs) {
        this.#pollLimit.cancel();
        this.#stepAt(nextMs);
        return;
      }
    }
    this.#poll();
  }

  #poll(): void {
    this.#pollLimit.cancel();
    if (this.#onClosed) {
      this.commit();
      this.membership.leave('member-left');
      this.crash();
      this.#onClosed();
      return;
    }
    if (this.#subscriptionChanged) this.membership.onSubscriptionChanged();
    this.#subscriptionChanged = false;
    const batch = this.fetch();
    if (batch) this.#pollLimit.setIn(this.pollLimitMs);
    this.#stepAt(batch ? endOf(batch) : this.process.nowMs + POLL_GRAIN_MS);
  }

  #onPollTimeout(): void {
    const { batch } = this.reading;
    // A batch that ends on the very millisecond is in time.
    if (batch && endOf(batch) <= this.process.nowMs && this.process.frozenUntilMs < batch.startedMs) return;
    const records = batch ? this.recordsPerPoll(batch) : 0;
    if (batch && records * batch.recordMs > this.pollLimitMs) {
      this.reportTooSlow(batch, 'max.poll.interval.ms', this.pollLimitMs, records);
    }
    this.overran = true;
    this.membership.leave('poll-timeout');
    this.dropped();
  }

  #report(): void {
    const { alive, frozen } = this.process;
    this.state = !alive ? 'down' : frozen && this.#standing !== 'out' ? 'paused' : this.#standing;
    this.reading.count(this.state === 'out' || !alive ? 'not' : frozen ? 'standing' : 'running');
    const holds = this.state === 'out' ? [] : this.held.map(({ name }) => name);
    this.#world.emit({ type: 'state', member: this.name, state: this.state, holds });
  }
}
