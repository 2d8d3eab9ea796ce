import { act } from '../../../advice/remedy.ts';
import { count } from '../../../text/words.ts';
import { type Departure, type Episode, tellingSign } from '../episode.ts';
import { nameOf, namesIn, type Rule, type Story, times, toldByBrokerAlone, worstFirst } from './rule.ts';
import { BROKER_CANNOT_TELL_SESSIONS, TELL_SESSIONS_APART } from './timeouts.ts';

/** Departures further apart than this are not one deploy or one loop. */
const SPELL_GAP_MS = 15 * 60_000;

interface Spell {
  old: Departure[];
  /** Of members that had only just come back. */
  again: Departure[];
  joins: number;
}

function spells({ episodes, explained }: Story): Spell[] {
  const result: Spell[] = [];
  let joinedSince = new Set<string | undefined>();
  /** How many joins the spell had when a member of that name last lost its session. */
  let joinsAtTimeout = new Map<string, number>();
  let lastMs = -Infinity;
  let joinJustBefore = false;
  const onJoin = ({ member, atMs = 0 }: Episode, isFirst: boolean): void => {
    joinedSince.add(member);
    if (atMs - lastMs <= SPELL_GAP_MS) result[result.length - 1].joins++;
    joinJustBefore = !isFirst;
  };
  const onDeparture = (departure: Departure): void => {
    const { cause, member, atMs = 0 } = departure;
    if (atMs - lastMs > SPELL_GAP_MS) {
      result.push({ old: [], again: [], joins: joinJustBefore ? 1 : 0 });
      [joinedSince, joinsAtTimeout] = [new Set(), new Map()];
    }
    const spell = result[result.length - 1];
    const timesOutAgain =
      cause === 'session-timeout' && (joinsAtTimeout.get(nameOf(departure)) ?? Infinity) < spell.joins;
    (timesOutAgain || (member !== undefined && joinedSince.has(member)) ? spell.again : spell.old).push(departure);
    if (cause === 'session-timeout') joinsAtTimeout.set(nameOf(departure), spell.joins);
    [lastMs, joinJustBefore] = [atMs, false];
  };
  for (const episode of episodes) {
    if (episode.cause === 'member-joined') onJoin(episode, episode === episodes[0]);
    for (const each of episode.departures)
      if (!explained.has(each) && (each.cause === 'member-left' || each.cause === 'session-timeout')) onDeparture(each);
  }
  return result;
}

/** librdkafka, and Java before Kafka 3.2, give the broker no reason for leaving. */
const leftWithoutReason = (departure: Departure): boolean =>
  departure.cause === 'member-left' &&
  toldByBrokerAlone(departure) &&
  departure.signs.every(({ detail }) => !detail?.includes('the consumer'));
const BROKER_CANNOT_TELL_LEAVES =
  "In a broker's log, a poll timeout of librdkafka or of an older Java client looks like any other leave.";

export const crashLoop: Rule = (story) => {
  const goings = spells(story).flatMap(({ old, again }) => {
    if (again.length < 2 && !again.some(({ cause }) => cause === 'session-timeout')) return [];
    const names = new Set(again.map(nameOf));
    const before = old.filter((each) => names.has(nameOf(each)));
    return [...(before.length > 0 ? before : old.slice(0, 1)), ...again];
  });
  if (goings.length === 0) return undefined;
  const doubts = [
    goings.some(({ cause }) => cause === 'session-timeout') && BROKER_CANNOT_TELL_SESSIONS,
    goings.some(leftWithoutReason) && BROKER_CANNOT_TELL_LEAVES,
  ].filter(Boolean);
  return {
    code: 'crash-loop',
    severity: 'error',
    message: [
      `${story.where}, ${namesIn(goings)} went ${times(goings)} and came back in between. Each round rebalances the group twice.`,
      ...doubts,
    ].join(' '),
    remedies: [
      doubts.length > 0
        ? TELL_SESSIONS_APART
        : act('It closed its consumer each time. Its log just before these lines should show what made it.'),
    ],
    shownBy: worstFirst(goings).map(tellingSign),
    explains: goings,
  };
};

export const rollingDeploy: Rule = (story) => {
  const leaves = spells(story).flatMap(({ old, again, joins }) => {
    const left = old.filter(({ cause }) => cause === 'member-left');
    return left.length > 1 && joins > 1 && left.length > again.length ? left : [];
  });
  const doubt = leaves.some(leftWithoutReason) ? ` ${BROKER_CANNOT_TELL_LEAVES}` : '';
  return (
    leaves.length > 0 && {
      code: 'rolling-deploy',
      severity: 'info',
      message: `${story.where}, ${count(leaves.length)} members left one after another and were replaced, as in a rolling deploy. Each caused two rebalances.${doubt}`,
      remedies: [{ kind: 'use-static-membership' }, { kind: 'rebalance-incrementally' }],
      shownBy: leaves.map(tellingSign),
      explains: leaves,
    }
  );
};
