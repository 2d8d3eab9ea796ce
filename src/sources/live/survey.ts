import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { sumOf } from '../../algorithms/aggregates.ts';
import { groupBy } from '../../algorithms/group-by.ts';
import { canHaveHistory, showsOwners, topicsShownIn } from '../../diagnose/timeline/description.ts';
import { nameOfPartition, type PartitionSample, type Retention } from '../../diagnose/timeline/events.ts';
import { type Bounds, GroupTimeline } from '../../diagnose/timeline/group-timeline.ts';
import { KafkaRebalanceError } from '../../text/error.ts';
import type { Address } from './broker-link.ts';
import { errorName } from './calls.ts';
import type { Cluster } from './cluster.ts';
import { type DescribedGroup, describeWithCommits } from './described-groups.ts';
import { needsLongerHistory, readFurtherBack } from './further-back.ts';
import type { GroupPartition } from './group-partitions.ts';
import type { HistoryPart } from './history/group-history.ts';
import { History } from './history/history.ts';
import { EARLIEST, LATEST, Leaders } from './leaders.ts';
import { SECOND_POLL_MS } from './past-traffic.ts';
import { TrafficLookups } from './traffic-lookups.ts';
import { findNextRecords, findTransactions, readRetention } from './waiting-records.ts';

export interface SurveyOptions {
  /** How far back the timelines reach. */
  sinceMs: number;
  readsHistory: boolean;
  /** How many surveys share the process, and so its memory. */
  clusters?: number | undefined;
  /** For a timeline of another kind, such as one that records its events. */
  newTimeline?: (id: string, bounds: Bounds) => GroupTimeline;
}

/**
 * The points of each series. Many partitions share them out, which bounds the memory. With their slack, the fewest fit the
 * 43 places of an array that V8 has grown twice. Its next size is 82.
 */
const POINTS = { most: 400, least: 32, inAll: 800_000 };
const RETENTION_MAX_AGE_MS = 300_000;

/** Follows many groups at once, each in its timeline. The number of requests follows the brokers, and not the groups. */
export class Survey {
  readonly timelines = new Map<string, GroupTimeline>();
  /** Why the last poll of a group failed. */
  readonly faults = new Map<string, KafkaRebalanceError>();
  history: History | undefined;
  /** Those that succeeded. A timeline has its past traffic from the second on. */
  polls = 0;
  readonly #cluster: Cluster;
  readonly #options: SurveyOptions;
  readonly #bounds: Bounds;
  readonly #coordinators = new Map<string, Address>();
  /** The timelines whose first read has not ended. A timeline takes no past after a poll, so stand-ins take the polls meanwhile. */
  readonly #unread = new Map<string, GroupTimeline>();
  readonly #traffic: TrafficLookups;
  readonly #readFurther = new WeakSet<GroupTimeline>();
  #retentions = { atMs: -Infinity, byTopic: new Map<string, Retention | undefined>() };
  #skewMs = 0;

  constructor(cluster: Cluster, options: SurveyOptions) {
    this.#cluster = cluster;
    this.#options = options;
    this.#traffic = new TrafficLookups(options.sinceMs);
    this.#bounds = { windowMs: options.sinceMs, mostPoints: POINTS.most };
    this.#begin();
  }

  /** By the coordinators' clock, since that dates the history. */
  now(): number {
    return Date.now() + this.#skewMs;
  }

