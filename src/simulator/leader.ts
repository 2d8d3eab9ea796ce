import { groupBy } from '../algorithms/group-by.ts';
import type { Assignor } from '../assignors/assignor.ts';
import { indexGroup } from '../group/index-group.ts';
import type { IndexedGroup } from '../group/indexed-group.ts';
import { NOBODY } from '../group/topics.ts';

import { BEST_CASE } from '../profiles/leaders/alike.ts';
import { stepsToAssign } from '../scenario/limits.ts';
import type { MemberPlan } from '../scenario/plan.ts';
import type { Partition } from './partition.ts';
import type { World } from './world.ts';

export interface Subscription {
  /** Stands for the member id in sorting, where a real one starts with the client id. */
  name: string;
  instanceId: string | undefined;
  rack: string | undefined;
  topics: readonly string[];
  claims: readonly Partition[];
  /** It still reads what it claims. */
  holding: boolean;
  generation: number;
  capacity?: number | undefined;
}

export const subscriptionOf = (
  { id: name, instanceId, rack, topics, capacity }: MemberPlan,
  claim: Pick<Subscription, 'claims' | 'holding' | 'generation'>,
): Subscription => ({ name, instanceId, rack, topics, capacity, ...claim });

export function perTopic(partitions: readonly Pick<Partition, 'topic' | 'number'>[]): Record<string, number[]> {
  const byTopic = [...groupBy(partitions, ({ topic }) => topic)];
  return Object.fromEntries(
    byTopic.map(([topic, own]) => [topic, own.map(({ number }) => number).sort((a, b) => a - b)]),
  );
}

/** `positionOf` leads from a member's index back to its subscription. */
export function indexSubscriptions(
  world: World,
  sizes: ReadonlyMap<string, number>,
  subscriptions: readonly Subscription[],
): { group: IndexedGroup; positionOf: number[] } {
  // A restarted member and its dead self can both be in the group, under one name.
  const positions = new Map<string, number>();
  const members = subscriptions.map(({ name, instanceId, rack, topics, claims, generation, capacity }, position) => {
    const id = positions.has(name) ? `${name} ${position}` : name;
    positions.set(id, position);
    return { id, instanceId, rack, topics, owned: perTopic(claims), generation, capacity };
  });
  const group = indexGroup({ topics: Object.fromEntries(sizes), members, racks: world.racks });
  const positionOf = group.members.map(({ id }) => positions.get(id) as number);
  positionOf.forEach((position, member) => {
    group.claims.holding[member] = subscriptions[position].holding ? 1 : 0;
  });

  return { group, positionOf };
}

/** Runs the real assignor. Returns the partitions of each subscription, in the same order. */
export function assignPartitions(
  world: World,
  assignor: Assignor,
  sizes: ReadonlyMap<string, number>,
  subscriptions: readonly Subscription[],
): Partition[][] {
  const { group, positionOf } = indexSubscriptions(world, sizes, subscriptions);
  world.spend(stepsToAssign(subscriptions.length, world.topics.all.length));
  const owners = assignor.solve(group, Math.floor(world.random() * 2 ** 31), (note) => {
    if (note === BEST_CASE) world.emit({ type: 'best-case', strategy: assignor.name });
  });
  const result = subscriptions.map((): Partition[] => []);
  group.topicNames.forEach((name, topic) => {
    const partitions = world.topics.of(name);
    for (let index = group.topicStart[topic]; index < group.topicStart[topic + 1]; index++) {
      if (owners[index] !== NOBODY) result[positionOf[owners[index]]].push(partitions[index - group.topicStart[topic]]);
    }
  });
  return result;
}

/** What the scenario says that a member had before the run. */
export function claimsAtStart(world: World, { id, owned = {} }: MemberPlan): Partition[] {
  const partitions = Object.entries(owned).flatMap(([topic, numbers]) =>
    numbers.flatMap((number) => world.topics.of(topic)[number] ?? []),
  );
  for (const partition of partitions) partition.lastOwner ??= id;
  return partitions;
}
