import { GONE, type GroupDescription, type GroupType, matches, showsOwners } from './description.ts';
import { nameOfPartition, type Sample, type TimelineEvent, type TopicPartition } from './events.ts';
import type { Attendance } from './habit.ts';
import { MembershipTimeline } from './membership-timeline.ts';
import { PartitionTimeline } from './partition-timeline.ts';

/** The types of group whose members are read from the offsets topic. */
const hasMembersInHistory = (type: GroupType): boolean => type === 'classic' || type === 'consumer';

const LONGEST_POLL_MS = 60_000;
/** A history stays in use through a throttle or a change of leader. */
const HISTORY_LASTS_MS = 60_000;

export interface Bounds {
  /** What is older is forgotten. */
  windowMs: number;
  /** For each series of offsets. */
  mostPoints: number;
}

/**
 * A group's members, commits and end offsets over a sliding window. The history and the polls both feed it. The history is
 * read after a poll, so what it has just added can be newer than that poll. In everything else the poll is right.
 */
export class GroupTimeline {
  readonly id: string;
  members = new MembershipTimeline((name) => this.#partitionOf(name));
  /** As of the last poll that succeeded. */
  description: GroupDescription = GONE;
  /** The partitions of the topics that the group reads or has offsets in. */
  partitions: PartitionTimeline[] = [];
  deniedTopics: string[] = [];
  /** The time of that poll. */
  nowMs = 0;
  polls = 0;
  /** By how much a time that only the polls tell can be late. */
  resolutionMs = 0;
  /** Since when the history is whole. Undefined if it is contradicted, or has not been read for a minute. */
  historyFromMs: number | undefined;
  /** The last poll that read it. The polls alone tell of the time since. */
  historyToMs: number | undefined;
  /** Since when every poll has found the group rebalancing. */
  unsettledSinceMs: number | undefined;
  /** Why the last poll failed. */
  fault: { atMs: number; message: string } | undefined;
  readonly #bounds: Bounds;
  #byName = new Map<string, PartitionTimeline>();
  #knownFromMs = Infinity;
  #firstEventMs = Infinity;
  #isYoung = false;
  /** What the history has changed since the last poll. */
  readonly #changed = new Set<PartitionTimeline | 'members'>();
  /** `members` is replaced when the history begins anew. */
  readonly #attendance: Attendance = {
    wasAway: (atMs) => this.members.wasAway(atMs),
    hadDeparture: (fromMs, toMs) => this.members.hadDeparture(fromMs, toMs),
  };

  constructor(id: string, bounds: Bounds) {
    this.id = id;
    this.#bounds = bounds;
  }

  /** Since when the group's commits are known. For a group that is younger than the history, its beginning. */
  get fromMs(): number {
    return Math.max(
      this.#knownFromMs,
      this.nowMs - this.#bounds.windowMs,
      this.#isYoung ? this.#firstEventMs : -Infinity,
    );
  }

  /** The topics of the latest members. Empty if no member is known. */
  get subscribedTopics(): Set<string> {
    return new Set(this.members.latest.flatMap(({ topics }) => topics));
  }

  add(event: TimelineEvent): void {
    if (event.type === 'commit' || event.type === 'members')
      this.#firstEventMs = Math.min(this.#firstEventMs, event.atMs);
    switch (event.type) {
      case 'sample':
        this.#addSample(event);
        break;
      case 'failed':
        this.fault = event;
        break;
      case 'commit': {
        const partition = this.#partitionOf(event);
        partition.addCommit(event.atMs, event.offset, event.metadata);
        if (partition.commits.lastCommitMs === event.atMs) this.#changed.add(partition);
        break;
      }
      case 'members':
        if (event.isFirstEver) this.members.see(event.atMs, { ...GONE, type: event.description.type }, true);
        this.#isYoung ||= Boolean(event.isFirstEver);
        this.members.see(event.atMs, event.description, true);
        if (this.members.description === event.description) this.#changed.add('members');
        break;
      case 'written':
        this.#partitionOf(event).date(event.points);
        break;
      case 'misdated':
        this.#partitionOf(event).undate();
        break;
      case 'habit':
        this.#partitionOf(event).recall(event.habit, event.committedMs);
        break;
      case 'next-record':
        this.#partitionOf(event).nextRecord = event.nextRecord;
        break;
      case 'transaction':
        this.#partitionOf(event).transaction = event.transaction;
        break;
      case 'retention':
        this.#partitionOf(event).retention = event.retention;
    }
  }