  /** Each of these groups has what a verdict needs, cannot be read, or is gone. */
  hasRead(groupIds: string[]): boolean {
    return groupIds.every((id) => {
      const timeline = this.timelines.get(id);
      return !timeline || this.faults.has(id) || (timeline.polls > 1 && !this.#lacksLongerHistory(timeline));
    });
  }

  follow(groupIds: Iterable<string>): void {
    for (const id of groupIds) if (!this.timelines.has(id)) this.timelines.set(id, this.#newTimeline(id));
  }

  forget(groupId: string): void {
    for (const each of [this.timelines, this.faults, this.#coordinators, this.#unread]) each.delete(groupId);
    this.history?.forget(groupId);
  }

  fail(groupId: string, fault: KafkaRebalanceError): void {
    this.faults.set(groupId, fault);
    this.timelines.get(groupId)?.add({ type: 'failed', atMs: this.now(), message: fault.message });
  }

  /** The commits are read first and the end offsets last, so that no commit is newer than an end. */
  async poll(): Promise<void> {
    const answers: [GroupTimeline, DescribedGroup][] = [];
    const mark = await this.history?.mark([...this.timelines.keys()]);
    this.faults.clear();
    for (const [id, answer] of await describeWithCommits(
      this.#cluster,
      [...this.timelines.keys()],
      this.#coordinators,
    )) {
      if (answer instanceof KafkaRebalanceError) this.fail(id, answer);
      else answers.push([(this.#unread.get(id) ?? this.timelines.get(id)) as GroupTimeline, answer]);
    }
    if (this.polls === 0) this.#shareOutPoints(answers);
    const histories = mark && (await this.history?.read(answers, mark));
    if (this.history?.skewMs && this.#skewMs === 0 && this.polls < 2) return this.#beginAnew(this.history.skewMs);

    const current = answers.map(([timeline, described]): [GroupTimeline, DescribedGroup] => [
      histories && canHaveHistory(described.description)
        ? this.#timelineToPoll(timeline, histories)
        : (this.timelines.get(timeline.id) ?? timeline),
      described,
    ]);
    const topicsOf = new Map(current.map(([timeline, described]) => [timeline, topicsIn(timeline, described)]));
    const topics = [...new Set([...topicsOf.values()].flat())];
    const leaders = new Leaders(this.#cluster, await this.#cluster.metadata(topics));
    const offsets = await readOffsets(leaders, topics);
    const denied = new Set(
      leaders.metadata.topics.flatMap(({ name, errorCode }) =>
        errorName(errorCode) === 'TOPIC_AUTHORIZATION_FAILED' ? name : [],
      ),
    );
    const atMs = this.now();
    for (const [timeline, { description, committed, metadata }] of current) {
      const own = topicsOf.get(timeline) ?? [];
      timeline.add({
        type: 'sample',
        atMs,
        description,
        partitions: own.flatMap((topic) =>
          (offsets.get(topic) ?? []).map((each) => ({
            ...each,
            commit: committed.get(topic)?.get(each.partition),
            metadata: metadata?.size ? metadata.get(nameOfPartition(each)) : undefined,
          })),
        ),
        deniedTopics: own.filter((topic) => denied.has(topic)),
        ...histories?.get(timeline.id),
      });
      // monitor answers its requests on this thread too.
      await setImmediate();
    }
    this.polls++;
    const readings = current.flatMap(([timeline]) =>
      timeline.partitions.map((each): GroupPartition => [timeline, each]),
    );
    for (const step of [
      () => findNextRecords(leaders, readings),
      () => this.#traffic.add(readings, (asked, timeOf) => leaders.listOffsets(asked, timeOf)),
      () => findTransactions(this.#cluster, leaders, readings),
      () => this.#addRetention(leaders, readings),
    ]) {
      await step();
      // A step that has nothing to ask the brokers gives the event loop no turn by itself.
      await setImmediate();
    }
  }

  /** Learns the habits of groups that look late from a longer history, once for each group. */
  async readFurtherBack(mostGroups = Infinity): Promise<void> {
    const { sinceMs } = this.#options;
    const late = [...this.timelines.values()].filter((each) => this.#lacksLongerHistory(each)).slice(0, mostGroups);
    for (const each of late) this.#readFurther.add(each);
    await readFurtherBack(late, sinceMs, async (groupIds, longerMs) => {
      const longer = new Survey(this.#cluster, { sinceMs: longerMs, readsHistory: true });
      longer.#skewMs = this.#skewMs;
      longer.follow(groupIds);
      await longer.poll();
      await sleep(SECOND_POLL_MS);
      await longer.poll();
      return longer.timelines.values();
    }).catch((error) => {
      for (const each of late) this.#readFurther.delete(each);
      throw error;
    });
  }

  #lacksLongerHistory(timeline: GroupTimeline): boolean {
    return !this.#readFurther.has(timeline) && needsLongerHistory(timeline, this.#options.sinceMs);
  }

  #newTimeline(id: string): GroupTimeline {
    return this.#options.newTimeline?.(id, this.#bounds) ?? new GroupTimeline(id, this.#bounds);
  }

  /** `read` has taken the group's records. It replaces its stand-in once they are whole, if they reach further back. */
  #timelineToPoll(read: GroupTimeline, histories: Map<string, HistoryPart>): GroupTimeline {
    const { id } = read;
    const [part, shown] = [histories.get(id), this.timelines.get(id) as GroupTimeline];
    if (shown === read && read.polls === 0 && !part) {
      this.#unread.set(id, read);
      this.timelines.set(id, this.#newTimeline(id));
    } else if (shown !== read && part) {
      this.#unread.delete(id);
      if (part.history && part.history.fromMs < shown.fromMs) this.timelines.set(id, read);
      else histories.delete(id);
    }
    return this.timelines.get(id) as GroupTimeline;
  }

  #begin(): void {
    const { readsHistory, sinceMs } = this.#options;
    this.history = readsHistory ? new History(this.#cluster, sinceMs, () => this.now()) : undefined;
  }

  #beginAnew(skewMs: number): Promise<void> {
    const ids = [...this.timelines.keys()];
    [this.#skewMs, this.polls] = [skewMs, 0];
    this.timelines.clear();
    this.#unread.clear();
    this.#begin();
    this.follow(ids);
    return this.poll();
  }

  #shareOutPoints(current: [GroupTimeline, DescribedGroup][]): void {
    const partitions = sumOf(current, ([, { committed }]) => sumOf([...committed.values()], ({ size }) => size));
    this.#bounds.mostPoints = Math.max(
      POINTS.least,
      Math.min(POINTS.most, Math.floor(POINTS.inAll / (this.#options.clusters ?? 1) / partitions)),
    );
  }

  async #addRetention(leaders: Leaders, readings: GroupPartition[]): Promise<void> {
    if (this.now() - this.#retentions.atMs > RETENTION_MAX_AGE_MS)
      this.#retentions = { atMs: this.now(), byTopic: new Map() };
    const { byTopic } = this.#retentions;
    const topics = [...new Set(readings.map(([, { topic }]) => topic))].filter((topic) => !byTopic.has(topic));
    const read = await readRetention(this.#cluster, leaders, topics);
    for (const topic of topics) byTopic.set(topic, read.get(topic));
    for (const [timeline, { topic, partition, retention: known }] of readings) {
      const retention = byTopic.get(topic);
      if (retention && retention !== known) timeline.add({ type: 'retention', topic, partition, retention });
    }
  }
}

/** What the members read, or the last members that showed it, and where the group has offsets. */
function topicsIn(timeline: GroupTimeline, { description, committed }: DescribedGroup): string[] {
  const shown = showsOwners(description) ? topicsShownIn(description) : [];
  return [...new Set([...(shown.length > 0 ? shown : timeline.subscribedTopics), ...committed.keys()])].sort();
}

async function readOffsets(leaders: Leaders, topics: string[]): Promise<Map<string, PartitionSample[]>> {
  const all = topics.flatMap((topic) => leaders.partitionsOf(topic));
  const starts = await leaders.listOffsets(all, () => EARLIEST);
  // The stable end is read just before the end, so that the two differ by little where no transaction is open.
  const stable = await leaders.listOffsets(all, () => LATEST, 'read_committed');
  const ends = await leaders.listOffsets(all, () => LATEST);
  const offsetIn = (outcome: (typeof ends)[number]): number | undefined =>
    'why' in outcome ? undefined : outcome.offset;
  const samples = all.map(({ topic, partition }, at): PartitionSample => {
    const end = ends[at];
    const fault = 'why' in end ? end : undefined;
    return {
      topic,
      partition,
      start: offsetIn(starts[at]),
      lastStable: offsetIn(stable[at]),
      end: offsetIn(end),
      fault,
    };
  });
  return groupBy(samples, ({ topic }) => topic);
}
