import { brokerEpisodes } from './broker-episodes.ts';
import { type Departure, type Episode, isDeparture, LONGEST_MS, NEAR_MS } from './episode.ts';
import { memberEpisodes } from './member-episodes.ts';
import { type Sign, sameMember, since, stableName } from './sign.ts';

const MOST_NEAR = 200;

/** One group's rebalances. Where the broker's log covers one, it decides, and members' logs add what it cannot know. */
export function findEpisodes(signs: Sign[]): Episode[] {
  const certain = brokerEpisodes(signs);
  const byGeneration = new Map(certain.map((episode) => [episode.generation, episode]));
  byGeneration.delete(undefined);
  const extra: Episode[] = [];
  let from = 0;
  for (const told of memberEpisodes(signs)) {
    while (from < certain.length && since(certain[from], told) > LONGEST_MS) from++;
    const near = certain.slice(from, from + MOST_NEAR).filter((episode) => since(told, episode) <= LONGEST_MS);
    const closest = closestFirst(told, near);
    const confirmed = told.departures.map((departure) => confirm(departure, closest));
    const inTime = told.atMs === undefined ? undefined : closest.find((each) => distance(each, told) <= NEAR_MS);
    const match = confirmed.find(Boolean) ?? inTime ?? byGeneration.get(told.generation) ?? sameAct(told, closest);
    if (!match) extra.push(told);
    else
      refine(
        match,
        told,
        told.departures.filter((_, at) => !confirmed[at]),
      );
  }
  explainEpochs(certain, signs);
  return [...certain, ...extra].sort((left, right) => since(right, left));
}

const distance = (episode: Episode, told: Episode): number =>
  Math.max(0, -since(episode, told), (told.atMs ?? 0) - (episode.endMs ?? episode.atMs ?? 0));

const closestFirst = (told: Episode, near: Episode[]): Episode[] =>
  near.toSorted(
    (left, right) =>
      distance(left, told) - distance(right, told) || Math.abs(since(left, told)) - Math.abs(since(right, told)),
  );

const sameAct = (told: Episode, episodes: Episode[]): Episode | undefined =>
  told.atMs === undefined
    ? episodes.find(({ cause, member }) => cause === told.cause && sameMember(member, told.member))
    : undefined;

/**
 * Adds a member's word on its own going to the broker's, and returns that rebalance. The two can lie far apart: a static
 * member's session ends well after its poll timeout, and a frozen member finds out well after its session.
 */
function confirm(told: Departure, closest: Episode[]): Episode | undefined {
  const isOpen = ({ signs }: Departure): boolean => signs.every(({ writer }) => !writer);
  const byName = ({ member }: Departure): boolean => sameMember(member, told.member);
  // Some lines name no member, and the new protocol's ids do not hold the client id.
  const byTime = (known: Departure): boolean =>
    (told.member === undefined || known.member === stableName(known.member ?? '')) &&
    Math.abs(since(known, told)) <= NEAR_MS;
  for (const fits of [byName, byTime]) {
    for (const episode of closest) {
      const known = episode.departures.find((each) => isOpen(each) && fits(each));
      if (!known) continue;
      for (const sign of told.signs) known.signs.push(sign);
      if (told.cause === 'poll-timeout') {
        if (episode.member === known.member && isDeparture(episode.cause)) episode.cause = told.cause;
        known.cause = told.cause;
      }
      return episode;
    }
  }
  return undefined;
}

function refine(episode: Episode, told: Episode, unknownToBroker: Departure[]): void {
  for (const sign of told.signs) episode.signs.push(sign);
  for (const departure of unknownToBroker) episode.departures.push(departure);
  const same = sameMember(episode.member, told.member) || told.member === undefined || episode.member === undefined;
  const fills = episode.cause === 'unknown' && !isDeparture(told.cause) && told.cause !== 'member-joined';
  const sharpens = told.cause === 'subscription-changed' && episode.cause === 'partitions-changed';
  if (same && (fills || sharpens)) episode.cause = told.cause;
}

/** The broker does not say why it raised an epoch for a new subscription. The member's log does. */
function explainEpochs(episodes: Episode[], signs: Sign[]): void {
  const unexplained = new Map(
    episodes.filter(({ cause }) => cause === 'unknown').map((episode) => [episode.signs[0], episode]),
  );
  let subscribed: Sign | undefined;
  for (const sign of signs) {
    const episode = sign.kind === 'epoch' ? unexplained.get(sign) : undefined;
    if (episode && subscribed && since(subscribed, sign) < NEAR_MS) {
      Object.assign(episode, { cause: 'subscription-changed', member: subscribed.member }).signs.push(subscribed);
    }
    // A newcomer subscribes too, and its own epoch follows.
    if (sign.kind === 'subscribed' || sign.kind === 'epoch') subscribed = sign.kind === 'subscribed' ? sign : undefined;
  }
}
