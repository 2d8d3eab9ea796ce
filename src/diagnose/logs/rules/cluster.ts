import { act } from '../../../advice/remedy.ts';
import { mostOf, topOf } from '../../../algorithms/aggregates.ts';
import type { LineTrait, LogEventKind } from '../../../profiles/logs/pattern.ts';
import { formatDuration } from '../../../text/duration.ts';
import { listSome, plural, sentences } from '../../../text/words.ts';
import { ONE_MOMENT_MS } from '../../members/rules.ts';
import { THRESHOLDS } from '../../thresholds.ts';
import { type LogEvent, since } from '../log-event.ts';
import { causeEvent, type LoggedDeparture, toldByBrokerAlone } from '../logged-rebalance.ts';
import { type RuleInput, type RuleResult, spanOf, timesIn } from './rule.ts';

/** A rule that looks at all groups at once. */
export type ClusterRule = (groupLogs: RuleInput[]) => (RuleResult & { groupLogs: RuleInput[] }) | undefined;

/** A session that the coordinator's absence cost ends at most this long after it. */
const AFTERMATH_MS = 120_000;

const MOVES: LogEventKind[] = ['unloaded', 'loaded', 'coordinator-moved'];
const BLAMES: (LineTrait | undefined)[] = ['blames-coordinator', 'has-no-coordinator'];
const TROUBLE: LogEventKind[] = [...MOVES, 'coordinator-unreachable'];

export const whereIn = (groupLogs: RuleInput[]): string =>
  groupLogs.length === 1
    ? groupLogs[0].where
    : `In groups ${listSome(
        groupLogs.map(({ group }) => group ?? '?'),
        3,
      )}`;

/** Sessions that ran out while the coordinator was in trouble, or just after. */
function casualties({ departures, explained }: RuleInput, trouble: LogEvent[]): LoggedDeparture[] {
  let next = 0;
  return departures.filter((departure) => {
    if (
      departure.atMs === undefined ||
      departure.late ||
      explained.has(departure) ||
      !['session-timeout', 'unknown'].includes(departure.cause)
    )
      return false;
    while (next < trouble.length && since(trouble[next], departure) > AFTERMATH_MS) next++;
    return next < trouble.length && since(departure, trouble[next]) <= ONE_MOMENT_MS;
  });
}

const absencesIn = (events: LogEvent[]): number[] =>
  events.flatMap((event, at) =>
    event.kind === 'loaded' && events[at - 1]?.kind === 'unloaded' ? since(events[at - 1], event) : [],
  );

/** How long a member's log goes on after it last lost the coordinator, if that member logs finding it and has not. */
function withoutCoordinatorMs({ events, ends }: RuleInput, trouble: LogEvent[]): number {
  const last = trouble.findLast(({ isOfBroker }) => !isOfBroker);
  const own = events.filter(({ process }) => process === last?.process);
  const lastLineOf = (...kinds: LogEventKind[]): number | undefined =>
    own.findLast(({ kind }) => kinds.includes(kind))?.line;
  const isStillLost =
    last?.atMs !== undefined &&
    lastLineOf('found-coordinator') !== undefined &&
    (lastLineOf('found-coordinator', 'joined', 'caused') ?? 0) < last.line;
  return isStillLost ? Math.max(0, (ends.get(last.file) ?? 0) - (last.atMs ?? 0)) : 0;
}

