import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { mostOf, sumOf } from '../../../algorithms/aggregates.ts';
import { canHaveHistory, topicsShownIn } from '../../../diagnose/timeline/description.ts';
import type { TopicPartition } from '../../../diagnose/timeline/events.ts';
import type { GroupTimeline } from '../../../diagnose/timeline/group-timeline.ts';
import { errorName } from '../calls.ts';
import type { Cluster } from '../cluster.ts';
import type { DescribedGroup } from '../described-groups.ts';
import { EARLIEST, LATEST, Leaders, type PartitionAnswer } from '../leaders.ts';
import { OFFSETS_TOPIC } from '../list-groups.ts';
import type { GroupHistory, HistoryPart } from './group-history.ts';
import { type Budget, OffsetsPartition, offsetsPartitionOf } from './offsets-partition.ts';
import { Pace } from './pace.ts';

const MB = 2 ** 20;
/** For one partition, and for all that a poll reads. */
const BUDGET = { earlier: { each: 16 * MB, inAll: 64 * MB }, within: { each: 128 * MB, inAll: 384 * MB } };
/** A broker's clock that is off by less does not change a verdict. */
const SKEW_MS = 3000;
/** A coordinator shows some changes just before their record can be fetched, and others just after. */
const WRITE_MS = 250;

/** Why there is no history. */
export type HistoryGap = { kind: 'denied' | 'hidden' | 'throttled' } | { kind: 'failed'; why: string };

type DescribedTimeline = [timeline: GroupTimeline, described: DescribedGroup];

/** The offsets topic just before a poll. */
export interface Mark {
  atMs: number;
  leaders: Leaders;
  /** By the partition's number. */
  ends: Map<number, PartitionAnswer<{ offset: number }>>;
}

interface Reading {
  id: string;
  described: DescribedGroup;
  partition: OffsetsPartition;
  group: GroupHistory;
}

const offsetsPartition = (partition: number): TopicPartition => ({ topic: OFFSETS_TOPIC, partition });

const isDenied = (leaders: Leaders): boolean =>
  errorName(leaders.metadata.topics[0]?.errorCode ?? 0) === 'TOPIC_AUTHORIZATION_FAILED' ||
  (leaders.partitionsOf(OFFSETS_TOPIC).length > 0 && !leaders.allows(OFFSETS_TOPIC, 'Read'));

/** Reads the groups' past from __consumer_offsets into their timelines, and from then on follows the topic. */
export class History {
  gap: HistoryGap | undefined;
  /** By how much the coordinators' clock is ahead of the one in use, once the records have shown that. */
  skewMs = 0;
  /** The groups whose history has been contradicted at some time. */
  readonly dropped = new Set<string>();
  readonly #cluster: Cluster;
  readonly #sinceMs: number;
  readonly #clock: () => number;
  readonly #partitions = new Map<number, OffsetsPartition>();
  readonly #topicNames = new Map<string, string>();
  #hasRead = false;

  constructor(cluster: Cluster, sinceMs: number, clock: () => number) {
    this.#cluster = cluster;
    this.#sinceMs = sinceMs;
    this.#clock = clock;
  }

