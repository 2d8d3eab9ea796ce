import { loadAware } from '../../assignors/strategies.ts';
import type { Observation, ObservedMember } from '../../diagnose/watch.ts';
import type { Clues } from '../../profiles/profile.ts';
import { recogniseClient } from '../../profiles/recognise.ts';
import { decodeLoadUserData } from '../../protocol/load-data.ts';
import { decodeAssignment, decodeSubscription } from '../../protocol/messages.ts';
import { invalid, KafkaRebalanceError } from '../../text/error.ts';
import { quote } from '../../text/words.ts';
import type { Address, BrokerLink } from './broker-link.ts';
import { type Answer, errorName } from './calls.ts';
import type { Cluster } from './cluster.ts';
import type { Offsets } from './offsets.ts';

const GROUP_KEY = 0;

/** A coordinator that is starting or moving. Asking again shortly will do. */
export class CoordinatorBusy extends KafkaRebalanceError {}

function checkGroupError(code: number, groupId: string): void {
  if (code === 0) return;
  const name = errorName(code);
  if (/COORDINATOR/.test(name)) {
    throw new CoordinatorBusy(
      'BROKER_REFUSED',
      `the coordinator of group ${quote(groupId)} is not ready (${name}). If that lasts, its partition of __consumer_offsets is offline: bring its broker back.`,
    );
  }
  const fix = /AUTHORIZATION/.test(name)
    ? ' This login needs the Describe permission on the group and its topics.'
    : '';
  throw new KafkaRebalanceError(
    'BROKER_REFUSED',
    `the broker refused to describe group ${quote(groupId)} (${name}).${fix}`,
  );
}

/** An answer for each group that was asked for, so that one group's trouble spoils no other's. */
export type PerGroup<Value> = Map<string, Value | KafkaRebalanceError>;

function perGroup<Entry extends { errorCode: number }, Value>(
  groupIds: string[],
  entries: [id: string, entry: Entry][],
  read: (entry: Entry) => Value,
): PerGroup<Value> {
  const entryOf = new Map(entries);
  const answerFor = (id: string): Value | KafkaRebalanceError => {
    try {
      const entry = entryOf.get(id);
      if (!entry) throw new KafkaRebalanceError('BROKER_REFUSED', `the broker's answer leaves out group ${quote(id)}.`);
      checkGroupError(entry.errorCode, id);
      return read(entry);
    } catch (error) {
      if (error instanceof KafkaRebalanceError) return error;
      throw error;
    }
  };
  return new Map(groupIds.map((id) => [id, answerFor(id)]));
}

export function only<Value>(answers: PerGroup<Value>): Value {
  const [answer] = answers.values();
  if (answer instanceof KafkaRebalanceError) throw answer;
  return answer;
}

export async function findCoordinators(cluster: Cluster, groupIds: string[]): Promise<PerGroup<Address>> {
  const { coordinators } = await cluster.askAny((link) => link.ask('FindCoordinator', GROUP_KEY, groupIds));
  return perGroup(
    groupIds,
    coordinators.map((each) => [each.key, each]),
    (address) => address,
  );
}

export async function committedOffsets(coordinator: BrokerLink, groupIds: string[]): Promise<PerGroup<Offsets>> {
  const everyTopic = groupIds.map((groupId) => ({ groupId, memberId: null, memberEpoch: -1, topics: null }));
  const { groups } = await coordinator.ask('OffsetFetch', everyTopic, false);
  return perGroup(
    groupIds,
    groups.map((each) => [each.groupId, each]),
    ({ topics }) =>
      new Map(
        topics.map(({ name, partitions }) => {
          const known = partitions.filter(({ committedOffset }) => committedOffset >= 0n);
          return [
            name,
            new Map(known.map(({ partitionIndex, committedOffset }) => [partitionIndex, Number(committedOffset)])),
          ];
        }),
      ),
  );
}

