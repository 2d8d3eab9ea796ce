import type { Broker } from 'kafkajs';
import { requireMethods } from '../client-shape.ts';
import { fatal } from './errors.ts';
import { endSpinningFetchers, fenceFetches } from './fence.ts';
import { type Consumer, GroupMember, type JoinRequest, type Logger } from './member.ts';
import { type ConsumerCluster, readAroundLeaderless, TESTED_KAFKAJS } from './metadata.ts';
import { giveOwnOffsetCache } from './offsets.ts';

export interface Tap extends Consumer {
  /** From KafkaJS's first join until it stops. */
  member: GroupMember | undefined;
}

const STOPPED = 'The consumer has stopped';
const taps = new WeakMap<object, Tap>();

/** Puts the stand-in between KafkaJS and its coordinator. Each consumer has a cluster of its own. */
export function tapInto(cluster: object, groupId: string, logger: Logger): Tap {
  const tap = taps.get(cluster) ?? install(cluster as ConsumerCluster, groupId, logger);
  taps.set(cluster, tap);
  return tap;
}

function install(cluster: ConsumerCluster, groupId: string, logger: Logger): Tap {
  const methods = ['findGroupCoordinator', 'findTopicPartitionMetadata', 'fetchTopicsOffset', 'getNodeIds'];
  requireMethods(cluster, [...methods, 'refreshMetadataIfNecessary', 'committedOffsets'], TESTED_KAFKAJS);
  requireMethods(cluster.brokerPool, ['createBroker', 'findConnectedBroker', 'refreshMetadata'], TESTED_KAFKAJS);
  requireMethods(cluster.connectionPoolBuilder, ['build'], TESTED_KAFKAJS);

  const { connect, disconnect, findGroupCoordinator } = cluster;
  let isDisconnected = false;
  const tap: Tap = {
    cluster,
    groupId,
    logger,
    assigners: new Map(),
    topics: [],
    last: undefined,
    member: undefined,
    find: (group) => tap.tidyAfter(findGroupCoordinator.call(cluster, group)),
    tidyAfter: (work) => work.finally(() => isDisconnected && disconnect.call(cluster)),
  };
  readAroundLeaderless(cluster);
  fenceFetches(cluster, () => tap.member?.standIn.tenure);
  endSpinningFetchers(cluster);
  giveOwnOffsetCache(cluster, groupId, () => tap.member?.standIn.onAdopted());
  cluster.findGroupCoordinator = async () => {
    if (isDisconnected) throw fatal(STOPPED);
    return coordinatorFor(tap, isFromFetcher()) as unknown as Broker;
  };
  cluster.connect = () => {
    isDisconnected = false;
    return connect.call(cluster);
  };
  cluster.disconnect = async () => {
    await leave(tap);
    isDisconnected = true;
    return disconnect.call(cluster);
  };
  return tap;
}

/**
 * KafkaJS joins from its runner once all fetchers have stopped, and from `recoverFromFetch` while the others read on.
 * Nothing but the caller tells the two apart, and to take the second for the first would give a partition two owners.
 */
function isFromFetcher(): boolean {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 20;
  const { stack } = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  return String(stack).includes('recoverFromFetch');
}

function leave(tap: Tap): Promise<void> | undefined {
  const { member } = tap;
  tap.member = undefined;
  return member?.driver.end(fatal(STOPPED));
}

/** KafkaJS asks for its coordinator before each join, and keeps it until the next. */
function coordinatorFor(tap: Tap, isReading: boolean): object {
  let member: GroupMember;
  return {
    async joinGroup(request: JoinRequest) {
      tap.member ??= new GroupMember(tap, request);
      member = tap.member;
      member.offered = request.groupProtocols;
      const unchanged = isReading ? member.standIn.joinGroupWhileReading() : undefined;
      if (unchanged) member.onOwnTopicsInDoubt();
      return unchanged ?? member.standIn.joinGroup();
    },
    syncGroup: (request: Parameters<GroupMember['standIn']['syncGroup']>[0]) => member.standIn.syncGroup(request),
    heartbeat: () => member.standIn.heartbeat(),
    offsetCommit: (request: object) => member.standIn.offsetCommit(request),
    offsetFetch: (request: object) => member.standIn.offsetFetch(request),
    leaveGroup: () => leave(tap),
    // Otherwise KafkaJS would commit to the broker itself.
    isConnected: () => true,
  };
}
