import type { AssignmentJson } from '../group/assignment.ts';
import { indexGroup } from '../group/index-group.ts';
import { type KeyedGroup, keyWidthsOf, spreadByKeys } from '../group/keys.ts';
import { MAX_FACTOR } from '../group/read-traffic.ts';
import { indexTraffic } from '../group/traffic.ts';
import { type MemberPlan, type Plan, plansOf } from './plan.ts';

/** Records of cost 1 that it can handle in a second. */
export const speedOf = ({ processing: { minMs, maxMs } }: MemberPlan): number =>
  Math.min(MAX_FACTOR, Math.max(1 / MAX_FACTOR, 2000 / (minMs + maxMs)));

/** The group as a run leaves it, with speeds for capacities, so that work over capacity is the part of its time that a member needs. */
export function groupAtEnd(plan: Plan, assignment: AssignmentJson): KeyedGroup {
  const [sizes, produce] = [new Map(plan.topics), new Map(plan.produce)];
  const members = new Map(plansOf(plan).map((each) => [each.id, each]));
  for (const action of plan.actions) {
    if (action.type === 'produce') produce.set(action.topic, action.rates);
    if (action.type === 'subscribe')
      members.set(action.member, { ...(members.get(action.member) as MemberPlan), topics: action.topics });
    if (action.type === 'grow') sizes.set(action.topic, action.partitions);
  }
  const rates = new Map(
    [...sizes].map(([topic, size]) => [topic, spreadByKeys(produce.get(topic) ?? 0, size, plan.keys.get(topic))]),
  );
  const group = indexGroup({
    topics: Object.fromEntries(sizes),
    members: Object.entries(assignment).map(([id, owned]) => {
      const member = members.get(id) as MemberPlan;
      return { id, owned, topics: member.topics, capacity: speedOf(member) };
    }),
  });
  return {
    ...group,
    traffic: indexTraffic(group, { produce: rates, backlog: new Map(), cost: plan.cost }),
    keys: plan.keys,
    keyWidths: group.topicNames.flatMap((topic) => keyWidthsOf(rates.get(topic) ?? [], plan.keys.get(topic))),
  };
}

/** The same, before anybody owns anything. */
export const freshGroup = (plan: Plan): KeyedGroup =>
  groupAtEnd(plan, Object.fromEntries(plansOf(plan).map(({ id }) => [id, {}])));