  /** The byte budget did not reach back as far as was asked. */
  get isCutShort(): boolean {
    return [...this.#partitions.values()].some(({ isCutShort }) => isCutShort);
  }

  /** The groups whose records are missing, or do not lead to what their coordinator shows. */
  get contradicted(): string[] {
    return [...this.#partitions.values()].flatMap(({ groups }) =>
      [...groups].flatMap(([id, { isTrusted }]) => (isTrusted ? [] : id)),
    );
  }

  forget(groupId: string): void {
    this.dropped.delete(groupId);
    for (const [number, { groups }] of this.#partitions)
      if (groups.delete(groupId) && groups.size === 0) this.#partitions.delete(number);
  }

  /** Comes before a poll, so that the records' offsets tell which of them that poll must have seen. */
  async mark(groupIds: string[]): Promise<Mark> {
    const leaders = new Leaders(this.#cluster, await this.#cluster.metadata([OFFSETS_TOPIC]));
    const size = leaders.partitionsOf(OFFSETS_TOPIC).length;
    this.gap = isDenied(leaders) ? { kind: 'denied' } : size === 0 ? { kind: 'hidden' } : undefined;
    const numbers = this.gap ? [] : [...new Set(groupIds.map((id) => offsetsPartitionOf(id, size)))];
    const atMs = this.#clock();
    const ends = await leaders.listOffsets(numbers.map(offsetsPartition), () => LATEST);
    return { atMs, leaders, ends: new Map(numbers.map((number, at) => [number, ends[at]])) };
  }

  /** For the poll that followed `mark`. A group whose partition could not be read to its end is left out. */
  async read(current: DescribedTimeline[], mark: Mark): Promise<Map<string, HistoryPart>> {
    const { leaders } = mark;
    const size = leaders.partitionsOf(OFFSETS_TOPIC).length;
    const wanted = current.filter(([, { description }]) => canHaveHistory(description));
    if (this.gap || wanted.length === 0) return new Map();

    const numberOf = ([{ id }]: DescribedTimeline): number => offsetsPartitionOf(id, size);
    await this.#open(
      mark,
      [...new Set(wanted.map(numberOf))].filter((number) => !this.#partitions.has(number)),
    );
    for (const [number, partition] of this.#partitions) {
      const end = mark.ends.get(number);
      // Without the end, any record that is new can have followed the poll.
      partition.mark = end && 'offset' in end ? end.offset : partition.offset;
    }
    const readings = wanted.flatMap((each): Reading[] => {
      const [[timeline, described], partition] = [each, this.#partitions.get(numberOf(each))];
      return partition ? [{ id: timeline.id, described, partition, group: partition.follow(timeline) }] : [];
    });
    for (const { group, described } of readings) group.expect(described, mark.atMs - WRITE_MS);
    const verdicts = await this.#readAndCompare(leaders, readings);
    if ([...verdicts].some(([{ group }, agrees]) => group.isTrusted && !agrees)) {
      await sleep(WRITE_MS);
      // Where the second read does not get through, the first stands.
      const { gap } = this;
      for (const [reading, agrees] of await this.#readAndCompare(leaders, readings)) verdicts.set(reading, agrees);
      this.gap = gap;
    }
    if (isDenied(leaders)) this.gap = { kind: 'denied' };
    for (const [{ id }, agrees] of verdicts) if (!agrees) this.dropped.add(id);
    const nowMs = this.#clock();
    return new Map(
      [...verdicts].map(([{ id, group, partition }, agrees]) => [
        id,
        group.conclude(agrees, partition.wholeFromMs, nowMs),
      ]),
    );
  }

  /** Whether each group's records bear out its poll, for those that were read to their end. */
  async #readAndCompare(leaders: Leaders, readings: Reading[]): Promise<Map<Reading, boolean>> {
    const whole = await this.#readToEnd(leaders);
    const read = readings.filter(({ partition }) => whole.has(partition));
    await this.#learnTopicIds(
      read.flatMap(({ group: { members }, described: { description } }) =>
        description.type === 'consumer' || members.topics.length > 0
          ? [...members.topics, ...topicsShownIn(description)]
          : [],
      ),
    );
    return new Map(read.map((each) => [each, each.group.compare(each.partition, this.#topicNames)]));
  }

  async #open({ leaders, ends }: Mark, numbers: number[]): Promise<void> {
    if (numbers.length === 0) return;
    const asked = numbers.map(offsetsPartition);
    const sinceMs = this.#clock() - this.#sinceMs;
    const [starts, sinces] = await Promise.all(
      [EARLIEST, sinceMs].map((time) => leaders.listOffsets(asked, () => time)),
    );
    for (const [at, number] of numbers.entries()) {
      // The end was read first, so that a record which has come meanwhile is not skipped.
      const [start, since, end] = [starts[at], sinces[at], ends.get(number)];
      if (!end) continue;
      const failure = [start, since, end].find((each) => 'why' in each);
      if (failure) this.gap = { kind: 'failed', why: failure.why };
      if ('why' in start || 'why' in since || 'why' in end) continue;
      const range = { start: start.offset, since: since.offset < 0 ? end.offset : since.offset, sinceMs };
      const size = leaders.partitionsOf(OFFSETS_TOPIC).length;
      this.#partitions.set(number, new OffsetsPartition(range, (id) => offsetsPartitionOf(id, size) === number));
    }
  }

  async #readToEnd(leaders: Leaders): Promise<Set<OffsetsPartition>> {
    const beganMs = this.#clock();
    const count = this.#partitions.size;
    const shareOf = ({ each, inAll }: { each: number; inAll: number }): number => Math.min(each, inAll / count);
    let open = [...this.#partitions].map(([number, partition]) => {
      const budget: Budget = { earlier: shareOf(BUDGET.earlier), within: shareOf(BUDGET.within) };
      return { number, partition, budget, end: undefined as number | undefined, seenMs: partition.newestMs };
    });
    const whole = new Set<OffsetsPartition>();
    const pace = new Pace(this.#clock, !this.#hasRead);
    this.#hasRead = true;
    for (let idleRounds = 0; open.length > 0 && idleRounds <= count; ) {
      const asked = open.map(({ number, partition }) => ({ ...offsetsPartition(number), offset: partition.offset }));
      const outcomes = await leaders.fetch(
        asked,
        { each: pace.fetchBytes / open.length, inAll: Math.floor(pace.fetchBytes) },
        'read_uncommitted',
      );
      pace.noteFetched(sumOf(outcomes, (each) => ('bytes' in each ? each.bytes.length : 0)));
      const inTime = pace.affordableBytes;
      const unfinished: typeof open = [];
      for (const [at, each] of open.entries()) {
        const [{ number, partition, budget }, outcome] = [each, outcomes[at]];
        if ('throttleMs' in outcome) {
          unfinished.push(each);
          continue;
        }
        if ('why' in outcome) {
          this.gap = { kind: 'failed', why: outcome.why };
          // The log was truncated or made anew, so the reading starts again.
          if (outcome.why.endsWith('OFFSET_OUT_OF_RANGE')) this.#partitions.delete(number);
          continue;
        }
        each.end ??= outcome.end;
        // To skip records would cost a partition that is being followed its past. It stops instead, and the next poll reads on.
        const isFollowed = partition.readToMs !== undefined;
        if (!isFollowed) {
          // The partition has yet to take this fetch from its budget.
          budget.within = Math.min(budget.within, outcome.bytes.length + inTime / asked.length);
          budget.earlier = Math.min(budget.earlier, outcome.bytes.length + inTime / asked.length / 4);
        }
        partition.read(outcome.bytes, each.end, budget);
        if (partition.offset >= each.end) {
          this.#checkClock(partition, each.seenMs);
          partition.readToMs = beganMs;
          whole.add(partition);
        } else if (!isFollowed || pace.hasTime) unfinished.push(each);
        else this.gap = { kind: 'failed', why: 'its new records arrive too slowly' };
        // monitor answers its requests on this thread too.
        await setImmediate();
      }
      open = unfinished;
      const hasMoved =
        open.length < asked.length ||
        open.some(
          ({ number, partition }) => asked.find((each) => each.partition === number)?.offset !== partition.offset,
        );
      const throttleMs = mostOf(outcomes, (each) => ('throttleMs' in each ? each.throttleMs : undefined));
      if (throttleMs === undefined) idleRounds = hasMoved ? 0 : idleRounds + 1;
      else if (pace.noteThrottled(throttleMs)) await sleep(throttleMs + 1);
      else {
        this.gap = { kind: 'throttled' };
        break;
      }
      // Only the first partition of a request gets a batch that is over the limit, so each takes its turn there.
      open = [...open.slice(1), ...open.slice(0, 1)];
    }
    return whole;
  }

  /** A record that is new since the last read was written between then and now. */
  #checkClock({ newestMs, readToMs }: OffsetsPartition, seenMs: number | undefined): void {
    if (newestMs === undefined || newestMs === seenMs) return;
    const nowMs = this.#clock();
    if (newestMs > nowMs + SKEW_MS || newestMs < Number(readToMs) - SKEW_MS) this.skewMs = newestMs - nowMs;
  }

  /** The new protocol's records name topics by their ids. */
  async #learnTopicIds(topics: string[]): Promise<void> {
    if (topics.length === 0) return;
    const metadata = await this.#cluster.metadata([...new Set(topics)]);
    this.#topicNames.clear();
    for (const { topicId, name } of metadata.topics) this.#topicNames.set(topicId.replaceAll('-', ''), String(name));
  }
}
