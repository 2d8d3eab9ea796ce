import { setTimeout as sleep } from 'node:timers/promises';
import type { Broker } from '../broker.ts';
import type { Client } from '../member.ts';
import { until } from '../until.ts';
import { FRAGILE_NODE, SESSION_MS, type Seat, type SoakGroup, type Topic } from './soak-group.ts';

export type Random = () => number;
export const pick = <T>(random: Random, items: readonly T[]): T => items[Math.floor(random() * items.length)];
export const hasPlugin = (client: Client): boolean => client === 'kafkajs' || client === 'platformatic';

const FEWEST_MEMBERS = 2;
const MOST_MEMBERS = 4;
const MOST_PARTITIONS = 12;

export function joinOne(group: SoakGroup, random: Random, client = pick(random, group.mix.clients)): Promise<Seat> {
  // A librdkafka leader watches only its own topics, so peers read all. Platformatic cannot read around a leaderless one.
  const others: Topic[] = client === 'platformatic' ? ['brief'] : ['brief', 'fragile'];
  const reads = (): boolean => !hasPlugin(client) || random() < 0.6;
  return group.join(client, ['steady', ...others.filter(reads)]);
}

const leaderOf = (group: SoakGroup): Seat | undefined => group.running.find(({ process }) => process.standing?.leader);
const isRead = (group: SoakGroup, topic: Topic): boolean => group.running.some(({ topics }) => topics.includes(topic));
const canShrink = (group: SoakGroup): boolean => group.running.length > FEWEST_MEMBERS;

/** Starts a reader where a topic has none, so that what was written to it can be accounted for. */
export async function drain(group: SoakGroup, ...topics: Topic[]): Promise<void> {
  const all: Topic[] = ['steady', 'brief', 'fragile'];
  if (!all.every((topic) => isRead(group, topic))) await group.join('kafkajs', all);
  await group.drain(...topics);
}

interface GroupFault {
  name: string;
  weight: number;
  isClean?: boolean;
  possible(group: SoakGroup): boolean;
  /** The group must settle afterwards. */
  play(group: SoakGroup, random: Random): Promise<unknown>;
}

export const GROUP_FAULTS: GroupFault[] = [
  { name: 'join', isClean: true, weight: 8, possible: (group) => group.running.length < MOST_MEMBERS, play: joinOne },
  {
    name: 'leave',
    isClean: true,
    weight: 4,
    possible: canShrink,
    play: (group, random) => pick(random, group.running).process.quit(),
  },
  {
    name: 'kill',
    weight: 3,
    possible: canShrink,
    play: async (group, random) => pick(random, group.running).process.kill(),
  },
  {
    name: 'freeze within the session',
    weight: 2,
    possible: () => true,
    async play(group, random) {
      const { process } = pick(random, group.running);
      process.freeze();
      await sleep(SESSION_MS * (0.2 + 0.4 * random()));
      process.thaw();
    },
  },
  {
    name: 'freeze past the session',
    weight: 2,
    possible: () => true,
    async play(group, random) {
      const { process } = pick(random, group.running);
      process.freeze();
      await group.settle();
      process.thaw();
    },
  },
  {
    name: 'leader killed between join and sync',
    weight: 2,
    possible: (group) => leaderOf(group) !== undefined,
    async play(group, random) {
      const { process, name } = leaderOf(group) as Seat;
      process.order({ dieBeforeSync: true });
      await joinOne(group, random);
      await until(() => process.exited, `${name} of ${group.id} to be asked to assign`);
      process.kill();
    },
  },
  {
    name: 'hot partition moved',
    weight: 3,
    possible: (group) => group.isWeighted,
    async play(group, random) {
      group.hot = Math.floor(random() * group.sizes.steady);
    },
  },
  {
    name: 'topic grown',
    weight: 1,
    possible: (group) => group.sizes.steady < MOST_PARTITIONS || group.sizes.brief < MOST_PARTITIONS,
    async play(group, random) {
      const topics = (['steady', 'brief'] as const).filter((each) => group.sizes[each] < MOST_PARTITIONS);
      const topic = pick(random, topics);
      const topicPartitions = [{ topic: group.nameOf(topic), count: group.sizes[topic] + 1 }];
      await group.ask('growing', (admin) => admin.createPartitions({ topicPartitions }));
      group.sizes[topic]++;
    },
  },
  {
    name: 'topic deleted and made again',
    weight: 1,
    possible: (group) =>
      isRead(group, 'fragile') &&
      group.running.some(({ client, topics }) => hasPlugin(client) && topics.includes('brief')),
    async play(group, random) {
      await drain(group, 'brief');
      // Java and librdkafka can be given a partition of the new topic and never fetch it, so they sit this out.
      const peers = group.running.filter(({ client }) => !hasPlugin(client));
      for (const { process } of peers) await process.quit();
      await group.ask('deleting', (admin) => admin.deleteTopics({ topics: [group.nameOf('brief')] }));
      await sleep(1000 + 4000 * random());
      // Another size, so that the settled group cannot be mistaken for the one before.
      group.sizes.brief = group.sizes.brief === 2 ? 3 : 2;
      await group.create('brief');
      await group.settle(['brief']);
      group.flow('brief');
      for (const { client, topics } of peers) await group.join(client, topics);
    },
  },
];

export interface ClusterFault {
  name: string;
  /** The node id of the broker to kill. */
  target(groups: SoakGroup[], random: Random): Promise<number>;
  /** What each group does while it is down. */
  meanwhile?(group: SoakGroup, random: Random): Promise<unknown>;
}

export const CLUSTER_FAULTS: ClusterFault[] = [
  {
    name: 'coordinator killed and restarted',
    target: (groups, random) => pick(random, groups).coordinator(),
  },
  {
    name: 'leaderless partition',
    target: async () => FRAGILE_NODE,
    // Forces a rebalance while the partitions have no leader.
    async meanwhile(group, random) {
      await group.settle(['fragile']);
      if (group.running.length < MOST_MEMBERS) await joinOne(group, random);
      else await pick(random, group.running).process.quit();
    },
  },
];

export async function playOnCluster(
  fault: ClusterFault,
  brokers: Broker[],
  groups: [SoakGroup, Random][],
  random: Random,
): Promise<void> {
  const node = await fault.target(
    groups.map(([group]) => group),
    random,
  );
  await brokers[node - 1].halt();
  const silent: Topic[] = node === FRAGILE_NODE ? ['fragile'] : [];
  await Promise.all(
    groups.map(async ([group, own]) => {
      await fault.meanwhile?.(group, own);
      await group.settle(silent);
    }),
  );
  await brokers[node - 1].launch();
  await Promise.all(groups.map(([group]) => group.settle()));
}
