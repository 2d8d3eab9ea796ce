import { accumulate } from '../algorithms/buckets.ts';
import type { IndexedGroup } from '../group/indexed-group.ts';
import type { Owners } from '../group/topics.ts';
import { NOBODY } from '../group/topics.ts';
import { viewOf } from './reader.ts';
import type { TopicTable } from './topic-table.ts';

/** The version, the number of topics, and null for user data. */
const FRAME_BYTES = 10;

/** Every member's assignment as version 0, which all clients read, in one buffer: one pass to size it, one to fill it. */
export function writeAssignments(group: IndexedGroup, table: TopicTable, owners: Owners): Uint8Array[] {
  const memberCount = group.members.length;
  const start = new Int32Array(memberCount + 1).fill(FRAME_BYTES, 1);
  const topicCounts = new Int32Array(memberCount);
  const lastTopic = new Int32Array(memberCount).fill(-1);
  for (let topic = 0; topic < group.topicNames.length; topic++) {
    const headBytes = 6 + table.start[topic + 1] - table.start[topic];
    sizeTopic(owners, group.topicStart, topic, headBytes, start, topicCounts, lastTopic);
  }

  const bytes = new Uint8Array(accumulate(start)[memberCount]);
  const view = viewOf(bytes);
  const next = new Int32Array(memberCount);
  for (let member = 0; member < memberCount; member++) {
    view.setInt32(start[member] + 2, topicCounts[member]);
    view.setInt32(start[member + 1] - 4, -1);
    next[member] = start[member] + 6;
  }
  const countAt = new Int32Array(memberCount);
  lastTopic.fill(-1);
  for (let topic = 0; topic < group.topicNames.length; topic++) {
    writeTopic(owners, group.topicStart, topic, table, view, next, countAt, lastTopic);
  }
  return group.members.map(
    (_, member) => new Uint8Array(view.buffer, start[member], start[member + 1] - start[member]),
  );
}

function sizeTopic(
  owners: Owners,
  topicStart: Int32Array,
  topic: number,
  headBytes: number,
  sizes: Int32Array,
  topicCounts: Int32Array,
  lastTopic: Int32Array,
): void {
  const end = topicStart[topic + 1];
  for (let partition = topicStart[topic]; partition < end; partition++) {
    const owner = owners[partition];
    if (owner === NOBODY) continue;
    if (lastTopic[owner] === topic) sizes[owner + 1] += 4;
    else {
      lastTopic[owner] = topic;
      topicCounts[owner]++;
      sizes[owner + 1] += headBytes + 4;
    }
  }
}

function writeTopic(
  owners: Owners,
  topicStart: Int32Array,
  topic: number,
  table: TopicTable,
  view: DataView,
  next: Int32Array,
  countAt: Int32Array,
  lastTopic: Int32Array,
): void {
  const names = table.view;
  const nameAt = table.start[topic];
  const nameLength = table.start[topic + 1] - nameAt;
  const first = topicStart[topic];
  const end = topicStart[topic + 1];
  for (let partition = first; partition < end; partition++) {
    const owner = owners[partition];
    if (owner === NOBODY) continue;
    let at = next[owner];
    if (lastTopic[owner] === topic) view.setInt32(countAt[owner], (at - countAt[owner]) >> 2);
    else {
      lastTopic[owner] = topic;
      view.setInt16(at, nameLength);
      // Whole words: what spills past the name is overwritten by the count.
      for (let done = 0; done < nameLength; done += 4)
        view.setInt32(at + 2 + done, names.getInt32(nameAt + done, true), true);
      at += 2 + nameLength;
      countAt[owner] = at;
      view.setInt32(at, 1);
      at += 4;
    }
    view.setInt32(at, partition - first);
    next[owner] = at + 4;
  }
}
