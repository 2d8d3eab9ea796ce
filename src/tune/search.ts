import { curesFor, hasHotKey, isHot, type Load, roomWith } from '../advice/cures.ts';
import { about, type Problem } from '../advice/finding.ts';
import { act } from '../advice/remedy.ts';
import { type Demand, utilisationOf } from '../advice/utilisation.ts';
import { sumOf, topOf } from '../algorithms/aggregates.ts';
import { demandOf, flowsOf } from '../diagnose/balance/work.ts';
import { mergeAlikeTopics } from '../group/classes.ts';
import { concurrencyOf, threadsOf } from '../profiles/concurrency.ts';
import { freshGroup } from '../scenario/group-at-end.ts';
import { MAX_SIMULATED_MEMBERS } from '../scenario/limits.ts';
import { plansOf } from '../scenario/plan.ts';
import { planScenario } from '../scenario/plan-scenario.ts';
import { percent, plural } from '../text/words.ts';
import { type Candidate, UNCHANGED } from './candidates.ts';
import { type Question, variantOf } from './question.ts';
import { batchesFit, freshBusiest, freshLoad, keepsUp, type Played, type Trial } from './trial.ts';

/** Plays trials, as many at once as `width`. The answer does not depend on that number. */
export interface Player {
  width: number;
  play(trial: Trial): Promise<Played>;
}

export interface Answer {
  members: number;
  candidate: Candidate;
}

/** Sizes at which every candidate that keeps up by arithmetic loops, before more members are taken not to help. */
const MOST_LOOPING_SIZES = 3;

/** The fewest members, and for those the smallest change. Sizes are tried in turn, since more members can balance worse. */
export async function search(question: Question, player: Player): Promise<Answer | Problem> {
  const { phases, size } = question;
  const one = variantOf(question, Math.max(1, size), UNCHANGED);
  const plans = plansOf(planScenario({ ...one, duration: '1s' }));
  const { settings } = topOf(plans, (each) => concurrencyOf(each.settings).handlers * threadsOf(each.settings));
  const concurrency = concurrencyOf(settings);
  const busy = phases
    .map((produce) => ({ produce, group: freshGroup(planScenario({ ...one, produce, duration: '1s' })) }))
    .filter(({ group }) => group.traffic)
    .map(({ produce, group }) => {
      const flows = flowsOf(group, mergeAlikeTopics(group));
      const demands = flows.map(({ partition, fastest }) => demandOf(group, partition, fastest));
      return { produce, demands, hardest: topOf(demands, (each) => utilisationOf([each], concurrency)) };
    });
  const beyond = busy.find(({ hardest }) => !keepsUp(utilisationOf([hardest], concurrency)));
  if (beyond)
    return noNumberIsEnough(beyond.hardest, beyond.demands, freshLoad(one, beyond.produce), question.headroom);
  const handlers = concurrency.handlers * threadsOf(settings);
  const least = Math.max(
    ...busy.map(({ demands }) => Math.floor(sumOf(demands, (each) => each.handlers) / handlers) + 1),
  );
  const most = Math.min(
    Math.floor(MAX_SIMULATED_MEMBERS / threadsOf(settings)) - 1,
    Math.max(size, busy[0].demands.length),
  );
  const fitting = fittingAt(question, Math.max(1, size), question.candidates);
  let looping = fitting.length === 0 ? MOST_LOOPING_SIZES : 0;
  for (let members = least; members <= most && looping < MOST_LOOPING_SIZES; members++) {
    const { candidate, faults } = await tryAt(question, members, fitting, player);
    if (candidate) return { members, candidate };
    if (faults.size === 1 && faults.has('loops')) looping++;
  }
  return {
    code: 'no-answer',
    severity: 'error',
    subject: about('group'),
    message:
      looping > 0
        ? 'Members are removed from the group for slow processing, with every change of settings that could be tried.'
        : `No size up to ${plural(most, 'member')} keeps up under a strategy that could be tried.`,
    remedies: [
      act(
        question.candidates.length > 1
          ? 'Run simulate to see what happens, and speed up the handler.'
          : 'Settings are tried only for one known client. Give them with --config.',
      ),
    ],
  };
}

export const fittingAt = (question: Question, members: number, candidates: Candidate[]): Candidate[] =>
  candidates.filter((candidate) => batchesFit(variantOf(question, members, candidate)));

/** The first candidate with which that many members get through the drill, and the faults of those that were played before it. */
export async function tryAt(
  question: Question,
  members: number,
  candidates: Candidate[],
  player: Player,
): Promise<{ candidate?: Candidate; faults: Set<Played['fault']> }> {
  const { phases } = question;
  const likely = candidates.filter((candidate) =>
    keepsUp(freshBusiest(variantOf(question, members, candidate), phases)),
  );
  const faults = new Set<Played['fault']>();
  for (let from = 0; from < likely.length; from += player.width) {
    const batch = likely.slice(from, from + player.width);
    const played = await Promise.all(
      batch.map((candidate) =>
        player.play({ scenario: variantOf(question, members, candidate, phases[0]), stopsEarly: true }),
      ),
    );
    const sound = played.findIndex(({ fault }) => fault === null);
    if (sound >= 0) return { candidate: batch[sound], faults };
    for (const { fault } of played) faults.add(fault);
  }
  return { faults };
}

/** `load` has the headroom in it. */
function noNumberIsEnough(hardest: Demand, all: Demand[], load: Load, headroom: number): Problem {
  const need = percent(utilisationOf([hardest], load.concurrency));
  const isToBlame = isHot(hardest, all) || hasHotKey(hardest);
  return {
    code: isToBlame ? 'hot-partition' : 'too-few-partitions',
    severity: 'error',
    subject: about('topic', hardest.topic),
    message: `With the headroom, ${hardest.topic}-${hardest.partition} alone needs ${need} of a member's time, so no number of members is enough.${isToBlame ? '' : ' The topic has too few partitions.'}`,
    remedies: curesFor(load, roomWith(headroom), 0),
  };
}
