import type { DescribedMember, GroupDescription } from '../../diagnose/timeline/description.ts';
import { type CommitMetadata, nameOfPartition } from '../../diagnose/timeline/events.ts';
import { recogniseClient } from '../../profiles/recognise.ts';
import { invalid } from '../../text/error.ts';
import { quote } from '../../text/words.ts';
import type { BrokerLink } from './broker-link.ts';
import { type Answer, errorName } from './calls.ts';
import { describeClassic, isSettled } from './classic-members.ts';
import type { OtherGroup } from './codecs.ts';
import { metadataOf } from './commit-metadata.ts';
import { askForGroups, type PerGroup, perGroup } from './coordinators.ts';
import type { OffsetsByTopic } from './offsets.ts';

interface Fetched {
  topics: {
    name: string;
    partitions: { partitionIndex: number; committedOffset: bigint; metadata?: string | null }[];
  }[];
}

export interface Commits {
  committed: OffsetsByTopic;
  /** By the partition's name, for the commits that have any. */
  metadata?: Map<string, CommitMetadata>;
}

function commitsIn({ topics }: Fetched): Commits {
  const commits: Required<Commits> = { committed: new Map(), metadata: new Map() };
  for (const { name: topic, partitions } of topics) {
    const offsets = new Map<number, number>();
    for (const { partitionIndex: partition, committedOffset, metadata: text } of partitions) {
      if (committedOffset < 0n) continue;
      offsets.set(partition, Number(committedOffset));
      const metadata = metadataOf({ topic, partition }, Number(committedOffset), text);
      if (metadata) commits.metadata.set(nameOfPartition({ topic, partition }), metadata);
    }
    commits.committed.set(topic, offsets);
  }
  return commits;
}

export async function committedOffsets(coordinator: BrokerLink, groupIds: string[]): Promise<PerGroup<Commits>> {
  const groups = await askForGroups(coordinator, 'OffsetFetch', groupIds, async (ids) => {
    const everyTopic = ids.map((groupId) => ({ groupId, memberId: null, memberEpoch: -1, topics: null }));
    const answer = await coordinator.ask('OffsetFetch', everyTopic, false);
    // Before version 8, the answer is that of the one group.
    return answer.groups.length > 0
      ? answer.groups
      : [{ ...(answer as unknown as (typeof answer.groups)[number]), groupId: ids[0] }];
  });
  return perGroup(groupIds, groups, commitsIn);
}

export async function shareOffsets(coordinator: BrokerLink, groupIds: string[]): Promise<PerGroup<Commits>> {
  return perGroup(
    groupIds,
    groupIds.length > 0 ? await coordinator.ask('DescribeShareGroupOffsets', groupIds) : [],
    commitsIn,
  );
}

export function notAConsumerGroup(groupId: string, type: string): Error {
  return invalid(
    `${quote(groupId)} is a ${quote(type)} group, not a consumer group, so its members own no partitions to show.`,
  );
}

/** The groups' members as their coordinator has them now. Undefined where it has no such group. */
export async function describeGroups(
  coordinator: BrokerLink,
  groupIds: string[],
): Promise<PerGroup<GroupDescription | undefined>> {
  const { groups: classic } = await coordinator.ask('DescribeGroups', groupIds, false);
  const seen = perGroup(groupIds, classic, (group) => (group.groupState === 'Dead' ? undefined : fromClassic(group)));
  // Each type of group has a request of its own, to which groups of the other types are unknown.
  const tryAs = async <Entry extends { errorCode: number; groupId: string }>(
    call: 'ConsumerGroupDescribe' | 'StreamsGroupDescribe' | 'ShareGroupDescribe',
    ask: (ids: string[]) => Promise<Entry[]>,
    read: (entry: Entry) => GroupDescription,
  ): Promise<void> => {
    const others = groupIds.filter((id) => !seen.get(id));
    if (others.length === 0 || (await coordinator.versionOf(call)) === undefined) return;
    const found = (await ask(others)).filter(
      ({ errorCode }) => !/GROUP_ID_NOT_FOUND|UNSUPPORTED_VERSION/.test(errorName(errorCode)),
    );
    const ids = found.map(({ groupId }) => groupId);
    for (const [id, answer] of perGroup(ids, found, read)) seen.set(id, answer);
  };
  await tryAs(
    'ConsumerGroupDescribe',
    async (ids) => (await coordinator.ask('ConsumerGroupDescribe', ids, false)).groups,
    fromNewProtocol,
  );
  await tryAs('StreamsGroupDescribe', (ids) => coordinator.ask('StreamsGroupDescribe', ids), fromOther('streams'));
  await tryAs('ShareGroupDescribe', (ids) => coordinator.ask('ShareGroupDescribe', ids), fromOther('share'));
  return seen;
}

function fromClassic(group: Answer<'DescribeGroups'>['groups'][number]): GroupDescription {
  // A group that only commits offsets has no protocol type.
  if (group.protocolType !== 'consumer' && group.protocolType !== '')
    throw notAConsumerGroup(group.groupId, group.protocolType);
  const members = group.members.map((member) => ({
    id: member.memberId,
    clientId: member.clientId,
    host: member.clientHost,
    instanceId: member.groupInstanceId ?? undefined,
    subscription: member.memberMetadata,
    assignment: member.memberAssignment,
  }));
  return describeClassic(group.groupState, group.protocolData, members);
}

function fromNewProtocol(group: Answer<'ConsumerGroupDescribe'>['groups'][number]): GroupDescription {
  // The broker resolves a pattern. What it gave to members with that pattern shows which topics matched.
  const matched = new Map<string | null | undefined, Set<string>>();
  for (const { subscribedTopicRegex: pattern, targetAssignment } of group.members) {
    if (!pattern) continue;
    const topics = matched.get(pattern) ?? new Set();
    for (const { topicName } of targetAssignment.topicPartitions) topics.add(topicName);
    matched.set(pattern, topics);
  }
  const members = group.members.map(
    (member): DescribedMember => ({
      id: member.memberId,
      clientId: member.clientId,
      instanceId: member.instanceId ?? undefined,
      host: member.clientHost,
      rack: member.rackId || undefined,
      topics: [...new Set([...member.subscribedTopicNames, ...(matched.get(member.subscribedTopicRegex) ?? [])])],
      owned: new Map(member.assignment.topicPartitions.map(({ topicName, partitions }) => [topicName, partitions])),
      epoch: group.groupEpoch,
    }),
  );
  return {
    type: 'consumer',
    state: group.groupState,
    settled: isSettled(group.groupState),
    strategy: group.assignorName,
    client: recogniseClient(group.members.map(({ clientId }) => ({ id: clientId }))),
    members,
  };
}

const fromOther =
  (type: 'streams' | 'share') =>
  ({ groupState, groupEpoch, members }: OtherGroup): GroupDescription => ({
    type,
    state: groupState,
    settled: isSettled(groupState),
    strategy: '',
    client: type === 'streams' ? 'java' : undefined,
    members: members.map((member) => ({ ...member, epoch: groupEpoch })),
  });
