import type { Cause } from '../../group/rebalance.ts';
import {
  beginEpisode,
  type Departure,
  departureOf,
  type Episode,
  isDeparture,
  LONGEST_MS,
  NEAR_MS,
} from './episode.ts';
import { type Sign, sameMember, since, speaker, stableName } from './sign.ts';

/** How many rebalances back a late line can belong. */
const RECENT = 3;
/** The lines of one act, such as a timeout and the leave that it sends, lie this close. */
const ONE_ACT_MS = 2000;
/** A member hears that it is out only once its slow batch is over. */
const ECHO_MS = 60 * 60_000;

interface Current {
  episode: Episode;
  speakers: Set<string>;
  /** The line of the member that caused it. */
  culprit: Sign | undefined;
}

type State = { name: 'quiet' } | ({ name: 'rebalancing' | 'ended' } & Current);

/** One group's rebalances, as its members' lines tell them. */
export function memberEpisodes(signs: Sign[]): Episode[] {
  const machine = new MemberMachine();
  const withPlugin = new Set(signs.flatMap((sign) => (sign.trait === 'from-plugin' ? speaker(sign) : [])));
  for (const sign of signs) {
    // A plug-in's line tells of each rebalance, and its client's lines only of some.
    const isRetold = sign.trait !== 'from-plugin' && sign.cause !== 'member-left' && withPlugin.has(speaker(sign));
    if (['caused', 'dropped', 'saw', 'joined'].includes(sign.kind) && !isRetold) machine.read(sign);
  }
  return machine.episodes;
}

const quietMs = ({ signs }: Episode, sign: Sign): number => since(signs[signs.length - 1], sign);
const departs = ({ kind, cause }: Sign): boolean => kind === 'dropped' || (kind === 'caused' && isDeparture(cause));

class MemberMachine {
  readonly episodes: Episode[] = [];
  #state: State = { name: 'quiet' };
  readonly #knownIds = new Set<string | undefined>();
  readonly #filesWithJoins = new Set<string>();
  /** Members that have gone and not joined again, by speaker, and each file's latest under the file's name. */
  readonly #out = new Map<string, [Departure, Episode]>();

  read(sign: Sign): void {
    const isNewcomer = sign.trait === 'new-id-is-a-join' && !this.#knownIds.has(sign.member);
    this.#knownIds.add(sign.member);
    if (sign.kind === 'joined') this.#filesWithJoins.add(sign.file);
    if (sign.kind === 'joined' || sign.cause === 'member-joined') {
      for (const key of [speaker(sign), sign.file, `${sign.file} `]) this.#out.delete(key);
    }
    if (this.#takeAsEcho(sign) || this.#takeAsStraggler(sign)) return;

    const isOver = this.#state.name !== 'quiet' && quietMs(this.#state.episode, sign) >= LONGEST_MS;
    const next = this.#step(isOver ? { name: 'quiet' } : this.#state, sign, isNewcomer);
    next.speakers.add(speaker(sign));
    if (sign.kind === 'joined') Object.assign(next.episode, { generation: sign.generation, endMs: sign.atMs });
    if (departs(sign)) {
      const departure = departureOf(sign);
      next.episode.departures.push(departure);
      for (const key of [speaker(sign), sign.file]) this.#out.set(key, [departure, next.episode]);
    }
    this.#state = next;
  }

  #step(state: State, sign: Sign, isNewcomer: boolean): State & Current {
    const cause = isNewcomer ? 'member-joined' : sign.cause;
    switch (state.name) {
      case 'quiet':
        return this.#open(sign, cause);
      case 'rebalancing':
        if (sign.kind === 'joined') return { ...add(state, sign, cause), name: 'ended' };
        return continues(state, sign) ? add(state, sign, cause) : this.#open(sign, cause);
      case 'ended':
        return belongsAfterEnd(state, sign) ? add(state, sign, cause) : this.#open(sign, cause);
    }
  }

