import { invalid } from './error.ts';
import type { Group, Member } from './group.ts';
import { checkLimit, MAX_MEMBERS } from './limits.ts';
import { didYouMean } from './suggest.ts';
import { listSome, plural, quote } from './words.ts';

export interface WhatIf {
  add?: number;
  remove?: readonly string[];
  partitions?: readonly (readonly [topic: string, count: number])[];
}

/** Reports shorten long ids, so a part of one is enough, if it is long enough not to match by accident. */
const SHORTEST_PART = 8;

export function applyWhatIf(group: Group, { add = 0, remove = [], partitions = [] }: WhatIf): Group {
  const gone = new Set(remove.map((name) => findMember(group.members, name)));
  const staying = group.members.filter((member) => !gone.has(member));
  checkLimit(staying.length + add, MAX_MEMBERS, 'members');
  for (const [topic, count] of partitions) checkGrowth(group, topic, count);
  return {
    ...group,
    topics: { ...group.topics, ...Object.fromEntries(partitions) },
    members: [...staying, ...newMembers(group, add)],
  };
}

function findMember(members: readonly Member[], name: string): Member {
  const exact = members.find(({ id }) => id === name) ?? members.find(({ instanceId }) => instanceId === name);
  const matches = exact ? [exact] : members.filter(({ id }) => name.length >= SHORTEST_PART && id.includes(name));
  if (matches.length === 1) return matches[0];
  if (matches.length > 1)
    throw invalid(`--remove ${quote(name)} matches ${matches.length} members. Give more of the id.`);
  const ids = members.map(({ id }) => id);
  const hint = didYouMean(name, ids, ids.length > 0 ? `The members are ${listSome(ids, 3)}.` : 'The group is empty.');
  throw invalid(`--remove names ${quote(name)}, which is not a member. ${hint}`);
}

function checkGrowth({ topics }: Group, topic: string, count: number): void {
  if (!Object.hasOwn(topics, topic)) {
    const hint = didYouMean(topic, Object.keys(topics), `The topics are ${listSome(Object.keys(topics))}.`);
    throw invalid(`--partitions names ${quote(topic)}, which is not a topic of the group. ${hint}`);
  }
  if (count < topics[topic]) {
    const has = plural(topics[topic], 'partition');
    throw invalid(
      `--partitions: ${quote(topic)} has ${has} and Kafka cannot remove any. Give ${topics[topic]} or more.`,
    );
  }
}

/** They read every topic that the group reads, and fill the emptiest racks. */
function newMembers({ members }: Group, amount: number): Member[] {
  if (amount === 0) return [];
  const readsAll = members.length === 0 || members.some((member) => !member.topics);
  const topics = readsAll ? undefined : [...new Set(members.flatMap((member) => member.topics ?? []))];
  const perRack = new Map<string, number>();
  for (const { rack } of members) if (rack) perRack.set(rack, (perRack.get(rack) ?? 0) + 1);
  const racks = [...perRack.keys()]
    .sort()
    .sort((left, right) => Number(perRack.get(left)) - Number(perRack.get(right)));
  const taken = new Set(members.map(({ id }) => id));
  const added: Member[] = [];
  for (let number = 1; added.length < amount; number++) {
    const rack = racks[added.length % racks.length];
    if (!taken.has(`new-${number}`))
      added.push({ id: `new-${number}`, ...(topics && { topics }), ...(rack && { rack }) });
  }
  return added;
}
