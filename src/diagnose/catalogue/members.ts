import { about, type Severity } from '../../advice/finding.ts';
import { act, type Remedy, slowWorkRemedies } from '../../advice/remedy.ts';
import { leastOf, mostOf } from '../../algorithms/aggregates.ts';
import { type Cause, describeCause } from '../../group/rebalance.ts';
import { formatDuration, roundUp } from '../../text/duration.ts';
import { count, listSome, plural, sentences } from '../../text/words.ts';
import { type Departure, type DepartureCause, type Limit, processOf } from '../members/departure.ts';
import type { Observation, SeriesCode, StormRebalance } from './observation.ts';
import {
  type Audience,
  agreeing,
  howOften,
  largestFirst,
  lengthOf,
  type Wording,
  type Wordings,
  whereOf,
  whoOf,
  within,
} from './wording.ts';

type WithDepartures = Pick<Observation, 'departures'>;

const timesOf = ({ departures = [] }: WithDepartures): string => howOften(departures.length);
const lastOf = ({ departures = [] }: WithDepartures): Partial<Departure> => departures.at(-1) ?? {};
const mayBe = ({ departures = [] }: WithDepartures, cause: DepartureCause): boolean =>
  departures.some(({ orCause }) => orCause === cause);
const limitOf = ({ name, ms }: Limit): string => (ms === undefined ? name : `${name} (${formatDuration(ms)})`);
const sessionOf = (seen: WithDepartures): string => limitOf(lastOf(seen).limit ?? { name: 'session.timeout.ms' });
const joinsAndLeavesOf = (seen: Observation<'rebalancing' | 'rolling-deploy' | 'scaling-churn'>): string =>
  `${plural(seen.departures?.length ?? 0, 'member')} left the group and ${count(seen.joined)} joined${within(seen)}`;

/** The shortest, since a member that takes longer to rejoin may have been stopped meanwhile. */
export const workMsOf = ({ departures = [] }: WithDepartures): number | undefined =>
  leastOf(departures, ({ workMs }) => workMs);

/** A removal makes the next owner handle records again. */
const SERIES: Pick<Wording<SeriesCode>, 'severity' | 'status'> = {
  severity: ({ isLoop, isOver }): Severity => (isOver ? 'info' : isLoop ? 'error' : 'warning'),
  status(seen) {
    if (seen.isOver) return 'ok';
    if (seen.isLoop) return 'rebalancing';
    if (seen.late) return 'stalled';
    return lastOf(seen).isRecovered ? 'ok' : 'unknown';
  },
};

const SLOW_WORK: Wording<'slow-batch' | 'slow-batch-loop'> = {
  ...SERIES,
  summary: (seen) =>
    sentences(
      `${whoOf(seen)} exceeded ${limitOf(lastOf(seen).limit ?? { name: 'max.poll.interval.ms' })} ${timesOf(seen)} while processing records, and had to leave the group.`,
      seen.place?.offset === undefined
        ? seen.isLoop && 'Records that were not committed are then handled again.'
        : `Each member that is then assigned ${whereOf(seen)} starts again at offset ${seen.place.offset}.`,
    ),
  meaning(seen) {
    const workMs = workMsOf(seen);
    return sentences(
      workMs !== undefined && `The records of one poll or fetch take at least ${formatDuration(workMs)} to process.`,
      mayBe(seen, 'session-timeout') &&
        'To the broker, a process that dies or freezes, and so loses its session, looks the same.',
    );
  },
  remedies(seen) {
    const workMs = workMsOf(seen) ?? lastOf(seen).limit?.ms;
    if (lastOf(seen).isCured)
      return [act('The group now has another client or strategy. Change nothing more, unless it happens again.')];
    // Until a member is back, nothing shows that the handler ends at all.
    const mayHang = !seen.isLoop && seen.late && workMsOf(seen) === undefined;
    return workMs !== undefined
      ? [
          mayHang &&
            act(
              'If the handler hangs, find out what it is waiting for, and give that call a timeout. Otherwise it is only slow.',
            ),
          ...slowWorkRemedies(undefined, workMs),
        ]
      : [
          { kind: 'shorten-batch' },
          { kind: 'lengthen-work-limit' },
          act(
            "Raising session.timeout.ms does not help. With the consumer's settings as well, doctor works out the values.",
          ),
        ];
  },
};

const CANNOT_TELL_SESSIONS =
  'To the broker a crash looks like a long pause, a lost network, or a handler that keeps its client from sending heartbeats.';
const POLL_TIMEOUT_LOOKS_ALIKE =
  "In a broker's log, a poll timeout of librdkafka or of an older Java client looks like any other leave.";
const TELL_SESSIONS_APART = act(
  "Check the process's restart count. If it rose, the end of its previous log shows why it stopped. If not, its log shows the pause.",
);