export const coordinatorTrouble: ClusterRule = (all) => {
  const hit = all
    .map((log) => ({
      log,
      events: log.events.filter(
        (event) => (TROUBLE.includes(event.kind) || BLAMES.includes(event.trait)) && !log.accounted.has(event),
      ),
    }))
    .filter(({ events }) => events.length > 0);
  if (hit.length === 0) return undefined;
  const shownBy = hit.flatMap(({ events }) => events);
  const isCertain = ({ kind, trait }: LogEvent): boolean => MOVES.includes(kind) || trait === 'has-no-coordinator';
  const moved = shownBy.some(isCertain);
  const lost = hit.flatMap(({ log, events }) => casualties(log, events));
  const unanswered = shownBy.filter(({ trait }) => trait === 'own-timer');
  const lostMs = mostOf(hit, ({ log, events }) => withoutCoordinatorMs(log, events)) ?? 0;
  const isStillLost = lostMs >= THRESHOLDS.quietMs;
  const isHarmless =
    !isStillLost && lost.length + unanswered.length === 0 && shownBy.every(({ kind }) => kind !== 'dropped');
  const awayMs = mostOf(hit, ({ events }) => mostOf(absencesIn(events), (ms) => ms)) ?? 0;
  const groupLogs = hit.map(({ log }) => log);
  const told = [
    moved
      ? `${whereIn(groupLogs)}, the coordinator moved to another broker or was not ready or not found, as when a broker starts or stops.`
      : `${whereIn(groupLogs)}, a member lost its connection to the coordinator. The cause is the broker, the network, or a pause of the member itself.`,
    awayMs >= 1000 && `These logs show no coordinator for ${formatDuration(awayMs)}.`,
    unanswered.length > 0 &&
      `Heartbeats went unanswered for a whole session ${timesIn(unanswered)}. ${groupLogs.some(({ events }) => events.some(({ kind }) => kind === 'joined')) ? 'No rejoin shows that the broker removed a member for it.' : 'Only the joins, which are logged at INFO, can show whether the broker removed a member for it.'}`,
    lost.length > 0 && `${plural(lost.length, 'session')} timed out around then.`,
    isHarmless && 'No line shows that a session timed out because of it.',
    isStillLost &&
      `It has not found the coordinator again in the ${formatDuration(lostMs)} up to the end of its log, so it can neither join nor commit.`,
  ];
  return {
    code: 'coordinator-trouble',
    severity: isStillLost
      ? 'error'
      : !isHarmless || awayMs >= 30_000 || shownBy.length >= 10 * hit.length
        ? 'warning'
        : 'info',
    message: sentences(...told),
    remedies: [
      act(
        moved
          ? "Look in the brokers' logs for restarts and for leader changes of __consumer_offsets at that time. The consumers' settings are not the cause."
          : 'If other members lost it at the same time, look at that broker and the network. If not, look for a pause of this member.',
      ),
    ],
    shownBy,
    // A member that only failed to reach it may have been paused, which another rule tells.
    explains: hit.flatMap(({ log, events }) => casualties(log, events.filter(isCertain))),
    groupLogs,
  };
};

export const commonCause: ClusterRule = (all) => {
  const losses = all
    .flatMap((log) => log.departures.map((departure) => ({ log, departure, atMs: departure.atMs })))
    .filter(
      ({ log, departure, atMs }) =>
        departure.cause.endsWith('-timeout') && atMs !== undefined && !log.explained.has(departure),
    )
    .sort((left, right) => since(right, left));
  const moments: (typeof losses)[] = [];
  for (let from = 0, to = 0; from < losses.length; ) {
    while (to < losses.length && since(losses[from], losses[to]) <= ONE_MOMENT_MS) to++;
    const moment = losses.slice(from, to);
    const members = new Set(
      moment.map(({ log, departure }) => `${log.group} ${departure.events[0].process} ${departure.member}`),
    );
    const spansGroups = moment.length > 1 && moment[0].log !== moment[1].log && since(moment[0], moment[1]) < 1000;
    const isShared = members.size >= 3 || spansGroups;
    if (isShared) moments.push(moment);
    from = isShared ? to : from + 1;
  }
  if (moments.length === 0) return undefined;
  const largest = topOf(moments, ({ length }) => length);
  const groupLogs = [...new Set(largest.map(({ log }) => log))];
  const departures = largest.map(({ departure }) => departure);
  const spanMs = spanOf(largest);
  const shared = departures.every(({ cause }) => cause === 'poll-timeout')
    ? 'a service that their handlers wait for, or a backlog that fills every batch'
    : 'the broker, the network, a host or a deploy, or a service that KafkaJS handlers wait for';
  return {
    code: 'common-cause',
    severity: 'warning',
    message: `${whereIn(groupLogs)}, ${plural(largest.length, 'member')} timed out ${spanMs > 0 ? `within ${formatDuration(spanMs)}` : 'at once'}.${moments.length > 1 ? ` There were ${plural(moments.length, 'such moment')}.` : ''} They share a cause: ${shared}.`,
    remedies: [
      act('Check what those members had in common at that time, before you change the settings of any of them.'),
    ],
    shownBy: departures.map(causeEvent),
    // What recurs is left for the rules of each group to count.
    explains:
      moments.length === 1
        ? departures.filter((each) => each.cause === 'session-timeout' && toldByBrokerAlone(each))
        : [],
    groupLogs,
  };
};
