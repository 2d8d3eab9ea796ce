import { act, actBy } from '../../advice/remedy.ts';
import { formatDuration } from '../../text/duration.ts';
import { count, listSome, plural, sentences } from '../../text/words.ts';
import type { Place } from '../members/departure.ts';
import { aboutTopic, andOthers, lengthOf, partitionsOf, resetCommand, type Wordings, whereOf } from './wording.ts';

export const OFFSET_WORDINGS: Wordings<
  'records-lost' | 'retention-risk' | 'offset-past-end' | 'offset-rewound' | 'lag-too-old' | 'lag-unknown' | 'not-seen'
> = {
  'records-lost': {
    severity: ({ by, isPast }) => (by === 'deletion' && !isPast ? 'error' : 'warning'),
    status: ({ by, isPast }) => (by === 'deletion' && !isPast ? 'falling-behind' : 'ok'),
    subject: aboutTopic,
    summary: (seen) => {
      const records = `${seen.isEstimate ? 'About ' : ''}${plural(seen.records, 'record')} of ${whereOf(seen)}${andOthers(seen)}`;
      return seen.by === 'deletion'
        ? `${records} were deleted${seen.isEstimate ? ', or skipped after a deletion,' : ''} before the group had committed them.`
        : `${records} were skipped by a commit that was made while the group had no members, as an offset reset does.`;
    },
    meaning: (seen) =>
      `On ${whereOf(seen)} the gap starts at offset ${seen.place?.offset}.${seen.by === 'deletion' ? ' The group can no longer read them, except for any that a running member had already fetched.' : ''}`,
    remedies: ({ by, place }, { group }) => [
      by === 'deletion'
        ? act(
            "Kafka cannot bring them back: produce them again from their source if you need them. To prevent more loss, raise the topic's retention.ms or retention.bytes, and get the group to keep up.",
          )
        : actBy(
            'If that was not intended, stop the members and reset the offset while the records still exist:',
            resetCommand(group, place as Place, `--to-offset ${place?.offset}`),
          ),
    ],
  },

  'retention-risk': {
    severity: () => 'warning',
    subject: aboutTopic,
    summary: (seen) =>
      `The oldest waiting record of ${whereOf(seen)} is ${formatDuration(seen.ageMs)} old, and ${seen.isSetting ? "the topic's retention.ms is" : 'the oldest record that the partition still has is'} ${formatDuration(seen.retentionMs)}${seen.isSetting ? '' : ' old'}.`,
    meaning: ({ inMs }) =>
      `At the current rates, the broker can delete records that the group has not read ${inMs ? `in about ${formatDuration(inMs)}` : 'at any moment'}.`,
    remedies: ({ place }) => [
      act(
        `Raise retention.ms and retention.bytes of ${place?.topic} until the group has caught up, and add consumers or speed up the handler.`,
      ),
    ],
  },

  'offset-past-end': {
    severity: () => 'error',
    status: () => 'unknown',
    subject: aboutTopic,
    summary: (seen) =>
      `The committed offset is beyond the end of ${whereOf(seen)}${andOthers(seen)}. There it is ${seen.place?.offset}, and the partition ends at ${seen.end}.`,
    meaning: () =>
      'The topic was recreated or truncated, or a wrong offset was committed. A member that starts there falls back on auto.offset.reset, and skips or repeats records.',
    remedies: ({ place }, { group }) => [
      actBy(
        'Stop the members and set the offset, with --to-offset if you know the right one:',
        resetCommand(group, place as Place, '--to-earliest'),
      ),
    ],
  },

  'offset-rewound': {
    severity: ({ isPast }) => (isPast ? 'info' : 'warning'),
    subject: aboutTopic,
    summary: (seen) =>
      `The committed offset of ${whereOf(seen)}${andOthers(seen)} went back ${lengthOf(seen)} ago, so ${plural(seen.records, 'record')} ${seen.isPast ? 'were' : 'are'} read again.`,
    meaning: (seen) =>
      `On ${whereOf(seen)} it had been ${seen.place?.offset}. An offset reset or a seek does that, and so does a late commit of an earlier owner. If the topic was recreated, nothing is read again.`,
    remedies: () => [
      act(
        'If nobody meant to read them again, look for a commit that is not awaited, and for a second application that uses this group id.',
      ),
    ],
  },

  'lag-too-old': {
    severity: () => 'error',
    subject: aboutTopic,
    summary: (seen) =>
      `Records of ${whereOf(seen)}${andOthers(seen)} have waited up to ${formatDuration(seen.ageMs)}, which is more than the limit of ${formatDuration(seen.limitMs)}.`,
    remedies: () => [
      act("The group's other findings say why. If it is catching up, more members would speed that up."),
    ],
  },

  'lag-unknown': {
    severity: ({ unreadMs }) => (unreadMs === undefined ? 'info' : 'warning'),
    status: () => 'unknown',
    summary: ({ partitions = [], isEvery, unreadMs, ...scope }) =>
      sentences(
        partitions.length === 0
          ? 'None of the topics that the members subscribe to exists.'
          : isEvery
            ? `The group has no committed offset on any of its ${plural(partitions.length, 'partition')} with records, so its lag is not known.`
            : `The group has no committed offset on ${partitionsOf({ ...scope, partitions })}, so the lag there is not known.`,
        unreadMs !== undefined &&
          `Records have been arriving for its members for ${formatDuration(Math.round(unreadMs))}.`,
      ),
    meaning: ({ partitions = [], unreadMs }) =>
      partitions.length > 0 &&
      `The members ${unreadMs === undefined ? 'may have started at the end and had nothing to read, ' : ''}may keep their offsets elsewhere, or may never have finished a record. Without a commit, a restart goes by auto.offset.reset, and skips or repeats records.`,
    remedies: ({ partitions = [] }) => [
      act(
        partitions.length > 0
          ? "If they should have committed by now, look at the members' logs, and check that they commit at all."
          : 'Check how the members name their topics.',
      ),
    ],
  },

  'not-seen': {
    severity: () => 'warning',
    status: () => 'unknown',
    summary: (seen) =>
      'failure' in seen
        ? `The group could not be read: ${seen.failure}`
        : `This login may not describe ${seen.deniedTopics.length > 1 ? `${count(seen.deniedTopics.length)} topics of the group's:` : "the group's topic"} ${listSome(seen.deniedTopics, 3)}. The offsets and the lag there are not known.`,
    remedies: (seen) => [
      act(
        'failure' in seen
          ? 'Fix that, and run this again.'
          : 'Give this login the Describe permission on those topics.',
      ),
    ],
  },
};