function sessionRemedies(seen: WithDepartures, { profile }: Audience): Remedy[] {
  const { departures = [] } = seen;
  if (departures.some(({ hasSurvived }) => hasSurvived))
    return [
      { kind: 'heartbeat-in-background' },
      { kind: 'lengthen-session' },
      { kind: 'heartbeat-in-handler' },
      act('Look for long pauses or network loss.'),
    ];
  if (!profile?.sharesThreadWithHandler) return [TELL_SESSIONS_APART];
  const pauseMs = workMsOf(seen);
  return [
    TELL_SESSIONS_APART,
    act(`${profile.title} sends no heartbeat while a handler blocks its event loop, so move such work to a thread.`),
    { kind: 'lengthen-session', ...(pauseMs !== undefined && { toMs: roundUp(2 * pauseMs) }) },
  ];
}

const LOST_SESSION: Wording<'missed-heartbeats' | 'missed-heartbeats-loop'> = {
  ...SERIES,
  summary: (seen) =>
    `${whoOf(seen)} ${agreeing(seen, 'was', 'were')} removed from the group ${timesOf(seen)} because no heartbeat arrived within ${sessionOf(seen)}.`,
  meaning: ({ departures = [] }) =>
    departures.some(({ hasSurvived }) => hasSurvived) ? 'The process kept running.' : CANNOT_TELL_SESSIONS,
  remedies: sessionRemedies,
};

const STORM_REMEDIES: Partial<Record<Cause, string>> = {
  'partitions-changed':
    'Look for topics that are created and deleted under a pattern subscription, or brokers that disagree about partitions.',
  'subscription-changed': 'Subscribe once, and not in every iteration of the poll loop.',
  'member-joined':
    'Look for code that makes a new consumer for each task, or a join that times out and is tried again.',
  'member-left': 'Look for code that closes or unsubscribes its consumer after each task.',
};

export const stormRemedyFor = ({ cause, member }: Pick<StormRebalance, 'cause' | 'member'>): Remedy =>
  act(
    STORM_REMEDIES[cause] ??
      (member
        ? `Read the log of ${member}: it asks to rejoin, as after a new subscription, enforceRebalance, or a failed join.`
        : "The log of the group's coordinator names the member that caused each rebalance, and often gives the reason."),
  );

/** The rebalances of a storm that have its commonest cause, and those of them that one member caused most often. */
export function commonestIn({ rebalances }: Observation<'rebalance-storm'>): [StormRebalance[], StormRebalance[]] {
  const [[, byCause]] = largestFirst(rebalances, ({ cause, reason }) => `${cause} ${reason}`);
  return [byCause, largestFirst(byCause, ({ member }) => member)[0][1]];
}

export const MEMBER_WORDINGS: Wordings<
  | SeriesCode
  | 'never-rejoined'
  | 'scaling-churn'
  | 'rebalance-storm'
  | 'rolling-deploy'
  | 'rebalancing'
  | 'shared-group-id'
