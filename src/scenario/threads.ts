import { sumOf } from '../algorithms/aggregates.ts';
import { threadsOf } from '../profiles/concurrency.ts';
import { checkLimit } from '../text/error.ts';
import { MAX_ACTIONS, MAX_SIMULATED_MEMBERS } from './limits.ts';
import type { Action, MemberPlan } from './plan.ts';

function threadPlans(plan: MemberPlan): MemberPlan[] {
  const { id, instanceId, owned, settings } = plan;
  const length = threadsOf(settings);
  checkLimit(length, MAX_SIMULATED_MEMBERS, 'members in a scenario', ['config']);
  if (length === 1) return [plan];
  return Array.from({ length }, (_, at) => ({
    ...plan,
    id: `${id}/${at + 1}`,
    instanceId: instanceId && `${instanceId}-${at}`,
    owned: at === 0 ? owned : undefined,
  }));
}

/** In Spring and Kafka Streams each thread of a process is a member of the group, and shares all that happens to the process. */
export function withThreads(actions: Action[]): Action[] {
  const joins = actions.filter((action) => action.type === 'join');
  if (joins.every(({ plan }) => threadsOf(plan.settings) === 1)) return actions;
  const members = sumOf(joins, ({ plan }) => threadsOf(plan.settings));
  checkLimit(Math.ceil((members * actions.length) / joins.length), MAX_ACTIONS, 'joins, restarts and other events');
  const running = new Map<string, MemberPlan[]>();
  return actions.flatMap((action): Action[] => {
    if ('member' in action) return (running.get(action.member) ?? []).map(({ id }) => ({ ...action, member: id }));
    if (action.type !== 'join') return [action];
    const plans = threadPlans(action.plan);
    running.set(action.plan.id, plans);
    return plans.map((plan) => ({ ...action, plan }));
  });
}
