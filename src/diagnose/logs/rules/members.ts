// Gives what the logs show of departures and rebalances to the rules that judge a live group too.

import { act } from '../../../advice/remedy.ts';
import type { Cause } from '../../../group/rebalance.ts';
import { lowerFirst } from '../../../text/words.ts';
import { problemOf } from '../../catalogue/catalogue.ts';
import { commonestIn } from '../../catalogue/members.ts';
import type { StormRebalance } from '../../catalogue/observation.ts';
import type { Departure, DepartureCause } from '../../members/departure.ts';
import { judgeMembers } from '../../members/rules.ts';
import type { LogEvent } from '../log-event.ts';
import { causeEvent, type LoggedDeparture, NEAR_MS, statedReason } from '../logged-rebalance.ts';
import {
  comebacks,
  eventsOf,
  type LogRule,
  nameOf,
  namesIn,
  type RuleInput,
  type RuleResult,
  times,
  toldByBrokerAlone,
  worstFirst,
} from './rule.ts';

const CAUSES: Partial<Record<Cause, DepartureCause>> = {
  'member-left': 'member-left',
  'session-timeout': 'session-timeout',
  'poll-timeout': 'slow-work',
};
const ORDINARY: Cause[] = ['member-joined', 'member-left', 'cooperative-follow-up'];
/** No line gives a member's session timeout. This is the default. */
const SESSION_MS = 45_000;

/** The process kept running, since it logged that it had been dropped. */
const survived = ({ events }: LoggedDeparture): boolean => events.some(({ kind }) => kind === 'dropped');

/** librdkafka, and Java before Kafka 3.2, give the broker no reason for leaving. */
const leftWithoutReason = (departure: LoggedDeparture): boolean =>
  departure.cause === 'member-left' &&
  toldByBrokerAlone(departure) &&
  departure.events.every(({ detail }) => !detail?.includes('the consumer'));

function causeOf(departure: LoggedDeparture): DepartureCause | undefined {
  if (departure.late && (departure.cause !== 'poll-timeout' || toldByBrokerAlone(departure)))
    return 'rebalance-timeout';
  return CAUSES[departure.cause] ?? (survived(departure) ? 'removed' : undefined);
}

/** The line after which a removed member's log goes on without a join, or the broker's with an empty group. */
function lastLineOf(log: RuleInput): (departure: LoggedDeparture) => LogEvent | undefined {
  const cameBack = comebacks(log);
  // At some levels joins are not logged at all, and then silence proves nothing.
  const logsJoins = new Set(eventsOf(log, 'joined', 'joining').map(({ file }) => file));
  const stopped = new Set(eventsOf(log, 'fatal').map(({ file }) => file));
  const isEmpty = log.events.findLast(({ client }) => !client)?.detail === 'empty';
  return (departure) => {
    if (departure.cause === 'member-left' || departure.atMs === undefined) return undefined;
    const own = departure.events.find(({ client }) => client);
    if (own) return logsJoins.has(own.file) && !stopped.has(own.file) && !cameBack(own) ? own : undefined;
    return departure === log.departures.at(-1) && isEmpty ? causeEvent(departure) : undefined;
  };
}

function departuresIn(log: RuleInput): Map<LoggedDeparture, Departure> {
  const departures = new Map<LoggedDeparture, Departure>();
  const lastLine = lastLineOf(log);
  const hasJoins = eventsOf(log, 'joined', 'joining').length > 0;
  const joins = new Map<string | undefined, number>();
  const leaves = new Map<string, number>();
  for (const [order, rebalance] of log.rebalances.entries()) {
    if (rebalance.cause === 'member-joined')
      for (const key of [rebalance.member, undefined]) joins.set(key, rebalance.atMs ?? order);
    for (const logged of rebalance.departures) {
      const [cause, name, atMs, line] = [causeOf(logged), nameOf(logged), logged.atMs ?? order, lastLine(logged)];
      // A member that goes again has been back, unless both lines are from one moment.
      const leftMs = leaves.get(name) ?? Infinity;
      const isBack =
        (joins.get(undefined) ?? -Infinity) > leftMs || (survived(logged) && (hasJoins || atMs - leftMs > NEAR_MS));
      leaves.set(name, atMs);
      if (!cause || log.explained.has(logged)) continue;
      departures.set(logged, {
        member: { id: logged.member ?? name, clientId: name, host: '' },
        atMs,
        cause,
        orCause: leftWithoutReason(logged) ? 'slow-work' : undefined,
        joinedMs:
          (logged.member && joins.get(logged.member)) ||
          (isBack && cause !== 'member-left' && leftMs < Infinity ? leftMs : undefined),
        silentMs:
          cause === 'session-timeout' && logged.atMs !== undefined && !survived(logged) ? SESSION_MS : undefined,
        limit: cause === 'slow-work' ? { name: 'max.poll.interval.ms' } : undefined,
        hasSurvived: survived(logged) || Boolean(line?.client),
        awayMs: line && (log.ends.get(line.file) ?? atMs) - atMs,
      });
    }
  }
  return departures;
}

