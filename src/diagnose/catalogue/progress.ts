import { balanceOr, curesFor, handlersFor, SPREAD_THE_KEYS } from '../../advice/cures.ts';
import { about } from '../../advice/finding.ts';
import { act, otherwise, type Remedy } from '../../advice/remedy.ts';
import { totalOf } from '../../group/traffic.ts';
import { formatDuration } from '../../text/duration.ts';
import { percent, perSecond, plural, recordsPerSecond, sentences } from '../../text/words.ts';
import { processOf } from '../members/departure.ts';
import type { MemberRates, Observation } from './observation.ts';
import { COMMIT_WITHIN_FETCH } from './stalls.ts';
import { aboutTopic, lengthOf, partitionsOf, type Wording, type Wordings, whereOf } from './wording.ts';

type BehindCode = 'falling-behind' | 'lag-on-one-member' | 'uneven-load' | 'hot-partition';

const nameOf = ({ member }: MemberRates): string => (member ? processOf(member) : 'The consumer');

/** What the four causes of growing lag have in common. */
const BEHIND: Pick<Wording<BehindCode>, 'status' | 'subject' | 'summary'> = {
  status: () => 'falling-behind',
  subject: ({ member }) => about('member', member?.id),
  summary: (seen) =>
    sentences(
      `${nameOf(seen)} receives ${recordsPerSecond(seen.inRate)} and handles ${perSecond(seen.outRate ?? 0)}.`,
      `Its consumer lag has grown for ${lengthOf(seen)}.`,
      seen.others > 0 && `The lag of ${plural(seen.others, 'other member')} grows too.`,
      seen.late?.severity !== 'error' && 'That can still be a burst, which the group would catch up on by itself.',
    ),
};

/** A member that is behind takes ever larger fetches, and a restart repeats all of the last one. */
const commitsOf = ({ commitsWholeFetches }: Observation<BehindCode>): Remedy[] =>
  commitsWholeFetches
    ? [act('Its client also commits only after a whole fetch, all of which a restart repeats.'), COMMIT_WITHIN_FETCH]
    : [];

const gainOf = (bestRate: number): string =>
  `Moving partitions would bring the busiest member down to ${recordsPerSecond(bestRate)}.`;

const ARE_HANDLERS_BUSY = act(
  "First check that statusOf(consumer).running reaches the concurrency, or give --processing and the code for doctor to check it. If handlers are idle, one key is too hot or the records have no key. Then what follows does not help, and only orderBy: 'none' does, where order does not matter.",
);

function curesOf({ load, isKeyBound }: Observation<BehindCode>): Remedy[] {
  const cures = load ? curesFor(load) : [];
  if (!isKeyBound) return isKeyBound === undefined && cures.length > 0 ? [ARE_HANDLERS_BUSY, ...cures] : cures;
  return [
    otherwise(
      'Its keys hold it back: one key is too hot, or the records have no key. So more handlers or members do not help. Speed up the handler, or have the producer spread the records over more keys.',
    ),
    { kind: 'handle-in-any-order', handlers: load ? handlersFor(load) : 1 },
  ];
}

/** Where a partition is to blame, and the members' speed is not known. */
const BY_KEY: Remedy[] = [{ kind: 'handle-by-key', needsKeyOrder: true }, SPREAD_THE_KEYS];

export const PROGRESS_WORDINGS: Wordings<BehindCode | 'steady-lag'> = {
  'steady-lag': {
    subject: aboutTopic,
    summary: (seen) =>
      seen.isLevel
        ? `The wait on ${partitionsOf(seen)} neither grows nor shrinks.`
        : `Records of ${partitionsOf(seen)} are late, and its commits are too rare to show whether the wait grows.`,
    meaning: ({ isRetryTopic, isLevel, inRate }) =>
      isRetryTopic
        ? 'By its name it is a retry topic, whose records wait until they are due.'
        : isLevel &&
          `Either the consumer delays its records or its commits on purpose, or it handles just the ${recordsPerSecond(inRate)} that arrive and has no room to catch up.`,
    remedies: ({ isRetryTopic }) => [
      !isRetryTopic &&
        act(
          'If the members are busy, add one until the lag is gone. If the wait is intended, give its limit with --max-lag.',
        ),
    ],
  },

  'falling-behind': {
    ...BEHIND,
    meaning: ({ rates, size, speed, recordMs }) =>
      speed !== undefined &&
      // The summary has the rates of a group's only member.
      (size === 1
        ? recordMs !== undefined && `Each record takes ${formatDuration(recordMs)}.`
        : `The group receives ${recordsPerSecond(totalOf(rates))}, and ${plural(size, 'member')} can handle ${perSecond(size * speed)} at best${recordMs ? `, at ${formatDuration(recordMs)} a record` : ''}.`),
    remedies: (seen) => [
      ...curesOf(seen),
      curesOf(seen).length === 0 &&
        act(
          `Run more consumers, or speed up the handler.${seen.rates.length > 0 ? ' With --processing, doctor gives the cheapest cure.' : ''}`,
        ),
      ...commitsOf(seen),
    ],
  },

  'lag-on-one-member': {
    ...BEHIND,
    meaning: ({ quicker }) =>
      `${nameOf(quicker)} keeps up with ${recordsPerSecond(quicker.inRate)}, so this member or its records are slower.`,
    remedies: (seen) => [
      act('Compare its host with the others, and look for costly records in its partitions.'),
      ...commitsOf(seen),
    ],
  },

  'uneven-load': {
    ...BEHIND,
    meaning: ({ bestRate }) => gainOf(bestRate),
    remedies: (seen) => [...balanceOr(seen.isSkewed ? 'work' : 'totals', curesOf(seen)), ...commitsOf(seen)],
  },

  'hot-partition': {
    ...BEHIND,
    subject: aboutTopic,
    meaning: (seen) =>
      `${whereOf(seen)} alone receives ${recordsPerSecond(seen.rate)}, which is ${percent(seen.share)} of the traffic. ${seen.bestRate === undefined ? 'No assignment can help.' : gainOf(seen.bestRate)}`,
    remedies: (seen) => [
      ...(seen.bestRate === undefined ? curesOf(seen) : balanceOr('work', curesOf(seen))),
      ...(seen.load ? [] : BY_KEY),
      ...commitsOf(seen),
    ],
  },
};
