import { commitsAheadOfHandler } from '../advice/changes.ts';
import { COMMIT_INTERVAL_MS } from '../processing/options.ts';
import { hasProcessing } from '../profiles/concurrency.ts';
import { RECORDS_IN_A_FETCH } from '../profiles/kafkajs.ts';
import type { Play } from '../profiles/profile.ts';
import { type Settings, type WorkLimit, workLimitOf } from '../profiles/settings.ts';
import { POLL_GRAIN_MS } from '../scenario/limits.ts';
import type { Batch, Part } from './batch.ts';
import { SimulatedMember } from './member.ts';
import type { Partition } from './partition.ts';
import type { Rounds } from './rounds.ts';

/** As Java: polls up to `max.poll.records`, and commits automatically inside a later poll. */
class BatchMember extends SimulatedMember {
  #commitDueMs = this.process.nowMs + this.plan.settings.values['auto.commit.interval.ms'];

  protected fetch(): Batch | undefined {
    const { values } = this.plan.settings;
    const { nowMs } = this.process;
    if (values['enable.auto.commit'] && (nowMs >= this.#commitDueMs || this.state === 'out')) {
      this.#commitDueMs = nowMs + values['auto.commit.interval.ms'];
      this.commit();
    }
    this.membership.onPoll();
    return this.reading.take(this.#most);
  }

  protected afterBatch(batch: Batch): boolean {
    const { values } = this.plan.settings;
    if (!values['enable.auto.commit']) this.commit();
    return batch.size < this.#most;
  }

  get #most(): number {
    const { values, profile } = this.plan.settings;
    const untilPoll = profile.pollsWithinBatch
      ? Math.floor(this.pollLimitMs / 2 / this.plan.slowestRecordMs)
      : Infinity;
    return Math.max(1, Math.min(values['max.poll.records'], untilPoll));
  }
}

/**
 * As librdkafka: polls one record at a time, which runs here as batches of one poll grain. It commits in the background. If it
 * marks a record's offset as it hands the record over, a crash can lose the record that is being handled.
 */
class RecordMember extends SimulatedMember {
  constructor(...args: ConstructorParameters<typeof SimulatedMember>) {
    super(...args);
    const { values } = this.plan.settings;
    const commitInBackground = (): void => {
      this.catchUp();
      this.commit(commitsAheadOfHandler(this.plan.settings));
      this.process.after(this.commitIntervalMs, commitInBackground);
    };
    if (values['enable.auto.commit'] && this.commitIntervalMs > 0) commitInBackground();
  }

  protected get commitIntervalMs(): number {
    return this.plan.settings.values['auto.commit.interval.ms'];
  }

  get #most(): number {
    const spanMs = Math.min(POLL_GRAIN_MS, this.pollLimitMs);
    return Math.max(1, Math.floor(spanMs / this.plan.slowestRecordMs));
  }

  protected fetch(): Batch | undefined {
    this.membership.onPoll();
    return this.take();
  }

  protected take(): Batch | undefined {
    return this.rounds ? this.reading.takeRound(this.rounds) : this.reading.take(this.#most);
  }

  protected afterBatch(batch: Batch): boolean {
    if (!this.plan.settings.values['enable.auto.commit']) this.commit();
    // A round that leaves records waiting lasts for a whole poll.
    return this.rounds !== undefined || batch.size < this.#most;
  }

  protected override recordsPerPoll(): number {
    return 1;
  }
}

/** As Confluent's JavaScript client with several handlers. They work off its cache, which then takes the next part of the fetch. */
class CacheMember extends RecordMember {
  #fetched: Part[] = [];
  #cached: Part[] = [];
  #fetchedFor: readonly Partition[] = [];