> = {
  'slow-batch': SLOW_WORK,
  'slow-batch-loop': SLOW_WORK,
  'missed-heartbeats': LOST_SESSION,
  'missed-heartbeats-loop': LOST_SESSION,

  'thrown-out': {
    ...SERIES,
    summary: (seen) =>
      `${whoOf(seen)} ${mayBe(seen, 'member-left') ? 'fell silent and left' : `${agreeing(seen, 'was', 'were')} removed from`} the group ${timesOf(seen)}, so records that were not committed are handled again.`,
    meaning: (seen) =>
      sentences(
        'Either heartbeats stopped for session.timeout.ms, as after a crash, or slow processing delayed a poll or a rejoin for too long.',
        mayBe(seen, 'member-left') && 'A member that was stopped while it hung would look the same.',
      ),
    remedies: () => [
      act(
        `The broker's log tells which: "has failed" means a session timeout, and a leave or "haven't joined" means slow processing.`,
      ),
    ],
  },

  'crash-loop': {
    ...SERIES,
    summary: (seen) =>
      `${whoOf(seen)} ${lastOf(seen).cause === 'session-timeout' ? `${agreeing(seen, 'was', 'were')} removed from the group` : 'left the group'} ${timesOf(seen)}${within(seen)}, and rejoined in between. Each leave and each join rebalances the group.`,
    meaning: (seen) =>
      sentences(
        !seen.isLoop && 'Restarts by hand, deploys and a periodic job look the same.',
        lastOf(seen).cause === 'session-timeout'
          ? `Either it crashes${mayBe(seen, 'slow-work') ? ' or exceeds a timeout in its handler' : ''}, or something keeps its heartbeats from arriving within ${sessionOf(seen)}, such as a long pause, a lost network or a blocked thread.`
          : mayBe(seen, 'slow-work') && POLL_TIMEOUT_LOOKS_ALIKE,
      ),
    remedies: (seen, audience) =>
      lastOf(seen).cause === 'session-timeout'
        ? sessionRemedies(seen, audience)
        : [act("The member's log shows why it closes its consumer, just before each leave.")],
  },

  'held-up-rebalance': {
    // The others have waited for a whole rebalance timeout by the time that a member is removed.
    severity: ({ departures, isOver }) => (isOver ? 'info' : departures ? 'error' : 'warning'),
    status: ({ isOver }) => (isOver ? 'ok' : 'rebalancing'),
    summary: (seen) =>
      seen.departures
        ? `The broker removed ${whoOf(seen)} ${timesOf(seen)} for not rejoining within the rebalance timeout. The others waited until then.`
        : `A rebalance has waited ${lengthOf(seen)} for a member that is busy with its records, or that has died and whose session has not timed out yet.`,
    remedies: ({ departures }) => [
      !departures &&
        act("The member that rejoins last, or that the broker removes, holds it up. The broker's log names it."),
      act('A member rejoins only between two batches, so find out what its handler is waiting for.'),
      departures && { kind: 'shorten-batch' },
      departures && { kind: 'lengthen-rebalance-timeout' },
    ],
  },

  'never-rejoined': {
    severity: (seen) => (lastOf(seen).hasSurvived ? 'error' : 'warning'),
    status: ({ late }) => (late ? 'empty' : 'ok'),
    subject: ({ members: [member] }) => about('member', member.id),
    summary: (seen) => {
      const { limit, wasRestarted } = lastOf(seen);
      const away = formatDuration(Math.round(mostOf(seen.departures ?? [], (each) => each.awayMs) ?? 0));
      return `${whoOf(seen)} ${limit ? `exceeded ${limitOf(limit)}` : agreeing(seen, 'was removed', 'were removed')}, and ${wasRestarted ? `stayed out until it was restarted ${away} later` : `the group has been smaller for the ${away} since`}.`;
    },
    meaning: (seen) =>
      lastOf(seen).hasSurvived || lastOf(seen).cause === 'slow-work'
        ? 'A member rejoins only when it next asks for records, so its handler hangs or its poll loop has ended.'
        : 'A consumer that was killed on purpose looks the same as one that crashed or hangs.',
    remedies: (_, { restartAdvice }) => [
      act(
        restartAdvice ??
          'If that process should be running, check its log and restart it. Give the calls in its handler a timeout, and make it exit when its consumer ends.',
      ),
    ],
  },

  'scaling-churn': {
    severity: ({ isOver }) => (isOver ? 'info' : 'warning'),
    status: ({ isOver }) => (isOver ? 'ok' : 'rebalancing'),
    summary: (seen) => `${joinsAndLeavesOf(seen)}, while others stayed. Each leave and each join rebalances the group.`,
    meaning: () => 'An autoscaler that flaps does this, and so does code that makes a new consumer for each task.',
    remedies: () => [
      act("Lengthen the autoscaler's stabilization window, since each rebalance adds the lag that it scales on."),
      { kind: 'rebalance-incrementally' },
    ],
  },

  'rebalance-storm': {
    // In a live group the records show what harm it does. Lines that name no cause and no member can be from a deploy.
    severity: (seen) => {
      const [, [{ cause, member }]] = commonestIn(seen);
      return seen.isLive || (cause === 'unknown' && !member) ? 'warning' : 'error';
    },
    status: () => 'rebalancing',
    summary: (seen) =>
      `The group rebalanced ${howOften(seen.rebalances.length)}${within(seen)}${seen.isLive ? ', with no member joining or leaving' : ''}.`,
    meaning(seen) {
      const [{ length }, byMember] = commonestIn(seen);
      const [{ cause, member, reason }] = byMember;
      return sentences(
        `For ${count(length)}${reason ? ` the broker's reason is "${reason}"` : `, ${describeCause(cause, null)}`}.`,
        member && `${member} caused ${count(byMember.length)} of those.`,
        !seen.isLive && cause === 'unknown' && !member && 'A deploy looks the same in these lines.',
      );
    },
    remedies: (seen) => [stormRemedyFor(commonestIn(seen)[1][0])],
  },

  'rolling-deploy': {
    summary: (seen) =>
      `${joinsAndLeavesOf(seen)}, as in a rolling deploy. Each leave and each join rebalances the group.`,
    meaning: (seen) => mayBe(seen, 'slow-work') && POLL_TIMEOUT_LOOKS_ALIKE,
    remedies: () => [{ kind: 'use-static-membership' }, { kind: 'rebalance-incrementally' }],
  },

  rebalancing: {
    summary: (seen) => `${joinsAndLeavesOf(seen)}.`,
    remedies: ({ departures = [], joined }, { restartAdvice }) => [
      departures.length > joined &&
        act(
          restartAdvice ??
            `If the group was not meant to shrink, check the log of ${processOf(departures[departures.length - 1].member)}.`,
        ),
    ],
  },

  'shared-group-id': {
    severity: ({ harm }) => (harm ? 'warning' : 'info'),
    summary: ({ members, topics }) =>
      `${processOf(members[0])} reads ${listSome(topics[0], 3)}, and ${processOf(members[1])} reads ${listSome(topics[1], 3)}. Either two applications share the group id, or a deploy is changing what one reads.`,
    meaning: ({ harm }) =>
      harm === 'foreign-partitions'
        ? "The leader's assignor has given members partitions of topics that they do not read, so nobody reads those."
        : `Each join or leave of one ${harm ? 'rebalances' : 'can rebalance'} the other too.`,
    remedies: () => [OWN_GROUP_ID],
  },
};

export const OWN_GROUP_ID = act(
  'If there are two, give one a group id of its own. A new id has no offsets, so set them first with kafka-consumer-groups.sh --reset-offsets.',
);
