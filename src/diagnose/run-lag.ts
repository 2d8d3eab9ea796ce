import { about } from '../advice/finding.ts';
import { act } from '../advice/remedy.ts';
import { count, plural } from '../text/words.ts';
import type { RunRule } from './run-facts.ts';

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
  const losing = `${worst} is ${count(lag.perMember[worst][last])} records behind and losing ground.`;
  const common = { severity: 'warning', subject: about('member', worst), of: planOf(worst) } as const;

  // Only where all subscribe alike is it sure what another strategy would give.
  const topicsOf = (member: string): string => planOf(member).topics.toSorted().join();
  const alike =
    all('action').every(({ action }) => action.type !== 'subscribe') && new Set(members.map(topicsOf)).size === 1;
  const heldBy = (member: string, topic: string): number =>
    Object.hasOwn(assignment[member], topic) ? assignment[member][topic].length : 0;
  const loadOf = (member: string): number => Object.values(assignment[member]).flat().length;
  const fewest = (amountOf: (member: string) => number): number =>
    members.reduce((least, each) => Math.min(least, amountOf(each)), Infinity);
  const loads = `It holds ${plural(loadOf(worst), 'partition')}, and the lightest member ${count(fewest(loadOf))}.`;
  if (alike && loadOf(worst) > fewest(loadOf) + 1) {
    return {
      ...common,
      code: 'uneven-load',
      message: `${losing} ${loads}`,
      remedies: [{ kind: 'balance', what: 'totals' }],
    };
  }

  const rateOf = (topic: string): number => [plan.produce.get(topic) ?? 0].flat().reduce((sum, rate) => sum + rate, 0);
  const [busiest] = Object.keys(assignment[worst]).sort((a, b) => rateOf(b) - rateOf(a));
  const least = fewest((member) => heldBy(member, busiest));
  if (alike && heldBy(worst, busiest) > least + 1) {
    const message = `${losing} It holds ${plural(heldBy(worst, busiest), 'partition')} of ${busiest}, and another member ${count(least)}.`;
    return { ...common, code: 'bunched-topic', message, remedies: [{ kind: 'balance', what: 'each-topic' }] };
  }
  const remedies = [
    act('Records come in faster than they are handled. Add members and partitions, or speed up the handler.'),
  ];
  return { ...common, code: 'falling-behind', message: `${losing} ${loads}`, remedies };
};
