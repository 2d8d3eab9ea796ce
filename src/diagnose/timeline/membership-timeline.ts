import { mostOf } from '../../algorithms/aggregates.ts';
import type { Client } from '../../profiles/profile.ts';
import { processOf } from '../members/departure.ts';
import { type GroupDescription, showsOwners } from './description.ts';
import type { TopicPartition } from './events.ts';
import type { MemberLifetime, PartitionTimeline } from './partition-timeline.ts';
import { RebalanceWatcher, type WatchedRebalance } from './rebalance-watcher.ts';

/** Bounds the memory that a group in a storm takes. */
const MOST_KEPT = 500;

export interface TimelineRebalance extends Pick<WatchedRebalance, 'cause' | 'member' | 'durationMs'> {
  atMs: number;
  /** Members that joined or left in it. */
  changes: number;
}

/** A group's members and rebalances over time. */
export class MembershipTimeline {
  /** In order of joining. */
  lifetimes: MemberLifetime[] = [];
  rebalances: TimelineRebalance[] = [];
  /** Since when the members are known. */
  fromMs: number | undefined;
  /** The client and the strategy of the latest members that showed them. */
  client: Client | undefined;
  strategy = '';
  /** The last that was taken. */
  description: GroupDescription | undefined;
  readonly #present = new Map<string, MemberLifetime>();
  #watcher = new RebalanceWatcher();
  readonly #partitionOf: (name: TopicPartition) => PartitionTimeline;
  #lastMs = -Infinity;
  #wasExact = false;
  #lastSettled: GroupDescription | undefined;

  constructor(partitionOf: (name: TopicPartition) => PartitionTimeline) {
    this.#partitionOf = partitionOf;
  }

  get present(): MemberLifetime[] {
    return [...this.#present.values()];
  }

  /** The members that there are, or else those that were the last to show their topics. */
  get latest(): MemberLifetime[] {
    const present = this.present.filter(({ topics }) => topics.length > 0);
    if (present.length > 0) return present;
    const known = this.lifetimes.filter(({ topics }) => topics.length > 0);
    const lastMs = Math.max(...known.map(({ leftMs = Infinity }) => leftMs));
    return known.filter(({ leftMs }) => leftMs === lastMs);
  }

  get lastLeftMs(): number | undefined {
    return mostOf(this.lifetimes, ({ leftMs }) => leftMs);
  }

  /** The first member from that time on that is the same process. */
  returnOf(member: MemberLifetime, atMs: number): MemberLifetime | undefined {
    return this.lifetimes.find((each) => each.knownFromMs >= atMs && processOf(each) === processOf(member));
  }

  countAt(atMs: number): number {
    return this.lifetimes.filter(({ joinedMs = -Infinity, leftMs = Infinity }) => joinedMs <= atMs && atMs < leftMs)
      .length;
  }

  wasAway(atMs: number): boolean {
    return this.lifetimes.length > 0 && this.countAt(atMs) === 0;
  }

  hadDeparture(fromMs: number, toMs: number): boolean {
    return this.lifetimes.some(({ leftMs = Infinity }) => fromMs < leftMs && leftMs < toMs);
  }

  /** `isExact` descriptions come from the history, which has one for each change. */
  see(atMs: number, description: GroupDescription, isExact: boolean): void {
    if (atMs < this.#lastMs) return;
    [this.#lastMs, this.description] = [atMs, description];
    const isFirst = this.fromMs === undefined;
    const isRebalanced = this.#noteRebalance(atMs, description, isExact) && description.type === 'classic';
    this.fromMs ??= atMs;
    const ids = new Set(description.members.map(({ id }) => id));
    for (const member of this.present.filter(({ id }) => !ids.has(id))) {
      member.leftMs = atMs;
      this.#present.delete(member.id);
      this.#release(member);
    }
    for (const { owned, epoch: _, ...described } of description.members) {
      let member = this.#present.get(described.id);
      if (!member) {
        const times = { joinedMs: isFirst ? undefined : atMs, knownFromMs: atMs, leftMs: undefined, assignedMs: atMs };
        member = { ...described, ...times, partitions: [] };
        this.#present.set(member.id, member);
        this.lifetimes.push(member);
      }
      if (!showsOwners(description)) continue;
      Object.assign(member, described, { client: description.client, strategy: description.strategy });
      const partitions = [...owned].flatMap(([topic, list]) =>
        list.map((partition) => this.#partitionOf({ topic, partition })),
      );
      const gained = partitions.filter(({ owner }) => isRebalanced || owner !== member);
      this.#release(member);
      member.partitions = partitions;
      for (const partition of partitions) partition.owner = member;
      for (const each of gained.length > 0 ? [member, ...gained] : []) each.assignedMs = atMs;
    }
    if (showsOwners(description) && description.members.length > 0)
      [this.client, this.strategy] = [description.client, description.strategy];
    if (Math.max(this.lifetimes.length - ids.size, this.rebalances.length) > 2 * MOST_KEPT)
      this.forgetBefore(this.rebalances.at(-MOST_KEPT)?.atMs ?? this.#lastMs);
  }

  /** The last members stay, since they tell why the group is empty. */
  forgetBefore(fromMs: number): void {
    const latest = new Set(this.latest);
    this.lifetimes = this.lifetimes.filter((each) => (each.leftMs ?? Infinity) >= fromMs || latest.has(each));
    this.rebalances = this.rebalances.filter(({ atMs }) => atMs >= fromMs);
    if (this.fromMs !== undefined) this.fromMs = Math.max(this.fromMs, fromMs);
  }

  #release(member: MemberLifetime): void {
    for (const partition of member.partitions) if (partition.owner === member) partition.owner = undefined;
  }

  #noteRebalance(atMs: number, description: GroupDescription, isExact: boolean): boolean {
    // The history and the polls number a classic group's epochs differently, which is no rebalance.
    const isSame =
      description.members.length === this.#present.size && description.members.every(({ id }) => this.#present.has(id));
    if (this.#wasExact && !isExact && isSame) this.#watcher = new RebalanceWatcher();
    this.#wasExact = isExact;
    // The history has the end of a classic rebalance and not its start. Under the new protocol it has both.
    if (isExact && description.type === 'classic') this.#watcher.markUnreachable();
    else if (isExact && this.#lastSettled) this.#watcher.see(this.#lastSettled, atMs);
    this.#lastSettled = description.settled ? description : undefined;
    const seen = this.#watcher.see(description, atMs);
    if (!seen) return false;
    const { cause, member, durationMs, joined, left } = seen;
    this.rebalances.push({ atMs, cause, member, durationMs, changes: joined.length + left.length });
    return true;
  }
}
