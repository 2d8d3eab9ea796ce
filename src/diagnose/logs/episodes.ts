import type { Cause } from '../../group/rebalance.ts';
import { type Sign, stableName } from './sign.ts';

/** One rebalance, with the lines that tell of it. */
export interface Episode {
  atMs: number | undefined;
  endMs: number | undefined;
  cause: Cause;
  member: string | undefined;
  generation: number | undefined;
  signs: Sign[];
}

/** Lines of one rebalance lie this close, allowing for a heartbeat interval and for clocks that differ a little. */
const NEAR_MS = 10_000;
/** How long a rebalance can wait for a slow member by default. */
const LONGEST_MS = 300_000;

/** How many rebalances back a late line can belong. */
const RECENT = 3;

const since = (earlier: { atMs: number | undefined }, later: { atMs: number | undefined }): number =>
  (later.atMs ?? 0) - (earlier.atMs ?? 0);
export const sameMember = (left: string | undefined, right: string | undefined): boolean =>
  left !== undefined &&
  right !== undefined &&
  (left === right || stableName(left) === right || left === stableName(right));
/** Pods often share a client id, so the file is part of who speaks. */
const speaker = ({ file, member = '' }: Sign): string => `${file} ${stableName(member)}`;

function begin(sign: Sign, cause: Cause = sign.cause): Episode {
  const member = cause === 'unknown' && sign.kind !== 'start' ? undefined : sign.member;
  return { atMs: sign.atMs, endMs: undefined, cause, member, generation: sign.generation, signs: [sign] };
}

