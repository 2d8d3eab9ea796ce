// A process that stands still as a whole loses its session and exceeds its poll interval, and no setting is to blame.

import { act } from '../../../advice/remedy.ts';
import { groupBy } from '../../../algorithms/group-by.ts';
import { sentences } from '../../../text/words.ts';
import { splitAtGaps } from '../../members/departure.ts';
import { type LogEvent, since } from '../log-event.ts';
import { NEAR_MS } from '../logged-rebalance.ts';
import { type ClusterRule, whereIn } from './cluster.ts';
import { timesIn } from './rule.ts';

const AT_ONCE_MS = 2000;

const isTimeout = ({ cause, kind }: LogEvent): boolean =>
  cause.endsWith('-timeout') || kind === 'dropped' || kind === 'coordinator-unreachable';

/** Of the lines that one process wrote at one moment. */
const SIGNS: { fits(moment: LogEvent[]): boolean; says: string }[] = [
  {
    fits: (moment) => moment.some(({ trait }) => trait === 'clock-jump'),
    says: 'librdkafka checks max.poll.interval.ms twice a second, and noticed it minutes late or more, so no slow handler explains that.',
  },
  {
    // The heartbeat thread watches both, and runs beside any handler.
    fits: ([first, ...rest]) =>
      first.trait === 'own-timer' &&
      rest.some((each) => each.kind === 'caused' && each.cause === 'poll-timeout' && since(first, each) < AT_ONCE_MS),
    says: 'The session and the poll interval ran out together, so the heartbeat thread had not run either.',
  },
  {
    fits: (moment) => moment.some(({ kind }) => kind === 'paused') && moment.some(isTimeout),
    says: 'Its connection pool noticed a leap of the clock at the same moment.',
  },
];

export const pausedProcess: ClusterRule = (all) => {
  const lines = all.flatMap(({ events }) =>
    events.filter((each) => !each.isOfBroker && (isTimeout(each) || each.kind === 'paused')),
  );
  const moments = [...groupBy(lines, ({ process }) => process).values()].flatMap((own) =>
    own[0].atMs === undefined
      ? own.map((each) => [each])
      : splitAtGaps(
          own.sort((a, b) => since(b, a)),
          NEAR_MS,
        ),
  );
  const pauses = moments.filter((moment) => SIGNS.some(({ fits }) => fits(moment)));
  if (pauses.length === 0) return undefined;
  const during = new Set(pauses.flat().filter(isTimeout));
  const groupLogs = all.filter(({ events }) => events.some((each) => during.has(each)));
  const explains = groupLogs.flatMap(({ departures }) =>
    departures.filter(({ events }) => events.some((each) => during.has(each))),
  );
  const firsts = pauses.map(([first]) => first).sort((left, right) => since(right, left));
  const signs = SIGNS.filter(({ fits }) => pauses.some(fits));
  return {
    code: 'clock-jump',
    severity: 'warning',
    message: sentences(
      `${whereIn(groupLogs)}, a member's whole process stood still, or its clock jumped, ${timesIn(firsts)}.`,
      ...signs.map(({ says }) => says),
      explains.length > 0 ? 'It dropped out of the group.' : 'No rejoin shows that it was removed from the group.',
    ),
    remedies: [
      act(
        `Look for a machine that was suspended, a frozen container, a debugger or a very long garbage collection. Longer timeouts do not help.${signs[0] === SIGNS[0] ? ' On 32-bit Windows, upgrade librdkafka to 1.9.0 or newer, which fixes its clock.' : ''}`,
      ),
    ],
    shownBy: firsts,
    explains,
    accountsFor: [...during],
    groupLogs,
  };
};
