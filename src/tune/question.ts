import { advise } from '../advice/advise.ts';
import { isWeighted } from '../diagnose/simulation/lag-rules.ts';
import type { Amounts } from '../group/group.ts';
import { totalOf } from '../group/traffic.ts';
import type { Start } from '../scenario/from-group.ts';
import { listedMembers } from '../scenario/members.ts';
import { override } from '../scenario/override.ts';
import { plansOf } from '../scenario/plan.ts';
import { planScenario } from '../scenario/plan-scenario.ts';
import type { Scenario } from '../scenario/scenario.ts';
import { invalid } from '../text/error.ts';
import { lowerFirst } from '../text/words.ts';
import { type Candidate, candidatesFor, UNCHANGED } from './candidates.ts';
import { phasesOf, scaled } from './drill.ts';

/** What is to be searched. */
export interface Question {
  /** At today's heaviest traffic, with no events and no owners. */
  today: Scenario;
  size: number;
  /** With the headroom, the heaviest first. */
  phases: Amounts[];
  candidates: Candidate[];
  /** Counts of partitions do not tell how busy a member is. */
  isWeighted: boolean;
  headroom: number;
  /** All members have one client, and it is known. */
  knowsClient: boolean;
  besideProcessing: string | undefined;
}

/** Refuses what it would have to make up. */
export function questionOf(
  { scenario, knowsClient, besideProcessing, unreadConcurrency }: Start,
  headroom: number,
): Question {
  if (unreadConcurrency) throw invalid(`${lowerFirst(unreadConcurrency.message)} ${advise(unreadConcurrency, []).fix}`);
  const plan = planScenario(scenario);
  const phases = phasesOf(plan);
  if (!Object.values(phases[0]).some((rates) => totalOf(rates) > 0))
    throw invalid(
      'there is no traffic to size the group for. Give produce in a scenario, or measure a live group while records come in.',
    );
  const { events: _, duration, ...rest } = scenario;
  const members = Array.isArray(scenario.members)
    ? listedMembers(scenario).map((member) =>
        typeof member === 'object' ? { ...member, owned: undefined, generation: undefined } : member,
      )
    : scenario.members;
  const today: Scenario = JSON.parse(JSON.stringify({ ...rest, members, produce: phases[0] }));
  const size = listedMembers(today).length;
  const one = size === 0 ? override(today, { set: { members: 1 } }) : today;
  const plans = plansOf(planScenario(one));
  if (plans.some(({ slowestRecordMs }) => slowestRecordMs === 0))
    throw invalid('the time per record is not known, and the answer depends on it. Give --processing, such as 20ms.');
  if (new Set(plans.map(({ topics }) => topics.toSorted().join())).size > 1)
    throw invalid(
      'the members read different topics, so one count does not describe them. Tune each kind in a scenario of its own.',
      ['members'],
    );
  const isOneClient = knowsClient && new Set(plans.map(({ settings }) => settings.profile.name)).size === 1;
  const weighted = isWeighted(plan) || new Set(plans.map(({ slowestRecordMs }) => slowestRecordMs)).size > 1;
  return {
    today,
    size,
    phases: phases.map((phase) => scaled(phase, 1 + headroom)),
    candidates: isOneClient ? candidatesFor(one, weighted) : [UNCHANGED],
    isWeighted: weighted,
    headroom,
    knowsClient: isOneClient,
    besideProcessing,
  };
}

export const variantOf = (
  { today }: Question,
  members: number,
  { set }: Candidate,
  produce = today.produce,
): Scenario => override({ ...today, produce }, { set: { ...set, members } });
