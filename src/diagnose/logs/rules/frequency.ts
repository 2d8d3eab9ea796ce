import { act, askFor } from '../../../advice/remedy.ts';
import { mostOf } from '../../../algorithms/aggregates.ts';
import { type LogEventKind, PROCESSING_KINDS } from '../../../profiles/logs/pattern.ts';
import { formatDuration } from '../../../text/duration.ts';
import { count, plural, sentences } from '../../../text/words.ts';
import { stormRemedyFor } from '../../catalogue/members.ts';
import { largestFirst } from '../../catalogue/wording.ts';
import { splitAtGaps } from '../../members/departure.ts';
import { authorOf } from '../log-event.ts';
import { causeEvent, type LoggedRebalance, statedReason } from '../logged-rebalance.ts';
import { eventsOf, type LogRule, nameOf, spanOf, times, timesIn } from './rule.ts';

const ENDLESS_CALLS = 10;
const QUICK_MS = 30_000;
const ENDS: LogEventKind[] = ['joined', 'end', 'target'];

/** Without a join between them, calls to rejoin are one rebalance, however many rebalances they were. */
export const endlessCalls: LogRule = ({ where, rebalances }) => {
  const calls = rebalances
    .map(({ events }) => events.filter(({ kind, trait }) => kind === 'saw' && trait !== 'repeats-until-rejoin'))
    .map((events) => largestFirst(events, authorOf)[0]?.[1] ?? [])
    .find((events) => events.length >= ENDLESS_CALLS && (events[0].atMs === undefined || spanOf(events) >= QUICK_MS));
  return (
    calls && {
      code: 'rebalance-storm',
      severity: 'warning',
      message: `${where}, ${nameOf(calls[0])} was told to rejoin ${times(calls)} in a row. Either the group rebalances again and again, or this member is too busy to rejoin.`,
      remedies: [act("Add the broker's log, which shows which of the two it is.")],
      shownBy: calls,
    }
  );
};

/** A generation counts every rebalance since the group was created. Years of deploys stay below this. */
const HIGH_GENERATION = 1000;
const FEWEST_IN_A_ROW = 3;
/** At this generation one rebalance is enough of an event. */
const STORM_GENERATION = 10_000;

/** A short piece of a log shows few rebalances, but the generation tells how many came before. */
export const endlessJoins: LogRule = ({ where, rebalances }) => {
  const series = splitAtGaps(rebalances, 2 * QUICK_MS).find(
    (each) => generationOf(each) >= (each.length >= FEWEST_IN_A_ROW ? HIGH_GENERATION : STORM_GENERATION),
  );
  if (!series) return undefined;
  const spanMs = spanOf(series);
  return {
    code: 'rebalance-storm',
    severity: 'warning',
    message: `${where}, the lines show ${plural(series.length, 'rebalance')}${spanMs > 0 ? ` in ${formatDuration(spanMs)}` : ''}, and the group is at generation ${count(generationOf(series))}, so it has rebalanced that often. Most likely it keeps rebalancing, unless these lines are from a deploy.`,
    remedies: [stormRemedyFor({ cause: series[0].cause, member: undefined })],
    shownBy: series.map(causeEvent),
  };
};

const generationOf = (rebalances: LoggedRebalance[]): number => mostOf(rebalances, (each) => each.generation) ?? 0;

/** Clients log the broker's first answer to a newcomer as a failure. */
export const onlyHandshake: LogRule = (log) => {
  const given = eventsOf(log, 'given-id');
  return (
    given.length > 0 && {
      code: 'rebalancing',
      severity: 'info',
      message: `${log.where}, a new member began to join. MEMBER_ID_REQUIRED is no failure: the broker gives each newcomer its id that way, and the client joins again with it. These lines do not show how the join ended.`,
      remedies: [act('If the member gets no partitions, give the lines that follow.')],
      shownBy: given,
    }
  );
};

/** For a group of which no other rule has anything to say. It is an all-clear only if the lines show each rebalance to end well. */
export const withoutVerdict: LogRule = ({ where, events, rebalances, departures, hasUnknownLines }) => {
  if (rebalances.length === 0) return undefined;
  const lengthOf = ({ atMs, endMs, events }: LoggedRebalance): number =>
    endMs === undefined ? spanOf(events) : endMs - (atMs ?? 0);
  const longestMs = mostOf(rebalances, lengthOf) ?? 0;
  const unknown = rebalances.filter((each) => each.cause === 'unknown' && !statedReason(each));
  const [[reason] = []] = largestFirst(
    rebalances.filter((each) => each.cause === 'unknown' && statedReason(each)),
    statedReason,
  );
  const last = rebalances[rebalances.length - 1];
  const hasEnded =
    last.cause === 'member-left' || last.endMs !== undefined || last.events.some(({ kind }) => ENDS.includes(kind));
  const generation = generationOf(rebalances);
  const unanswered = events.filter(({ kind }) => kind === 'request-failed');
  const doubts = [
    !hasEnded && 'These lines do not show the last one ending.',
    longestMs > QUICK_MS && `One took ${formatDuration(longestMs)}.`,
    departures.some(({ cause }) => cause !== 'member-left') && 'A member was removed from the group.',
    events.some(({ trait }) => trait === 'fails-commit') && 'A commit failed, so some records may be handled twice.',
    events.some(({ kind }) => PROCESSING_KINDS.some((each) => each === kind)) && 'The handler failed on a record.',
    unanswered.length >= FEWEST_IN_A_ROW && `Requests went unanswered ${timesIn(unanswered)}.`,
    generation >= HIGH_GENERATION &&
      `The group is at generation ${count(generation)}, so it has rebalanced that often.`,
    hasUnknownLines && 'The logs also have warnings or errors that are not understood.',
  ].filter(Boolean);
  const told = [
    doubts.length > 0
      ? `${where}, the lines show ${plural(rebalances.length, 'rebalance')}. They show no lasting harm, but they do not prove that the group is healthy either.`
      : `${where}, ${plural(rebalances.length, 'rebalance')} ended within ${formatDuration(QUICK_MS)}, and no line shows a timeout or a failure.`,
    ...doubts,
    'A group rebalances whenever a member joins or leaves, and some clients log that as an error.',
    reason && `The broker gives "${reason}" as its reason.`,
    unknown.length > 0 &&
      `The cause${rebalances.length > 1 ? ` of ${count(unknown.length)}` : ''} is not in these lines.`,
  ];
  return {
    code: doubts.length > 0 ? 'rebalancing' : 'harmless-rebalance',
    severity: 'info',
    message: sentences(...told),
    remedies:
      doubts.length + unknown.length > 0
        ? [
            act("If it recurs outside deploys, give a longer part of the log and the broker's log."),
            askFor('live-group', 'Run doctor on the live group to see whether it keeps up now.'),
          ]
        : [],
    shownBy: rebalances.map(causeEvent),
  };
};
