import type { Offer } from '../advice/finding.ts';
import { offer } from '../advice/offer.ts';
import type { Remedy } from '../advice/remedy.ts';
import { usesTraffic } from '../assignors/strategies.ts';
import { timeoutsOf, workLimitOf } from '../profiles/settings.ts';
import { override } from '../scenario/override.ts';
import { type MemberPlan, plansOf } from '../scenario/plan.ts';
import { planScenario } from '../scenario/plan-scenario.ts';
import type { Scenario } from '../scenario/scenario.ts';

/** A change of settings that the members' client has and accepts. */
export interface Candidate {
  remedies: Remedy[];
  set: NonNullable<Offer['set']>;
}

export const UNCHANGED: Candidate = { remedies: [], set: {} };

export const slowestOf = (scenario: Scenario): MemberPlan =>
  plansOf(planScenario(scenario)).reduce((most, each) => (each.slowestRecordMs > most.slowestRecordMs ? each : most));

function forSlowWork({ settings, slowestRecordMs: recordMs }: MemberPlan): Remedy[] {
  const { sessionMs } = timeoutsOf(settings);
  // A cooperative Java member does not heartbeat between its join and its next poll.
  const withinSession = Math.floor(Math.min(sessionMs, workLimitOf(settings)?.ms ?? Infinity) / 2 / recordMs);
  const isShorter = withinSession > 0 && withinSession < settings.values['max.poll.records'];
  return [
    { kind: 'shorten-batch', recordMs },
    ...(isShorter ? [{ kind: 'set', key: 'max.poll.records', to: withinSession } as const] : []),
    { kind: 'heartbeat-in-background', recordMs },
    { kind: 'lengthen-work-limit', recordMs },
    { kind: 'lengthen-session', toMs: Math.max(30_000, Math.ceil((2 * recordMs) / 1000) * 1000) },
  ];
}

const BY_COUNT: Remedy[] = [
  { kind: 'balance', what: 'totals' },
  { kind: 'balance', what: 'each-topic' },
];
const BY_WORK: Remedy = { kind: 'balance', what: 'work' };

/** `start`, with at most one remedy for the balance and one for slow work. The fewest changed keys come first. */
export function candidatesFor(scenario: Scenario, isWeighted: boolean, start: Candidate = UNCHANGED): Candidate[] {
  const extend = (base: Candidate, remediesOf: (member: MemberPlan) => Remedy[]): Candidate[] => {
    const member = slowestOf(override(scenario, { set: base.set }));
    const more = remediesOf(member).flatMap((remedy) => {
      const set = offer(remedy, member.settings)?.set;
      return set ? { remedies: [...base.remedies, remedy], set: { ...base.set, ...set } } : [];
    });
    return [base, ...more];
  };
  // Where the work is uneven, a strategy that weighs it does not rest on luck.
  const forBalance = ({ assignors }: MemberPlan): Remedy[] =>
    assignors.some(usesTraffic) ? [] : isWeighted ? [BY_WORK, ...BY_COUNT] : BY_COUNT;
  const all = extend(start, forBalance).flatMap((base) => extend(base, forSlowWork));
  const distinct = all.filter(
    ({ set }, at) => all.findIndex((each) => JSON.stringify(each.set) === JSON.stringify(set)) === at,
  );
  return distinct.sort((left, right) => Object.keys(left.set).length - Object.keys(right.set).length);
}
