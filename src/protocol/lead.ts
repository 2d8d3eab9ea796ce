import type { Note } from '../assignors/assignor.ts';
import { resolveStrategy, type Strategy } from '../assignors/strategies.ts';
import type { GroupTraffic, ReplicaRacks } from '../group/group.ts';
import { sortMembers } from '../group/indexed-group.ts';
import { indexRacks } from '../group/racks.ts';
import { readTraffic } from '../group/read-traffic.ts';
import { indexTopics } from '../group/topics.ts';
import { indexTraffic } from '../group/traffic.ts';
import { KafkaRebalanceError } from '../text/error.ts';
import { type JoinedMember, KnownLists, type OnUnreadable, readMembers } from './read-members.ts';
import { Reader } from './reader.ts';
import { TopicTable } from './topic-table.ts';
import { writeAssignments } from './write-assignments.ts';

export interface LeaderInput {
  strategy: Strategy;
  members: readonly JoinedMember[];
  /** Partitions per topic. A subscribed topic that is not here is skipped. */
  topics: ReadonlyMap<string, number>;
  racks?: ReadonlyMap<string, ReplicaRacks> | undefined;
  /** For strategies that go by traffic, as in a group file. */
  traffic?: GroupTraffic | undefined;
  /** For `random`. */
  seed?: number;
  /** Told of each member whose bytes are broken. The group goes on. */
  onUnreadable?: OnUnreadable;
  /** Told when the group has too many racks for exact locality. */
  onNote?: Note;
}

/** A leader's whole job: subscriptions' bytes in, and an assignment's bytes out for every member. */
export function leadGroup(input: LeaderInput): { id: string; assignment: Uint8Array }[] {
  const assignor = resolveStrategy(input.strategy);
  const topics = indexTopics([...input.topics.keys()], (name) => input.topics.get(name));
  const table = new TopicTable(topics.topicNames);
  const members = readMembers(topics, table, sortMembers(input.members), assignor, input.onUnreadable);
  const racks = members.memberRacks.some(Boolean) ? indexRacks(topics, (name) => input.racks?.get(name)) : undefined;
  const traffic = input.traffic && indexTraffic(topics, readTraffic(input.traffic, Object.fromEntries(input.topics)));
  const group = { ...topics, ...members, racks, traffic };
  const assignments = writeAssignments(group, table, assignor.solve(group, input.seed ?? 0, input.onNote));
  return assignments.map((assignment, member) => ({ id: group.members[member].id, assignment }));
}

/** The topics whose partition counts the leader needs. */
export function subscribedTopics(members: readonly Pick<JoinedMember, 'metadata'>[]): string[] {
  const names = new Set<string>();
  const known = new KnownLists();
  for (const { metadata } of members) {
    try {
      const reader = new Reader(metadata);
      reader.version();
      const count = reader.count(2);
      if (known.skip(reader, count) !== undefined) continue;
      for (let left = count; left > 0; left--) names.add(reader.string());
      known.remember(reader, count, 0);
    } catch (error) {
      // leadGroup reports the member.
      if (!(error instanceof KafkaRebalanceError)) throw error;
    }
  }
  return [...names];
}
