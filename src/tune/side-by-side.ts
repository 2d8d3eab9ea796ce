import { curesFor, roomWith } from '../advice/cures.ts';
import { offer } from '../advice/offer.ts';
import { type Candidate, candidatesFor, slowestOf, UNCHANGED } from './candidates.ts';
import { type Question, variantOf } from './question.ts';
import { type Answer, fittingAt, type Player, tryAt } from './search.ts';
import { freshLoad } from './trial.ts';

/** The cheapest way in which this many members keep up by running more handlers each, in the order that they have or in key order. */
export async function searchSideBySide(
  question: Question,
  members: number,
  player: Player,
): Promise<Answer | undefined> {
  const { headroom, isWeighted, besideProcessing } = question;
  if (!question.knowsClient) return undefined;
  const scenario = variantOf(question, members, UNCHANGED);
  const settings = { ...slowestOf(scenario).settings, besideProcessing };
  // A phase has the headroom in it.
  const loads = question.phases.map((produce) => freshLoad(scenario, produce));

  for (const remedy of loads.flatMap((load) => curesFor(load, roomWith(headroom), 0))) {
    const isCure = remedy.kind === 'handle-by-partition' || remedy.kind === 'handle-by-key';
    const set = isCure && offer(remedy, settings)?.set;
    if (!set) continue;
    const cure: Candidate = { remedies: [remedy], set };
    const candidates = fittingAt(question, members, candidatesFor(scenario, isWeighted, cure));
    const { candidate } = await tryAt(question, members, candidates, player);
    if (candidate) return { members, candidate };
  }
  return undefined;
}