  #addSample({ atMs, description, partitions, deniedTopics, history, dropsHistory }: Sample): void {
    if (dropsHistory) this.#dropPast();
    const membersAreRead = history !== undefined && hasMembersInHistory(description.type);
    this.resolutionMs = membersAreRead || this.polls === 0 ? 0 : atMs - this.nowMs;
    // What the history tells of the time before an earlier poll is not taken, so that time stays unknown.
    if (this.#knownFromMs === Infinity) this.#knownFromMs = Math.min(atMs, history?.fromMs ?? atMs);
    if (history)
      [this.historyFromMs, this.historyToMs] = [Math.min(atMs, Math.max(history.fromMs, this.#knownFromMs)), atMs];
    else if (dropsHistory || atMs - (this.historyToMs ?? atMs) > HISTORY_LASTS_MS)
      [this.historyFromMs, this.historyToMs] = [undefined, undefined];
    Object.assign(this, { description, deniedTopics, nowMs: atMs, fault: undefined });
    this.polls++;
    this.unsettledSinceMs = description.settled ? undefined : (this.unsettledSinceMs ?? atMs);
    if (!membersAreRead || this.#areMembersStale()) this.members.see(atMs, description, false);
    // A group without a record in the history has had the same members throughout.
    else if (this.members.fromMs === undefined) this.members.see(this.fromMs, description, false);

    this.partitions = partitions.map((sample) => {
      const { commit, metadata } = sample;
      const partition = this.#partitionOf(sample);
      const { commits } = partition;
      // The history does not tell of deleted offsets.
      const isRead =
        history !== undefined &&
        this.#changed.has(partition) &&
        (commits.lastCommitMs ?? -Infinity) >= (commit === undefined ? atMs - LONGEST_POLL_MS : history.fromMs);
      if (!isRead && (commit !== commits.latest || metadata?.checksum !== partition.metadata?.checksum)) {
        const isNewCommit = this.polls > 1 && !dropsHistory && (!history || commits.latest !== undefined);
        if (isNewCommit && commit !== undefined)
          partition.addCommit(Math.max(atMs, commits.unchangedSinceMs ?? atMs), commit, metadata);
        else partition.startCommits(this.polls > 1 ? atMs : this.fromMs, commit, metadata);
      }
      partition.addPoll(atMs, sample, this.fromMs, history || this.polls === 1 ? 0 : this.resolutionMs);
      return partition;
    });
    this.#changed.clear();
    this.#slide();
  }

  #areMembersStale(): boolean {
    const { members, description } = this;
    if (this.#changed.has('members') || !members.description || !showsOwners(description)) return false;
    return !showsOwners(members.description) || !matches(members.description, description);
  }

  /** The timeline begins anew at this poll. Only the end offsets, and since when each commit has stood, are kept. */
  #dropPast(): void {
    this.members = new MembershipTimeline((name) => this.#partitionOf(name));
    for (const partition of this.#byName.values()) [partition.owner, partition.assignedMs] = [undefined, undefined];
    this.#knownFromMs = Infinity;
  }

  #slide(): void {
    const { fromMs } = this;
    const owned = this.members.present.flatMap(({ partitions }) => partitions);
    this.#byName = new Map([...owned, ...this.partitions].map((each) => [nameOfPartition(each), each]));
    this.members.forgetBefore(fromMs);
  }

  #partitionOf(name: TopicPartition): PartitionTimeline {
    const key = nameOfPartition(name);
    let partition = this.#byName.get(key);
    if (!partition) {
      partition = new PartitionTimeline(name, this.#bounds.mostPoints, this.#attendance);
      this.#byName.set(key, partition);
    }
    return partition;
  }
}
