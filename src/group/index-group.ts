import type { Path } from '../text/error.ts';
import { asList, asMapping, checkKeys, mustBe } from '../text/shape.ts';
import { ClaimResolver } from './claims.ts';
import { GROUP_KEYS, type Group, MEMBER_KEYS, type Member, NO_GENERATION } from './group.ts';
import { type IndexedGroup, indexOfNames, sortMembers } from './indexed-group.ts';
import { indexRacks } from './racks.ts';
import { asFactor, readTraffic } from './read-traffic.ts';
import { SubscriptionList } from './subscription-list.ts';
import type { Topics } from './topics.ts';
import { indexTopics } from './topics.ts';
import { indexTraffic } from './traffic.ts';

const MAX_GENERATION = 2 ** 31 - 1;

/** Checks a group and turns its names into integers. Topics that the group does not list are skipped, as Kafka does. */
export function indexGroup(group: Group): IndexedGroup {
  checkKeys(asMapping(group, [], '{ topics, members }'), GROUP_KEYS, []);
  const partitionsPerTopic = asMapping(group.topics, ['topics'], '{ orders: 6 }');
  const topics = indexTopics(Object.keys(partitionsPerTopic), (name) => partitionsPerTopic[name]);
  asList(group.members, ['members'], '[{ id: "a" }]').forEach(checkMember);
  const members = sortMembers(group.members);

  const reader = new MemberReader(topics, group.members);
  const subscriptionOf = new Int32Array(members.length);
  for (let member = 0; member < members.length; member++) {
    subscriptionOf[member] = reader.readSubscription(members[member]);
    reader.readClaims(members[member], member);
  }

  const memberRacks = members.map((member) => member.rack || undefined);
  const replicas = group.racks && asMapping(group.racks, ['racks'], '{ orders: [[eu-1a], [eu-1b]] }');
  const racks =
    replicas && memberRacks.some(Boolean)
      ? indexRacks(topics, (name) => (Object.hasOwn(replicas, name) ? group.racks?.[name] : undefined))
      : undefined;
  const { subscriptions } = reader.list;
  const capacities = new Float64Array(members.length);
  for (let member = 0; member < members.length; member++) capacities[member] = members[member].capacity ?? 1;
  const traffic = indexTraffic(topics, readTraffic(group, partitionsPerTopic));
  const claims = reader.claims.finish();
  return { ...topics, members, subscriptions, subscriptionOf, claims, memberRacks, racks, capacities, traffic };
}

function checkMember(value: unknown, position: number): void {
  const path = ['members', position];
  const member = asMapping(value, path, '{ id: "a" }');
  checkKeys(member, MEMBER_KEYS, path);
  const { id, topics, owned, generation, instanceId, rack, capacity } = member;
  if (typeof id !== 'string' || id === '') throw mustBe('a name', id, [...path, 'id']);
  if (instanceId != null && typeof instanceId !== 'string') throw mustBe('a name', instanceId, [...path, 'instanceId']);
  if (rack != null && typeof rack !== 'string') throw mustBe('a name', rack, [...path, 'rack']);
  if (topics !== undefined && !Array.isArray(topics)) asList(topics, [...path, 'topics'], '[orders]');
  if (owned !== undefined) asMapping(owned, [...path, 'owned'], '{ orders: [0, 1] }');
  if (capacity != null) asFactor(capacity, [...path, 'capacity']);
  if (generation === undefined) return;
  if (!Number.isInteger(generation) || Number(generation) < NO_GENERATION || Number(generation) > MAX_GENERATION) {
    throw mustBe(`a whole number from -1 to ${MAX_GENERATION}`, generation, [...path, 'generation']);
  }
}

function sameNames(left: readonly string[], right: readonly string[]): boolean {
  if (left === right) return true;
  for (let at = 0; at < left.length; at++) if (left[at] !== right[at]) return false;
  return true;
}

class MemberReader {
  readonly list: SubscriptionList;
  readonly claims: ClaimResolver;
  readonly #topics: Topics;
  readonly #topicIndex: Map<string, number>;
  readonly #asListed: readonly Member[];
  readonly #lastOfLength = new Map<number, { names: readonly string[]; subscription: number }>();

  constructor(topics: Topics, members: readonly Member[]) {
    this.list = new SubscriptionList(topics.topicNames.length);
    this.claims = new ClaimResolver(topics, members.length);
    this.#topics = topics;
    this.#topicIndex = indexOfNames(topics.topicNames);
    this.#asListed = members;
  }

  readSubscription(member: Member): number {
    const names = member.topics ?? this.#topics.topicNames;
    const last = this.#lastOfLength.get(names.length);
    if (last && sameNames(last.names, names)) {
      this.list.select(last.subscription);
      return last.subscription;
    }
    const subscription = this.list.open();
    for (let at = 0; at < names.length; at++) {
      const topic = this.#topicIndex.get(names[at]);
      if (topic !== undefined) this.list.add(topic);
      else if (typeof names[at] !== 'string') throw mustBe('a name', names[at], this.#pathTo(member, 'topics', at));
    }
    this.#lastOfLength.set(names.length, { names, subscription });
    return subscription;
  }

  readClaims(member: Member, index: number): void {
    const { claims } = this;
    const { topicStart } = this.#topics;
    const { owned } = member;
    claims.generations[index] = member.generation ?? NO_GENERATION;
    claims.holding[index] = 1;
    if (owned === undefined) return;
    for (const name of Object.keys(owned)) {
      const partitions = owned[name];
      if (!Array.isArray(partitions)) asList(partitions, this.#pathTo(member, 'owned', name), '[0, 1]');
      const topic = this.#topicIndex.get(name);
      const first = topic === undefined ? 0 : topicStart[topic];
      const size = topic === undefined ? 0 : topicStart[topic + 1] - first;
      const subscribed = topic !== undefined && this.list.has(topic);
      for (let at = 0; at < partitions.length; at++) {
        const partition = partitions[at];
        if (!Number.isInteger(partition) || partition < 0) {
          throw mustBe('a whole number, 0 or more', partition, this.#pathTo(member, 'owned', name, at));
        }
        if (partition < size) claims.claim(first + partition, index, subscribed);
      }
    }
  }

  #pathTo(member: Member, ...rest: Path): Path {
    return ['members', this.#asListed.indexOf(member), ...rest];
  }
}