  protected override take(): Batch | undefined {
    const isLeft = ({ cursor, end }: Part): boolean => this.held === this.#fetchedFor && cursor.position < end;
    [this.#fetched, this.#cached] = [this.#fetched.filter(isLeft), this.#cached.filter(isLeft)];
    this.#fetchedFor = this.held;
    if (this.#fetched.length === 0) this.#fetched = this.reading.waiting(RECORDS_IN_A_FETCH);
    if (this.#cached.length === 0) this.#fillCache();
    return this.reading.takeRound(this.rounds as Rounds, this.#cached);
  }

  #fillCache(): void {
    const { settings, slowestRecordMs } = this.plan;
    const { msEach, recordsEach } = (settings.profile.play as Required<Play>).cache;
    let room =
      settings.values.partitionsConsumedConcurrently * recordsEach * Math.ceil(msEach / slowestRecordMs / recordsEach);
    for (const { cursor, end } of this.#fetched) {
      if (room <= 0) return;
      this.#cached.push({ cursor, end: Math.min(end, cursor.position + room) });
      room -= end - cursor.position;
    }
  }
}

/** As either client with `processing`: no handler holds up its heartbeats, and a new owner skips what the last commit lists as finished. */
class ProcessingMember extends RecordMember {
  protected override get pollLimitMs(): number {
    return Infinity;
  }

  protected override get commitIntervalMs(): number {
    return (this.plan.settings.given.has('auto.commit.interval.ms') && super.commitIntervalMs) || COMMIT_INTERVAL_MS;
  }

  protected override take(): Batch | undefined {
    const mayRead = !this.plan.settings.profile.play?.hasOwnMembership || this.membership.heartbeat();
    return mayRead ? super.take() : undefined;
  }
}

/** As KafkaJS with `eachMessage`: heartbeats only between messages and after a fetch, and commits after each partition's part. */
class FetchMember extends SimulatedMember {
  /** What is left of the last fetch. */
  protected fetched: Part[] = [];
  #heartbeatAtMs = 0;
  #fetchStartedMs = 0;
  #mustRejoin = false;
  #fetchWasFull = false;

  /** The coordinator keeps its time, or the plug-in's membership does. */
  protected override get pollLimitMs(): number {
    return Infinity;
  }

  protected fetch(): Batch | undefined {
    if (this.fetched.length === 0) this.#fetchMore();
    if (this.fetched.length === 0) return undefined;
    const batch = this.rounds ? this.#takeRound(this.rounds) : this.#takeNext();
    const { key, ms } = workLimitOf(this.plan.settings) as WorkLimit;
    if (batch.recordMs > ms && !this.#mustRejoin) this.process.after(ms, () => this.reportTooSlow(batch, key, ms, 1));
    return batch;
  }

  /** After a failed heartbeat, each partition that is left in the fetch still gets one message handled. */
  #takeNext(): Batch {
    const { cursor, end } = this.fetched[this.fetched.length - 1];
    const untilHeartbeatMs =
      this.#heartbeatAtMs + this.plan.settings.values['heartbeat.interval.ms'] - this.process.nowMs;
    const most =
      this.#mustRejoin || untilHeartbeatMs <= 0 ? 1 : Math.ceil(untilHeartbeatMs / this.reading.meanRecordMsOf(cursor));
    return this.reading.takeFrom(cursor, Math.min(most, end - cursor.position));
  }

  #takeRound(rounds: Rounds): Batch {
    const parts = this.fetched.map(({ cursor, end }) => ({
      cursor,
      end: this.#mustRejoin ? cursor.position + 1 : end,
    }));
    return this.reading.takeRound(rounds, parts.reverse()) as Batch;
  }

  protected afterBatch({ cursors }: Batch): boolean {
    this.#heartbeatIfDue();
    const { fetched } = this;
    let left = fetched.length - cursors.length;
    for (let at = left; at < fetched.length; at++)
      if (!this.#mustRejoin && fetched[at].cursor.position < fetched[at].end) fetched[left++] = fetched[at];
    if (left === fetched.length) return false;
    fetched.length = left;
    // A member that was told it is unknown does not try to commit.
    if (!this.#mustRejoin || this.state !== 'out') this.commit();
    this.#fetchStartedMs = this.process.nowMs;
    return this.fetched.length === 0 && !this.#fetchWasFull && !this.#mustRejoin;
  }

  #fetchMore(): void {
    const { values } = this.plan.settings;
    const { nowMs } = this.process;
    // An empty fetch waits at the broker, and no heartbeat goes out meanwhile.
    if (this.state !== 'waiting' && nowMs - this.#fetchStartedMs >= values['fetch.max.wait.ms']) {
      this.#fetchStartedMs = nowMs;
      this.#heartbeatIfDue();
    }
    this.membership.onPoll();
    this.#mustRejoin = false;
    this.fetched = this.reading.waiting(values['max.poll.records']).reverse();
    this.#fetchWasFull = this.fetched.some(({ cursor, end }) => end - cursor.position === values['max.poll.records']);
  }

  #heartbeatIfDue(): void {
    const { nowMs } = this.process;
    if (nowMs < this.#heartbeatAtMs + this.plan.settings.values['heartbeat.interval.ms']) return;
    if (this.membership.heartbeat()) this.#heartbeatAtMs = nowMs;
    else this.#mustRejoin = true;
  }
}

/** As KafkaJS with the plug-in: its partitions change between any two messages, and its heartbeats never make it stop. */
class PluginMember extends FetchMember {
  #fetchedFor: readonly Partition[] = [];

  protected override fetch(): Batch | undefined {
    this.membership.onPoll();
    const mayRead = this.membership.heartbeat();
    if (!mayRead || this.held !== this.#fetchedFor) {
      if (this.fetched.length > 0) this.commit();
      this.fetched = [];
    }
    this.#fetchedFor = this.held;
    return mayRead ? super.fetch() : undefined;
  }
}

type MemberClass = new (...args: ConstructorParameters<typeof SimulatedMember>) => SimulatedMember;

const BY_LOOP: Record<Play['loop'], MemberClass> = {
  batches: BatchMember,
  records: RecordMember,
  fetches: FetchMember,
};

export function memberClassOf(settings: Settings): MemberClass {
  const { loop, hasOwnMembership, cache } = settings.profile.play as Play;
  if (hasProcessing(settings)) return ProcessingMember;
  if (cache && settings.values.partitionsConsumedConcurrently > 1) return CacheMember;
  return hasOwnMembership ? PluginMember : BY_LOOP[loop];
}
