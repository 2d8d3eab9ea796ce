import { bucket, bucketBy, lastAtMost } from '../algorithms/buckets.ts';
import { byTopic } from '../group/assignment.ts';
import { mergeAlikeTopics } from '../group/classes.ts';
import { type IndexedGroup, indexOfNames } from '../group/indexed-group.ts';
import type { Owners } from '../group/topics.ts';
import { NOBODY, partitionsIn, unowned } from '../group/topics.ts';
import { invalid, KafkaRebalanceError, messageOf } from '../text/error.ts';
import { isMapping } from '../text/shape.ts';
import { quote } from '../text/words.ts';
import type { Assignor } from './assignor.ts';
import { DEFAULT_TOLERANCE } from './load-aware/load-aware.ts';
import { withholdHandovers } from './sticky/cooperative.ts';

export interface Subscription {
  /** Sorted by name. */
  topics: readonly string[];
  /** Its valid claims: stale, cancelled and unsubscribed ones are already dropped. */
  owned: Map<string, number[]>;
  generation: number;
  instanceId: string | undefined;
  rack: string | undefined;
  capacity: number;
}

/** With one entry for each partition. */
export interface TopicTraffic {
  /** Records a second. */
  rates: number[];
  backlog: number[];
  cost: number;
  /** What `load-aware` balances. */
  work: number[];
}

type Keyed<Value> = ReadonlyMap<string, Value> | Readonly<Record<string, Value>>;

export interface AssignorDefinition {
  /** The protocol name that members agree on. */
  name: string;
  /** Members read on through a rebalance, and what changes hands is withheld for a follow-up round. */
  cooperative?: boolean;
  /** A plug-in's leader measures traffic for it. The default is true if `assign` has a third parameter. */
  usesTraffic?: boolean;
  /** Returns partitions by member id and topic. A member that gets nothing can be left out. */
  assign(
    partitionsPerTopic: Map<string, number>,
    subscriptions: Map<string, Subscription>,
    traffic: Map<string, TopicTraffic> | undefined,
  ): Keyed<Keyed<readonly number[]>>;
}

export function defineAssignor(definition: AssignorDefinition): Assignor {
  if (typeof definition?.name !== 'string' || definition.name === '' || typeof definition.assign !== 'function') {
    throw invalid('an assignor needs a name and an assign function: defineAssignor({ name, assign }).');
  }
  const { name, cooperative = false, usesTraffic = definition.assign.length > 2 } = definition;
  return {
    name,
    cooperative,
    usesClaims: true,
    ...(usesTraffic && { tolerance: DEFAULT_TOLERANCE }),
    solve: (group) => (cooperative ? withholdHandovers(group.claims, run(definition, group)) : run(definition, group)),
  };
}

function subscriptionsOf(group: IndexedGroup): Map<string, Subscription> {
  const names = group.subscriptions.map((list) => Object.freeze(list.map((topic) => group.topicNames[topic]).sort()));
  const owned = bucketBy(group.claims.owners, group.members.length);
  return new Map(
    group.members.map(({ id, instanceId }, member) => [
      id,
      {
        topics: names[group.subscriptionOf[member]],
        owned: byTopic(group, bucket(owned, member)),
        generation: group.claims.generations[member],
        instanceId: instanceId ?? undefined,
        rack: group.memberRacks[member],
        capacity: group.capacities[member],
      },
    ]),
  );
}

function trafficOf(
  { traffic, topicNames, topicStart }: IndexedGroup,
  topics: number[],
): Map<string, TopicTraffic> | undefined {
  if (!traffic) return undefined;
  return new Map(
    topics.map((topic) => {
      const [rates, backlog, work] = [traffic.rates, traffic.backlog, traffic.work].map((all) => [
        ...all.subarray(topicStart[topic], topicStart[topic + 1]),
      ]);
      return [topicNames[topic], { rates, backlog, cost: traffic.costs[topic], work }];
    }),
  );
}

function run(definition: AssignorDefinition, group: IndexedGroup): Owners {
  const fault = (what: string, cause?: unknown): Error =>
    new KafkaRebalanceError('ASSIGNOR_FAULT', `assignor ${quote(definition.name)} ${what}`, { cause });
  const entriesOf = (value: unknown): Iterable<[string, unknown]> => {
    if (value instanceof Map) return value;
    if (isMapping(value) && !(value instanceof Promise)) return Object.entries(value);
    const found = value instanceof Promise ? 'a promise' : quote(value);
    throw fault(`returned ${found} where a Map or an object belongs. Return { member: { topic: [0, 1] } }.`);
  };

  const { classOf, subscribers } = mergeAlikeTopics(group);
  const read = [...classOf.keys()].filter((topic) => classOf[topic] >= 0);
  let result: unknown;
  try {
    const partitionsPerTopic = new Map(read.map((topic) => [group.topicNames[topic], partitionsIn(group, topic)]));
    result = definition.assign(partitionsPerTopic, subscriptionsOf(group), trafficOf(group, read));
  } catch (error) {
    throw fault(`threw: ${messageOf(error)}`, error);
  }

  const owners = unowned(group);
  const memberIndex = indexOfNames(group.members.map(({ id }) => id));
  const topicIndex = indexOfNames(group.topicNames);
  const give = (id: string, name: string, partition: number): void => {
    const gave = (rest: string): Error => fault(`gave ${name}-${partition} to ${quote(id)}, ${rest}.`);
    const member = memberIndex.get(id);
    const topic = topicIndex.get(name);
    if (member === undefined) throw gave('which is not a member');
    if (
      topic === undefined ||
      !Number.isInteger(partition) ||
      partition < 0 ||
      partition >= partitionsIn(group, topic)
    ) {
      throw gave('but there is no such partition');
    }
    const readers = classOf[topic] < 0 ? [] : bucket(subscribers, classOf[topic]);
    if (readers[lastAtMost(readers, member)] !== member) throw gave('which does not subscribe to that topic');
    const index = group.topicStart[topic] + partition;
    if (owners[index] !== NOBODY) throw gave(`and also to ${quote(group.members[owners[index]].id)}`);
    owners[index] = member;
  };
  for (const [id, topics] of entriesOf(result)) {
    for (const [name, partitions] of entriesOf(topics)) {
      if (!Array.isArray(partitions)) throw fault(`gave ${quote(id)} ${quote(partitions)} of ${name}, not a list.`);
      for (const partition of partitions) give(id, name, partition);
    }
  }
  for (const topic of read) {
    const missed = owners.subarray(group.topicStart[topic], group.topicStart[topic + 1]).indexOf(NOBODY);
    if (missed >= 0) throw fault(`left ${group.topicNames[topic]}-${missed} without an owner.`);
  }
  return owners;
}
