// A consumer group in virtual time, second by second. It shares no code with the product, and is quick enough to run for weeks.

import type { GroupDescription } from '../../src/diagnose/timeline/description.ts';
import type { TimelineEvent } from '../../src/diagnose/timeline/events.ts';
import type { Client } from '../../src/profiles/profile.ts';

export const START_MS = Date.UTC(2026, 0, 5);

export type Commits =
  | { everySeconds: number }
  /** After each batch of up to so many records. */
  | { batch: number }
  /** On each partition, when it has that many new records. */
  | { eachRecords: number }
  /** What it had handled at a checkpoint, a little later, and without joining the group. */
  | { checkpointSeconds: number; laterBy(): number };

/** What a script can change at any second. */
export interface Controls {
  /** The member takes part in the group. Leaving commits, unless it is removed. */
  setRunning(member: number, isRunning: boolean, isRemoved?: boolean): void;
  /** These handle nothing. */
  hung: Set<number>;
  stuckPartitions: Set<number>;
}

export interface Workload {
  topic?: string;
  client?: Client;
  partitions: number;
  members: number;
  /** The records that are written to a partition in that second. Fractions add up. */
  traffic(second: number, partition: number): number;
  /** Records a second, for each member. */
  speed: number;
  commits: Commits;
  /** A record is handled no sooner than this after it was written. */
  delaySeconds?: number;
  script?(second: number, controls: Controls): void;
}

export interface Played {
  topic: string;
  /** Each partition's end offset after each second. */
  ends: Float64Array[];
  /** What the offsets topic would hold. */
  history: (TimelineEvent & { type: 'commit' | 'members' })[];
}

interface Member {
  id: string | undefined;
  owned: number[];
  /** Records that it can still handle in this second. */
  credit: number;
  /** Where its current batch ends. */
  batch: { partition: number; end: number } | undefined;
  turn: number;
  commitAt: number;
}

export function play(workload: Workload, seconds: number): Played {
  const { topic = 't', commits, speed, delaySeconds = 0 } = workload;
  const numbers = [...new Array(workload.partitions).keys()];
  const played: Played = { topic, ends: numbers.map(() => new Float64Array(seconds + 1)), history: [] };
  const [written, handled, committed] = [0, 1, 2].map(() => numbers.map(() => 0));
  const members = Array.from(
    { length: workload.members },
    (): Member => ({ id: undefined, owned: [], credit: 0, batch: undefined, turn: 0, commitAt: 0 }),
  );
  let [second, epoch, checkpoint] = [0, 0, { at: -1, offsets: [...handled] }];

  const commit = (partitions: number[], offsets = handled): void => {
    for (const partition of partitions) {
      const offset = offsets[partition];
      if (offset > committed[partition])
        played.history.push({ type: 'commit', atMs: START_MS + 1000 * second, topic, partition, offset });
      committed[partition] = Math.max(offset, committed[partition]);
    }
  };
  const describe = (running: Member[]): GroupDescription => ({
    type: 'classic',
    state: running.length > 0 ? 'Stable' : 'Empty',
    settled: true,
    strategy: 'range',
    client: workload.client,
    members: running.map(({ id = '', owned }) => ({
      ...{ id, clientId: 'app', host: `/${id}`, topics: [topic], owned: new Map([[topic, owned]]), epoch },
      ...{ sessionTimeoutMs: 45_000, rebalanceTimeoutMs: 300_000 },
    })),
  });
  const controls: Controls = {
    hung: new Set(),
    stuckPartitions: new Set(),
    setRunning(at, isRunning, isRemoved = false) {
      if (isRunning === (members[at].id !== undefined)) return;
      for (const [each, member] of members.entries()) if (!(isRemoved && each === at)) commit(member.owned);
      members[at].id = isRunning ? `pod-${epoch}` : undefined;
      controls.hung.delete(at);
      epoch++;
      const running = members.filter(({ id }) => id !== undefined);
      for (const member of members) {
        Object.assign(member, {
          owned: numbers.filter((each) => running[each % running.length] === member),
          batch: undefined,
        });
        if ('everySeconds' in commits) member.commitAt = second + commits.everySeconds;
      }
      handled.splice(0, handled.length, ...committed);
      if (!('checkpointSeconds' in commits))
        played.history.push({
          type: 'members',
          atMs: START_MS + 1000 * second + 1,
          description: describe(running),
          isFirstEver: epoch === 1,
        });
    },
  };

  const dueOn = (partition: number): number =>
    controls.stuckPartitions.has(partition)
      ? 0
      : played.ends[partition][Math.max(0, second - delaySeconds)] - handled[partition];
  const work = (member: Member): void => {
    member.credit += speed;
    const most = 'batch' in commits ? commits.batch : 100;
    for (let idle = 0; member.credit >= 1 && idle < member.owned.length; ) {
      if (!member.batch) {
        const partition = member.owned[member.turn++ % member.owned.length];
        const due = dueOn(partition);
        idle = due > 0 ? 0 : idle + 1;
        if (due <= 0) continue;
        member.batch = { partition, end: handled[partition] + Math.min(most, due) };
      }
      const { partition, end } = member.batch;
      const records = Math.min(Math.floor(member.credit), end - handled[partition]);
      [handled[partition], member.credit] = [handled[partition] + records, member.credit - records];
      if (handled[partition] < end) break;
      member.batch = undefined;
      if ('batch' in commits) commit([partition]);
    }
    member.credit %= 1;
  };

  for (const at of members.keys()) controls.setRunning(at, true);
  for (second = 1; second <= seconds; second++) {
    for (const partition of numbers) {
      written[partition] += workload.traffic(second, partition);
      played.ends[partition][second] = Math.floor(written[partition]);
    }
    workload.script?.(second, controls);
    for (let at = 0; at < members.length; at++) {
      const member = members[at];
      if (member.id === undefined || controls.hung.has(at)) continue;
      work(member);
      if ('everySeconds' in commits && second >= member.commitAt) {
        commit(member.owned);
        member.commitAt = second + commits.everySeconds;
      } else if ('eachRecords' in commits)
        commit(member.owned.filter((each) => handled[each] - committed[each] >= commits.eachRecords));
    }
    if (!('checkpointSeconds' in commits)) continue;
    if (second % commits.checkpointSeconds === 0)
      checkpoint = { at: second + commits.laterBy(), offsets: [...handled] };
    if (second === checkpoint.at) commit(numbers, checkpoint.offsets);
  }
  return played;
}
