import type { Assignor } from '../assignors/assignor.ts';
import { resolveStrategy, type Strategy } from '../assignors/strategies.ts';
import { leadGroup } from '../protocol/lead.ts';
import { decodeAssignment, encodeStickyUserData, encodeSubscription, NEWEST_VERSION } from '../protocol/messages.ts';
import { freshSeed } from '../seed.ts';
import {
  asConsumer,
  type Consumer,
  type DecodedMember,
  mergeRepeatedTopics,
  type TopicPartitions,
} from './platformatic-consumer.ts';
import { fenceReading } from './platformatic-fence.ts';
import { fetchLayout, guardUnknownPartitions, interceptMetadata } from './platformatic-metadata.ts';
import { RebalanceReporter } from './platformatic-report.ts';
import type { OnRebalance } from './rebalance-report.ts';
import { asBuffer, type TopicLayout } from './topic-layout.ts';
import { TopicWatch } from './topic-watch.ts';

export type { RebalanceReport } from './rebalance-report.ts';

export interface PluginOptions {
  /** A second strategy to offer while a running group moves over. The client's own default is `roundrobin`. */
  fallback?: Strategy;
  /** Told of each rebalance when it is over. */
  onRebalance?: OnRebalance | undefined;
}

/** Sets a consumer up to use a strategy, and returns it. Call it before `consume`. */
export type Plugin = <C extends { groupId: string }>(consumer: C, options?: PluginOptions) => C;

/** The client's default `metadataMaxAge`. */
const WATCH_EVERY_MS = 5000;

const toMap = (lists?: TopicPartitions[] | null): Map<string, number[]> =>
  new Map(lists?.map(({ topic, partitions }) => [topic, partitions]));

export function fromAssignor(strategy: Strategy, defaults: PluginOptions = {}): Plugin {
  const assignor = resolveStrategy(strategy);
  return (consumer, options) => {
    const { fallback, onRebalance } = { ...defaults, ...options };
    attach(asConsumer(consumer), fallback ? [assignor, resolveStrategy(fallback)] : [assignor], onRebalance);
    return consumer;
  };
}

function attach(consumer: Consumer, assignors: Assignor[], onRebalance: OnRebalance | undefined): void {
  const reporter = new RebalanceReporter(consumer, onRebalance);
  let userData: Uint8Array = new Uint8Array(0);
  let watch: TopicWatch | undefined;
  let watchedGeneration: number | undefined;
  let subscribed: string[] = [];
  let layout: TopicLayout;
  let usersOptions: object = {};

  const leadersList = interceptMetadata(consumer, async () => {
    layout = await fetchLayout(consumer, subscribed);
  });

  const groupOptions = {
    // The assigner is not told which protocol was chosen, but it sees the version of its own subscription.
    protocols: assignors.map(({ name }, rank) => ({ name, version: NEWEST_VERSION - rank })),
    // The client itself declares owned partitions only under `cooperative-sticky`.
    ...(assignors.some(({ usesClaims, cooperative }) => usesClaims && !cooperative) && {
      protocolsMetadata: () => asBuffer(userData),
    }),
    partitionAssignerTopicsSelector(_leader: DecodedMember, members: Map<string, DecodedMember>) {
      subscribed = [...new Set([...members.values()].flatMap(({ topics }) => topics ?? []))];

      return leadersList;
    },
    partitionAssigner(leader: string, members: Map<string, DecodedMember>) {
      const fetch = async (): Promise<Map<string, number>> => (await fetchLayout(consumer, subscribed)).topics;
      watch = new TopicWatch(layout.topics, fetch, WATCH_EVERY_MS);
      watchedGeneration = consumer.generationId;
      return lead(assignors[NEWEST_VERSION - (members.get(leader) as DecodedMember).version], members, layout);
    },
  };

  mergeRepeatedTopics(consumer);
  guardUnknownPartitions(consumer);
  const joinGroup = consumer.joinGroup.bind(consumer);
  consumer.joinGroup = (options = {}, callback) => {
    // A rejoin, ours or the client's after a refused commit, brings no options. It keeps those given to `consume`.
    if (Object.keys(options).length > 0) usersOptions = options;
    reporter.onJoining();
    return joinGroup({ ...usersOptions, ...groupOptions }, callback);
  };
  // The fence tries again after a failure, so that need not end a process that has no listener.
  const rejoin = (): Promise<void> =>
    consumer.joinGroup().then(
      () => {},
      (error) => void (!consumer.closed && consumer.listenerCount('error') > 0 && consumer.emit('error', error)),
    );
  fenceReading(consumer, rejoin);
  consumer.on('consumer:group:join', () => {
    reporter.onJoined();
    userData = encodeStickyUserData({ owned: toMap(consumer.assignments), generation: consumer.generationId });
  });
  consumer.on('consumer:heartbeat:end', () => {
    if (consumer.generationId !== watchedGeneration) return;
    watch?.poll();
    if (!watch?.changed) return;
    watch = undefined;
    reporter.onJoining('partitions-changed');
    void rejoin();
  });
}

function lead(
  strategy: Assignor,
  decoded: Map<string, DecodedMember>,
  layout: TopicLayout,
): { memberId: string; assignments: Map<string, TopicPartitions> }[] {
  const members = [...decoded].map(([id, member]) => ({
    id,
    metadata: encodeSubscription({
      topics: member.topics ?? [],
      userData: member.metadata instanceof Uint8Array ? member.metadata : null,
      owned: toMap(member.ownedPartitions),
      // Below version 2 the client guesses it from user data, as if all of that were Java's.
      generation: member.version >= 2 ? member.generationId : undefined,
      rack: member.rackId,
    }),
  }));
  const onNote = (text: string): void => process.emitWarning(text, 'KafkaRebalanceWarning');
  return leadGroup({ strategy, members, ...layout, seed: freshSeed(), onNote }).map(({ id, assignment }) => {
    const lists = [...decodeAssignment(assignment).partitions];
    return {
      memberId: id,
      assignments: new Map(lists.map(([topic, list]) => [topic, { topic, partitions: [...list] }])),
    };
  });
}

export const range: Plugin = fromAssignor('range');
export const roundRobin: Plugin = fromAssignor('roundrobin');
export const sticky: Plugin = fromAssignor('sticky');
export const cooperativeSticky: Plugin = fromAssignor('cooperative-sticky');
export const random: Plugin = fromAssignor('random');