export function notAConsumerGroup(groupId: string, type: string): Error {
  return invalid(
    `${quote(groupId)} is a ${quote(type)} group, not a consumer group, so its members own no partitions to show.`,
  );
}

/** The groups' members as their coordinator has them now. Undefined where it has no such group. */
export async function observeAll(
  coordinator: BrokerLink,
  groupIds: string[],
): Promise<PerGroup<Observation | undefined>> {
  const { groups: classic } = await coordinator.ask('DescribeGroups', groupIds, false);
  const seen = perGroup(
    groupIds,
    classic.map((each) => [each.groupId, each]),
    (group) => (group.groupState === 'Dead' ? undefined : fromClassic(group)),
  );
  const others = groupIds.filter((id) => !seen.get(id));
  if (others.length === 0 || !(await coordinator.offers('ConsumerGroupDescribe'))) return seen;
  const { groups } = await coordinator.ask('ConsumerGroupDescribe', others, false);
  const found = groups.filter(({ errorCode }) => !/GROUP_ID_NOT_FOUND|UNSUPPORTED_VERSION/.test(errorName(errorCode)));
  return new Map([
    ...seen,
    ...perGroup(
      found.map(({ groupId }) => groupId),
      found.map((each) => [each.groupId, each]),
      fromNewProtocol,
    ),
  ]);
}

const isSettled = (state: string): boolean => state === 'Stable' || state === 'Empty';

function fromClassic(group: Answer<'DescribeGroups'>['groups'][number]): Observation {
  // A group that only commits offsets has no protocol type.
  if (group.protocolType !== 'consumer' && group.protocolType !== '')
    throw notAConsumerGroup(group.groupId, group.protocolType);
  const clues: Clues[] = [];
  const members = group.members.map(
    ({ memberId, clientId, clientHost, groupInstanceId, memberMetadata, memberAssignment }): ObservedMember => {
      // The broker leaves both out during a rebalance.
      const subscription = memberMetadata.length > 0 ? decodeSubscription(memberMetadata) : undefined;
      clues.push({ id: clientId, strategy: group.protocolData, subscription });
      return {
        id: memberId,
        instanceId: groupInstanceId ?? undefined,
        host: clientHost,
        rack: subscription?.rack || undefined,
        capacity:
          subscription && group.protocolData === loadAware.name
            ? decodeLoadUserData(subscription.userData).capacity
            : undefined,
        topics: subscription?.topics ?? [],
        owned: decodeAssignment(memberAssignment).partitions,
        epoch: subscription?.generation ?? -1,
      };
    },
  );
  return {
    state: group.groupState,
    settled: isSettled(group.groupState),
    strategy: group.protocolData,
    newProtocol: false,
    client: recogniseClient(clues),
    members,
  };
}

function fromNewProtocol(group: Answer<'ConsumerGroupDescribe'>['groups'][number]): Observation {
  // The broker resolves a pattern. What it gave to members with that pattern shows which topics matched.
  const matched = new Map<string | null | undefined, Set<string>>();
  for (const { subscribedTopicRegex: pattern, targetAssignment } of group.members) {
    if (!pattern) continue;
    const topics = matched.get(pattern) ?? new Set();
    for (const { topicName } of targetAssignment.topicPartitions) topics.add(topicName);
    matched.set(pattern, topics);
  }
  const members = group.members.map(
    (member): ObservedMember => ({
      id: member.memberId,
      instanceId: member.instanceId ?? undefined,
      host: member.clientHost,
      rack: member.rackId || undefined,
      topics: [...new Set([...member.subscribedTopicNames, ...(matched.get(member.subscribedTopicRegex) ?? [])])],
      owned: new Map(member.assignment.topicPartitions.map(({ topicName, partitions }) => [topicName, partitions])),
      epoch: group.groupEpoch,
    }),
  );
  return {
    state: group.groupState,
    settled: isSettled(group.groupState),
    strategy: group.assignorName,
    newProtocol: true,
    client: recogniseClient(group.members.map(({ clientId }) => ({ id: clientId }))),
    members,
  };
}
