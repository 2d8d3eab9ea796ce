import { MAX_MEMBERS } from '../group/limits.ts';
import { isMapping } from '../text/shape.ts';
import type { Scenario, ScenarioMember } from './scenario.ts';

export const idOf = (member: string | ScenarioMember): string => String(isMapping(member) ? member.id : member);

export const listedMembers = ({ members }: Scenario): readonly (string | ScenarioMember)[] =>
  Array.isArray(members)
    ? members
    : Array.from({ length: Math.min(Number(members), MAX_MEMBERS) }, (_, at) => `c${at + 1}`);

/** The first `size` members. Any more are like the last one, and take the group's racks in turn. */
export function resized(scenario: Scenario, size: number): Scenario['members'] {
  const joiners = [scenario.events ?? []]
    .flat()
    .flatMap((event) => (isMapping(event) && 'join' in event ? idOf(event.join) : []));
  if (!Array.isArray(scenario.members) && joiners.length === 0) return size;
  const members = listedMembers(scenario).slice(0, size);
  const taken = new Set([...members.map(idOf), ...joiners]);
  const {
    owned: _,
    generation,
    instanceId,
    ...last
  } = (isMapping(members.at(-1)) ? members.at(-1) : {}) as ScenarioMember;
  const racks = [...new Set(members.flatMap((member) => (isMapping(member) && member.rack) || []))] as string[];
  for (let number = 1; members.length < size; number++) {
    const id = `new-${number}`;
    if (taken.has(id)) continue;
    const rack = racks[members.length % racks.length];
    members.push({ ...last, id, ...(instanceId && { instanceId: id }), ...(rack && { rack }) });
  }
  return members;
}

/** Each member with an instance id, which is its id unless it has one. */
export function asStatic(scenario: Scenario): Scenario {
  const members = listedMembers(scenario).map((member) => {
    const own = typeof member === 'object' ? member : { id: idOf(member) };
    return { ...own, instanceId: own.instanceId ?? idOf(member) };
  });
  return { ...scenario, members };
}
