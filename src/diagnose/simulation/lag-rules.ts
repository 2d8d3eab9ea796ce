import { balanceOr, curesFor } from '../../advice/cures.ts';
import type { Problem } from '../../advice/finding.ts';
import { about } from '../../advice/finding.ts';
import type { Remedy } from '../../advice/remedy.ts';
import { utilisationOf } from '../../advice/utilisation.ts';
import { mostOf } from '../../algorithms/aggregates.ts';
import { DEFAULT_TOLERANCE } from '../../assignors/load-aware/load-aware.ts';
import { usesTraffic } from '../../assignors/strategies.ts';
import { type KeyedGroup, spreadByKeys } from '../../group/keys.ts';
import type { Amount } from '../../group/traffic.ts';
import { totalOf } from '../../group/traffic.ts';
import { concurrencyOf } from '../../profiles/concurrency.ts';
import { groupAtEnd } from '../../scenario/group-at-end.ts';
import type { MemberPlan, Plan } from '../../scenario/plan.ts';
import { plansOf } from '../../scenario/plan.ts';
import { count, percent, plural } from '../../text/words.ts';
import { demandOf, demandsOf, overloadOf, partitionName } from '../balance/work.ts';
import type { RunRule } from './facts.ts';

/** Lag that rises through the last quarter of the run, to more than a few seconds of traffic. */
export const growingLag: RunRule = ({ all, lag, totals, assignment, plan, planOf }) => {
  const perSecond = totals.produced / (plan.durationMs / 1000);
  const last = lag.atMs.length - 1;
  const grows = (series: number[]): boolean => {
    const [early, middle, end] = [0.75, 0.875, 1].map((part) => series[Math.round(part * last)]);
    return early < middle && middle < end && end > Math.max(50, 5 * perSecond);
  };
  const members = Object.keys(assignment);
  const behind = members.filter((member) => Object.hasOwn(lag.perMember, member) && grows(lag.perMember[member]));
  if (behind.length === 0 || all('too-slow').length > 0) return false;
  const [worst] = behind.sort((a, b) => lag.perMember[b][last] - lag.perMember[a][last]);
  const losing = `${worst} is ${count(lag.perMember[worst][last])} records behind, and its consumer lag keeps growing.`;
  const common = { severity: 'warning', subject: about('member', worst), of: planOf(worst) } as const;

  const group = groupAtEnd(plan, assignment);
  const concurrency = concurrencyOf(planOf(worst).settings);
  const cures = curesFor({ demands: demandsOf(group, group.claims.owners, 1), concurrency });
  const byWork = isWeighted(plan) && workVerdict(group, planOf(worst), cures);
  if (byWork) return { ...common, ...byWork, message: `${losing} ${byWork.message}` };
  // Only where all subscribe alike is it sure what another strategy would give.
  const topicsOf = (member: string): string => planOf(member).topics.toSorted().join();
  const alike =
    all('action').every(({ action }) => action.type !== 'subscribe') && new Set(members.map(topicsOf)).size === 1;
  const heldBy = (member: string, topic: string): number =>
    Object.hasOwn(assignment[member], topic) ? assignment[member][topic].length : 0;
  const loadOf = (member: string): number => Object.values(assignment[member]).flat().length;
  const fewest = (amountOf: (member: string) => number): number =>
    members.reduce((least, each) => Math.min(least, amountOf(each)), Infinity);
  const loads = `It holds ${plural(loadOf(worst), 'partition')}, and the member with the fewest holds ${count(fewest(loadOf))}.`;
  if (alike && loadOf(worst) > fewest(loadOf) + 1) {
    return {
      ...common,
      code: 'uneven-load',
      message: `${losing} ${loads}`,
      remedies: balanceOr('totals', cures),
    };
  }

  const rateOf = (topic: string): number => totalOf(plan.produce.get(topic) ?? 0);
  const [busiest] = Object.keys(assignment[worst]).sort((a, b) => rateOf(b) - rateOf(a));
  const least = fewest((member) => heldBy(member, busiest));
  if (alike && heldBy(worst, busiest) > least + 1) {
    const message = `${losing} It holds ${plural(heldBy(worst, busiest), 'partition')} of ${busiest}, and another member ${count(least)}.`;
    return { ...common, code: 'bunched-topic', message, remedies: balanceOr('each-topic', cures) };
  }

  return { ...common, code: 'falling-behind', message: `${losing} ${loads}`, remedies: cures };
};

/** Counting partitions would not tell how busy a member is. */
export function isWeighted(plan: Plan): boolean {
  const isSkewed = (rates: Amount): boolean =>
    typeof rates !== 'number' &&
    Array.from(rates).some((rate) => Math.abs((rate * rates.length) / totalOf(rates) - 1) > DEFAULT_TOLERANCE);
  return (
    plan.cost.size > 0 ||
    [...plan.keys].some(([topic, keys]) =>
      isSkewed(spreadByKeys(plan.produce.get(topic) ?? 0, plan.topics.get(topic) ?? 0, keys)),
    ) ||
    [...plan.produce.values()].some(isSkewed) ||
    plan.actions.some(({ type }) => type === 'produce') ||
    plansOf(plan).some(({ capacity }) => capacity)
  );
}

function workVerdict(
  group: KeyedGroup,
  { assignors, settings }: MemberPlan,
  cures: Remedy[],
): Pick<Problem, 'code' | 'message' | 'remedies'> | undefined {
  if (!group.traffic) return undefined;
  // A run's work is in seconds, of which a handler does one a second.
  const concurrency = concurrencyOf(settings);
  const overload = overloadOf(group, 1, concurrency);
  if (overload.kind === 'hot-partition') {
    const { partition, fastest } = overload.flow;
    const need = utilisationOf([demandOf(group, partition, fastest)], concurrency);
    const message = `${partitionName(group, partition)} alone needs ${percent(need)} of a member's time, so no assignment can help.`;
    return { code: 'hot-partition', message, remedies: cures };
  }
  const [now, best] = [
    mostOf(demandsOf(group, group.claims.owners, 1), (own) => utilisationOf(own, concurrency)) ?? 0,
    overload.best / concurrency.handlers,
  ];
  const needs = `The busiest member's partitions need ${percent(now)} of its time`;
  return overload.kind === 'uneven-load' && !assignors.some(usesTraffic)
    ? {
        code: 'uneven-load',
        message: `${needs}, and would need ${percent(best)} if the work were even.`,
        remedies: balanceOr('work', cures),
      }
    : { code: 'falling-behind', message: `${needs}.`, remedies: cures };
}