/** A commit that the coordinator refused shows a removal that no other line tells of. */
function removalByCommit(log: RuleInput): [LoggedDeparture, Departure] | undefined {
  const isAccountedFor = log.departures.some(({ cause, late }) => late || cause.endsWith('-timeout'));
  const failures = isAccountedFor || commitsByHand(log) ? [] : eventsOf(log, 'commit-failed');
  const blaming = failures.filter(({ cause }) => cause === 'poll-timeout');
  const [first] = blaming.length > 0 ? blaming : log.departures.some(survived) ? [] : failures;
  if (!first) return undefined;
  const logged = { ...first, late: false, events: failures };
  const member = { id: nameOf(first), clientId: nameOf(first), host: '' };
  // A session timeout gives the same exception.
  const why =
    blaming.length > 0
      ? ({ cause: 'slow-work', orCause: 'session-timeout' } as const)
      : ({ cause: 'removed' } as const);
  return [logged, { member, atMs: first.atMs ?? 0, ...why }];
}

export function memberResults(log: RuleInput): RuleResult[] {
  const departures = departuresIn(log);
  const byCommit = removalByCommit(log);
  if (byCommit) {
    for (const [logged, { cause }] of departures) if (cause === 'removed') departures.delete(logged);
    departures.set(...byCommit);
  }
  const loggedAs = new Map([...departures].map(([logged, departure]) => [departure, logged]));
  const rebalances = new Map(
    log.rebalances
      .filter((each) => !each.departures.some((departure) => log.explained.has(departure)))
      .map((each): [StormRebalance, LogEvent] => [
        {
          atMs: each.atMs ?? 0,
          cause: each.cause,
          member: each.member && nameOf(each),
          reason: statedReason(each),
          isOrdinary: ORDINARY.includes(each.cause),
          departures: each.departures.flatMap((departure) => departures.get(departure) ?? []),
        },
        causeEvent(each),
      ]),
  );
  const observations = judgeMembers({
    departures: [...departures.values()].sort((left, right) => left.atMs - right.atMs),
    joinsMs: log.rebalances.flatMap(({ cause, atMs }, order) =>
      cause === 'member-joined' && order > 0 ? (atMs ?? order) : [],
    ),
    rebalances: [...rebalances.keys()],
  });
  // Whether ordinary rebalances were harmless takes all the lines to say.
  return observations.flatMap((seen): RuleResult | [] => {
    if (seen.code === 'rebalancing') return [];
    const { message, ...problem } = problemOf(seen, { group: log.group ?? '' });
    const explains = worstFirst((seen.departures ?? []).flatMap((each) => loggedAs.get(each) ?? []));
    const lines =
      seen.code === 'rebalance-storm'
        ? commonestIn(seen)[1].flatMap((each) => rebalances.get(each) ?? [])
        : explains.map(causeEvent);
    const failures = seen.code.startsWith('slow-batch') ? eventsOf(log, 'commit-failed') : [];
    return {
      ...problem,
      message: `${log.where}, ${/^(The|A) /.test(message) ? lowerFirst(message) : message}${failures.length > 0 ? ' Commits failed, so records were handled twice.' : ''}`,
      shownBy: failures.length > 0 ? [...lines.slice(0, 3), ...failures] : lines,
      explains,
    };
  });
}

export const clockJump: LogRule = (log) => {
  const jumps = log.departures.filter(
    (each) => !log.explained.has(each) && each.events.some(({ trait }) => trait === 'clock-jump'),
  );
  return (
    jumps.length > 0 && {
      code: 'clock-jump',
      severity: 'warning',
      message: `${log.where}, ${namesIn(jumps)} left the group ${times(jumps)}, having exceeded max.poll.interval.ms by minutes or more. librdkafka checks that twice a second, so no slow handler explains it: the process or its machine was suspended, or the clock jumped.`,
      remedies: [
        act(
          'Look for a machine that slept, a frozen container or a debugger. On 32-bit Windows, upgrade librdkafka to 1.9.0 or newer, which fixes its clock. A longer interval does not help.',
        ),
      ],
      shownBy: jumps.map(causeEvent),
      explains: jumps,
    }
  );
};

/** Only a consumer that subscribes is ever "kicked out". */
export function commitsByHand(log: RuleInput): boolean {
  const files = new Set(eventsOf(log, 'assigned-by-hand').map(({ file }) => file));
  const failures = eventsOf(log, 'commit-failed');
  return (
    failures.length > 0 &&
    failures.every(({ file, detail }) => files.has(file) && detail === undefined) &&
    log.departures.every(({ cause }) => cause === 'member-left')
  );
}