/** One group's rebalances. Where the broker's log covers one, it decides, and members' logs add what it cannot know. */
export function findEpisodes(signs: Sign[]): Episode[] {
  const certain = fromBroker(signs);
  const byGeneration = new Map(certain.map((episode) => [episode.generation, episode]));
  const extra: Episode[] = [];
  let from = 0;
  for (const told of fromMembers(signs)) {
    while (from < certain.length && since(certain[from], told) > LONGEST_MS) from++;
    const near: Episode[] = [];
    for (let at = from; at < certain.length && since(told, certain[at]) <= LONGEST_MS && near.length < 200; at++)
      near.push(certain[at]);
    const match =
      bestMatch(told, near) ?? (told.generation === undefined ? undefined : byGeneration.get(told.generation));
    if (match) refine(match, told);
    else extra.push(told);
  }
  explainEpochs(certain, signs);
  return [...certain, ...extra].sort((left, right) => since(right, left));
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

const DEPARTURES: Cause[] = ['member-left', 'session-timeout', 'poll-timeout'];

function bestMatch(told: Episode, near: Episode[]): Episode | undefined {
  const distance = (episode: Episode): number =>
    Math.max(0, -since(episode, told), (told.atMs ?? 0) - (episode.endMs ?? episode.atMs ?? 0));
  const closest = near.toSorted(
    (left, right) => distance(left) - distance(right) || Math.abs(since(left, told)) - Math.abs(since(right, told)),
  );
  // A static member's session ends well after its poll timeout, and a frozen member finds out well after its session.
  const ownDeparture = (episode: Episode): boolean =>
    DEPARTURES.includes(told.cause) && DEPARTURES.includes(episode.cause) && sameMember(episode.member, told.member);
  return closest.find(ownDeparture) ?? closest.find((episode) => distance(episode) <= NEAR_MS);
}

function refine(episode: Episode, told: Episode): void {
  for (const sign of told.signs) episode.signs.push(sign);
  const same = sameMember(episode.member, told.member) || told.member === undefined || episode.member === undefined;
  const fills = episode.cause === 'unknown' && !DEPARTURES.includes(told.cause) && told.cause !== 'member-joined';
  const sharpens =
    (told.cause === 'poll-timeout' && DEPARTURES.includes(episode.cause)) ||
    (told.cause === 'subscription-changed' && episode.cause === 'partitions-changed');
  if (same && (fills || sharpens)) episode.cause = told.cause;
}

function fromBroker(signs: Sign[]): Episode[] {
  const episodes: Episode[] = [];
  let reason: Sign | undefined;
  for (const sign of signs) {
    const last = episodes.at(-1);
    const justNow = last !== undefined && since(last, sign) < 1000;
    if (sign.kind === 'reason') {
      reason = sign;
      // Before Kafka 4 the reason comes after the start.
      if (justNow && last.member === sign.member && sign.cause === 'poll-timeout') last.cause = sign.cause;
    } else if (sign.kind === 'end' && last && last.generation !== undefined) last.endMs = sign.atMs;
    else if (sign.kind === 'epoch') {
      if (justNow && last.signs.every(({ kind }) => kind !== 'epoch')) last.signs.push(sign);
      else episodes.push(begin(sign, 'unknown'));
    } else if (sign.kind === 'start') {
      // Overlapping files repeat a line, and a new-protocol member states its subscription as it joins.
      const repeats =
        last && sign.generation !== undefined && last.generation === sign.generation && since(last, sign) === 0;
      if (
        repeats ||
        (justNow &&
          sign.cause === 'subscription-changed' &&
          last.cause === 'member-joined' &&
          last.member === sign.member)
      )
        continue;
      const given = reason?.member === sign.member && sign.cause === 'member-left' ? reason?.cause : undefined;
      episodes.push(begin(sign, given ?? sign.cause));
    }
  }
  return episodes;
}

function fromMembers(signs: Sign[]): Episode[] {
  const episodes: Episode[] = [];
  const knownIds = new Set<string | undefined>([undefined]);
  let ended = false;
  let speakers = new Set<string>();
  let culprit: Sign | undefined;
  const open = (sign: Sign, cause?: Cause): void => {
    episodes.push(begin(sign, cause));
    ended = false;
    speakers = new Set();
    culprit = sign.kind === 'saw' ? undefined : sign;
  };
  const blame = (episode: Episode, sign: Sign, cause: Cause): void => {
    Object.assign(episode, { cause, member: sign.member });
    culprit = sign;
  };

  for (const sign of signs) {
    if (!['caused', 'dropped', 'saw', 'joined'].includes(sign.kind)) continue;
    const last = episodes.at(-1);
    const quietMs = last ? since(last.signs[last.signs.length - 1], sign) : Infinity;
    const spoke = speakers.has(speaker(sign));
    // A line without a generation but with a new member id is KafkaJS's first word on joining.
    const isNewcomer = sign.kind === 'joined' && sign.generation === undefined && !knownIds.has(sign.member);
    knownIds.add(sign.member);

    if (sign.kind === 'joined') {
      // A member can report a generation after another has already started the next rebalance.
      const known = episodes
        .slice(-RECENT)
        .find(({ generation }) => generation !== undefined && generation === sign.generation);
      if (known && since(known.signs[known.signs.length - 1], sign) < LONGEST_MS) {
        known.signs.push(sign);
        if (known === last) speakers.add(speaker(sign));
        continue;
      }
      const belongs = ended ? sign.generation === undefined && quietMs < 1000 : quietMs < LONGEST_MS;
      if (!last || !belongs) open(sign, isNewcomer ? 'member-joined' : 'unknown');
      else {
        last.signs.push(sign);
        if (isNewcomer && last.cause === 'unknown') blame(last, sign, 'member-joined');
      }
      Object.assign(episodes[episodes.length - 1], { generation: sign.generation, endMs: sign.atMs });
      ended = true;
    } else if (sign.kind === 'dropped' && last?.cause === 'unknown' && ended && !spoke && quietMs < LONGEST_MS) {
      // The others rebalanced without it, and did not know why.
      last.signs.push(sign);
      blame(last, sign, sign.cause);
    } else if (last && !ended && continues(last, sign, quietMs, spoke, culprit)) {
      last.signs.push(sign);
      if (sign.kind !== 'saw' && last.cause === 'unknown') blame(last, sign, sign.cause);
      else if (sign.kind !== 'saw' && sign.file === culprit?.file) last.member ??= sign.member;
    } else if (
      sign.kind === 'dropped' &&
      last &&
      culprit &&
      quietMs < 2000 &&
      last.cause === sign.cause &&
      sign.atMs !== undefined
    )
      last.signs.push(sign);
    else open(sign);
    speakers.add(speaker(sign));
  }
  return episodes;
}

/** Whether a line belongs to the rebalance that is under way. */
function continues(episode: Episode, sign: Sign, quietMs: number, spoke: boolean, culprit: Sign | undefined): boolean {
  if (sign.kind === 'saw') return quietMs < (spoke ? NEAR_MS : LONGEST_MS);
  const byCulprit =
    culprit !== undefined &&
    (speaker(culprit) === speaker(sign) || (culprit.file === sign.file && !(culprit.member && sign.member)));
  if (!byCulprit) return quietMs < NEAR_MS;
  // A member that went and comes back causes two. A timeout and the leave that it sends are one.
  const sameAct =
    sign.cause === episode.cause || (DEPARTURES.includes(sign.cause) && DEPARTURES.includes(episode.cause));
  return sameAct && (sign.atMs === undefined ? sign.wording !== culprit.wording : quietMs < 2000);
}
