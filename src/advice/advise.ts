import { topOf } from '../algorithms/aggregates.ts';
import { hasProcessing } from '../profiles/concurrency.ts';
import type { Settings } from '../profiles/settings.ts';
import { lowerFirst } from '../text/words.ts';
import { has, knows } from './change.ts';
import type { Finding, Offer, Problem } from './finding.ts';
import { offer } from './offer.ts';
import { askFor, isBacklogRemedy, isForAnyClient, type Remedy } from './remedy.ts';

const NAME_THE_CLIENT = askFor(
  'client',
  'The client is not known. Name it with --client, to get the fix in its own terms.',
);
export const NAME_THE_FRAMEWORK = askFor(
  'client',
  'A framework or another client can have a setting for this. Name it with --client, such as spring or kafka-streams.',
);
const ONE_AT_A_TIME = askFor(
  'client',
  "These numbers are for a member that handles one record at a time. If it already runs several, give the consumer's code for the right ones.",
);

const asTold = (remedy: Remedy): Offer[] =>
  isForAnyClient(remedy) ? [{ remedy, text: remedy.text, ...(remedy.command && { lines: [remedy.command] }) }] : [];

function offersTo(settings: Settings, remedies: Remedy[]): Offer[] {
  const offers = remedies.flatMap((remedy) =>
    isForAnyClient(remedy) ? asTold(remedy) : (offer(remedy, settings) ?? []),
  );
  // A broker cannot tell a framework from the client inside it.
  if (settings.profile.mayBeFramework && remedies.some(isBacklogRemedy))
    return [...offers, ...asTold(NAME_THE_FRAMEWORK)];
  const isSized = offers.some(({ remedy }) => isBacklogRemedy(remedy) && remedy.kind !== 'dead-letter');
  const mayRunSeveral =
    has(settings, 'partitionsConsumedConcurrently') &&
    !knows(settings, 'partitionsConsumedConcurrently') &&
    !hasProcessing(settings);
  return isSized && mayRunSeveral ? [...offers, ...asTold(ONE_AT_A_TIME)] : offers;
}

/** Where the evidence leaves several clients open, there is one fix: the one that most of them can take. */
function offersToAny(candidates: readonly Settings[], remedies: Remedy[]): Offer[] {
  const plain = candidates.map((each) => ({ ...each, profile: { ...each.profile, recipes: {} } }));
  const rows = remedies.flatMap((remedy) => {
    const offers = isForAnyClient(remedy) ? [] : plain.map((each) => offer(remedy, each));
    return offers.some(Boolean) ? { remedy, offers } : [];
  });
  const agree = (offers: (Offer | undefined)[]): boolean => offers.every((each) => each?.text === offers[0]?.text);
  if (rows.every(({ offers }) => agree(offers)))
    return remedies.flatMap((remedy) => rows.find((row) => row.remedy === remedy)?.offers[0] ?? asTold(remedy));
  const { remedy: best, offers } = topOf(rows, (row) => row.offers.filter(Boolean).length);
  const at = offers.findIndex(Boolean);
  const { set, unset, ...first } = offers[at] as Offer;
  // The first two are Java and librdkafka unless the evidence names others. What both take is in Kafka's own keys.
  const isCommon = at === 0 && agree(offers.slice(0, 2));
  const one = agree(offers)
    ? (offers[at] as Offer)
    : { ...first, text: isCommon ? first.text : `In ${candidates[at].profile.title}: ${lowerFirst(first.text)}` };
  return [...remedies.flatMap((remedy) => (remedy === best ? one : asTold(remedy))), ...asTold(NAME_THE_CLIENT)];
}

/** The one way from a problem to a finding. `candidates` are the consumers that it may be about. */
export function advise({ remedies: all, ...problem }: Problem, candidates: readonly Settings[]): Finding {
  const offers = candidates.length === 1 ? offersTo(candidates[0], all) : offersToAny(candidates, all);
  const remedies = offers.filter(({ text }, at) => offers.findIndex((each) => each.text === text) === at);
  const fix = remedies
    .map(({ remedy, text }, at) => {
      const isAlternative = at > 0 && remedy.kind !== 'act' && remedies[at - 1].remedy.kind !== 'act';
      return isAlternative ? `${/^(If|Where|As) /.test(text) ? 'Or,' : 'Or'} ${lowerFirst(text)}` : text;
    })
    .join(' ');
  const { code, severity, subject, message, evidence, members, partitions, from, to, topic, partition, offset } =
    problem;
  const set = remedies.find((each) => each.set)?.set;
  return {
    code,
    severity,
    subject,
    message,
    fix: fix || (all.length > 0 ? 'No setting of this client fixes it.' : 'Nothing needs changing.'),
    ...(set && { set }),
    remedies,
    ...(evidence && { evidence }),
    ...(members && { members }),
    ...(partitions && { partitions }),
    ...(from !== undefined && { from, to }),
    ...(topic !== undefined && { topic, partition, offset }),
  };
}