  #open(sign: Sign, cause: Cause): State & Current {
    const culprit = cause !== 'unknown' || sign.kind === 'dropped' ? sign : undefined;
    const episode = beginEpisode(sign, cause, culprit?.member);
    this.episodes.push(episode);
    return { name: sign.kind === 'joined' ? 'ended' : 'rebalancing', episode, speakers: new Set(), culprit };
  }

  /** A member that is out says so several times: in a timeout, its leave, a refused heartbeat and an exception. */
  #takeAsEcho(sign: Sign): boolean {
    if (!departs(sign)) return false;
    const [departure, episode] = this.#out.get(speaker(sign)) ?? this.#out.get(sign.file) ?? [];
    if (!departure || !episode || since(departure, sign) > ECHO_MS) return false;
    const [first] = departure.signs;
    const atOnce = since(departure, sign) < ONE_ACT_MS;
    const isItsLeave = atOnce && first.cause === 'poll-timeout' && sign.trait === 'may-follow-timeout';
    if (departure.member && sign.member && !sameMember(departure.member, sign.member) && !isItsLeave) return false;
    // Where joins are not logged, the same words again mean that it has been back.
    const isRepeat = departure.signs.some(({ wording }) => wording === sign.wording);
    if (isRepeat && !this.#filesWithJoins.has(sign.file) && !(atOnce && sign.atMs !== undefined)) return false;
    for (const { signs } of [departure, episode]) signs.push(sign);
    if (!departure.member || stableName(sign.member ?? '') === departure.member) departure.member = sign.member;
    if (episode.departures[0] === departure) episode.member ??= sign.member;
    if (sign.cause === 'poll-timeout' || departure.cause === 'unknown') {
      if (episode.departures[0] === departure && episode.cause === departure.cause) episode.cause = sign.cause;
      departure.cause = sign.cause;
    }
    return true;
  }

  /** A member can report a generation after another has already started the next rebalance. */
  #takeAsStraggler(sign: Sign): boolean {
    if (sign.kind !== 'joined' || sign.generation === undefined) return false;
    const known = this.episodes.slice(-RECENT).find(({ generation }) => generation === sign.generation);
    if (!known || quietMs(known, sign) >= LONGEST_MS) return false;
    known.signs.push(sign);
    if (known.cause === 'unknown' && sign.cause !== 'unknown')
      Object.assign(known, { cause: sign.cause, member: sign.member });
    if (this.#state.name !== 'quiet' && this.#state.episode === known) this.#state.speakers.add(speaker(sign));
    return true;
  }
}

function add(state: State & Current, sign: Sign, cause: Cause): State & Current {
  state.episode.signs.push(sign);
  if (state.episode.cause !== 'unknown' || cause === 'unknown') return state;
  if (cause === 'member-joined' && state.episode.departures.length > 0) return state;
  Object.assign(state.episode, { cause, member: sign.member });
  return { ...state, culprit: sign };
}

/** Whether a line belongs to the rebalance that is under way. */
function continues({ episode, speakers, culprit }: Current, sign: Sign): boolean {
  const quiet = quietMs(episode, sign);
  if (sign.kind === 'saw') return quiet < NEAR_MS || !speakers.has(speaker(sign));
  const byCulprit =
    culprit !== undefined &&
    (speaker(culprit) === speaker(sign) || (culprit.file === sign.file && !(culprit.member && sign.member)));
  if (!byCulprit) return quiet < NEAR_MS;
  // A member that went and comes back causes two.
  if (sign.cause !== episode.cause) return false;
  return sign.atMs === undefined ? sign.wording !== culprit.wording : quiet < ONE_ACT_MS;
}

function belongsAfterEnd({ episode, speakers }: Current, sign: Sign): boolean {
  const quiet = quietMs(episode, sign);
  const spoke = speakers.has(speaker(sign));
  if (sign.kind === 'joined')
    return sign.generation === undefined && quiet < 1000 && (sign.atMs !== undefined || !spoke);
  if (sign.kind !== 'dropped') return false;
  // The others rebalanced without it and did not know why, or it was dropped together with the one that did.
  return (episode.cause === 'unknown' && !spoke) || (episode.cause === sign.cause && !spoke && quiet < ONE_ACT_MS);
}
