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

/** The one entry that a request for one group must get. */
export function onlyEntry<Entry extends { errorCode: number }>(entries: Entry[], groupId: string): Entry {
  if (entries.length === 0)
    throw new KafkaRebalanceError('BROKER_REFUSED', `the broker's answer leaves out group ${quote(groupId)}.`);
  checkGroupError(entries[0].errorCode, groupId);
  return entries[0];
}

export async function findCoordinator(cluster: Cluster, groupId: string): Promise<Address> {
  const { coordinators } = await cluster.askAny((link) => link.ask('FindCoordinator', GROUP_KEY, [groupId]));
  return onlyEntry(coordinators, groupId);
}

export function notAConsumerGroup(groupId: string, type: string): Error {
  return invalid(
    `${quote(groupId)} is a ${quote(type)} group, not a consumer group, so its members own no partitions to show.`,
  );
}

/** The group's members as its coordinator has them now. Undefined when it has no such group. */
export async function observe(coordinator: BrokerLink, groupId: string): Promise<Observation | undefined> {
  const classic = onlyEntry((await coordinator.ask('DescribeGroups', [groupId], false)).groups, groupId);
  if (classic.groupState !== 'Dead') return fromClassic(classic);

  if (!(await coordinator.offers('ConsumerGroupDescribe'))) return undefined;
  const [group] = (await coordinator.ask('ConsumerGroupDescribe', [groupId], false)).groups;
  if (!group || /GROUP_ID_NOT_FOUND|UNSUPPORTED_VERSION/.test(errorName(group.errorCode))) return undefined;
  checkGroupError(group.errorCode, groupId);
  return fromNewProtocol(group);
}

const isSettled = (state: string): boolean => state === 'Stable' || state === 'Empty';

function fromClassic(group: Answer<'DescribeGroups'>['groups'][number]): Observation {
  // A group that only commits offsets has no protocol type.
  if (group.protocolType !== 'consumer' && group.protocolType !== '')
    throw notAConsumerGroup(group.groupId, group.protocolType);
  const clues: Clues[] = [];
  const members = group.members.map(
    ({ memberId, clientId, groupInstanceId, memberMetadata, memberAssignment }): ObservedMember => {
      // The broker leaves both out during a rebalance.
      const subscription = memberMetadata.length > 0 ? decodeSubscription(memberMetadata) : undefined;
      clues.push({ id: clientId, strategy: group.protocolData, subscription });
      return {
        id: memberId,
        instanceId: groupInstanceId ?? undefined,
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
