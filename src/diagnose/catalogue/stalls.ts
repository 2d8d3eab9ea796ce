import { about } from '../../advice/finding.ts';
import { act, actBy, type Remedy } from '../../advice/remedy.ts';
import { formatDuration } from '../../text/duration.ts';
import { listSome, perSecond, plural, sentences } from '../../text/words.ts';
import { type Departure, isRemoval } from '../members/departure.ts';
import { THRESHOLDS } from '../thresholds.ts';
import type { Lateness, Observation, StallCause } from './observation.ts';
import {
  aboutTopic,
  agreeing,
  howOften,
  lengthOf,
  partitionsOf,
  resetCommand,
  type Wordings,
  whereOf,
  whoOf,
} from './wording.ts';

/** KafkaJS then commits within a fetch too. */
export const COMMIT_WITHIN_FETCH: Remedy = { kind: 'set', key: 'auto.commit.interval.ms', to: 5000 };

const DEAD_LETTER: Remedy = { kind: 'dead-letter', topic: undefined };

/** Each cause as the end of a sentence, with how to tell it from the others and to end it. */
const STALL_CAUSES: Record<StallCause, [clause: string, ...remedies: Remedy[]]> = {
  restarts: [
    'the handler fails on a record, which is read again after each restart',
    act("The member's log shows the error."),
    DEAD_LETTER,
  ],
  'first-batch': [
    'it has only just been assigned the partition, and has not finished its first records',
    act('Run this again in a minute, to see whether it commits.'),
  ],
  'off-by-one': [
    'it has finished that record, and commits its offset in place of the next one',
    act("If your code commits by hand, check that it commits the record's offset plus one."),
  ],
  'whole-fetch': ['it is working through one large fetch, and commits only after that', COMMIT_WITHIN_FETCH],
  batch: [
    'it is working through one long batch',
    act('If its log shows records being handled, wait for the batch to end.'),
  ],
  turn: [
    'it is working through its other partitions first',
    act('If the partition moves once the others have caught up, it was only waiting for its turn.'),
  ],
  hang: [
    'its handler hangs',
    act("If the member's log is quiet, find out what the handler is waiting for, and give that call a timeout."),
  ],
  retries: [
    'one record is tried again and again, as one that cannot be deserialized is',
    act("If the member's log repeats an error, fix that, or set the record aside as follows."),
    DEAD_LETTER,
  ],
  pause: ['the partition is paused', act('If the member is idle, look for a pause without its resume.')],
  'rare-commits': [
    'it commits only rarely',
    act('If it is meant to commit this rarely, give its limit with --max-lag.'),
  ],
  aborted: [
    'only aborted records are waiting',
    act('With the Read permission on the topic, doctor tells aborted records from others.'),
  ],
};

/** A process that fails on a record goes at once. */
const maySeemSlow = (departure: Departure): boolean =>
  isRemoval(departure) || (departure.silentMs ?? 0) > THRESHOLDS.slackMs;

const stillOf = ({ late, ...scope }: Observation): string =>
  late ? formatDuration(Math.round(late.stillMs)) : lengthOf(scope);

/** It has stood still for a whole deadline, and not only for a short watch. */
const isProven = (late: Lateness | undefined): boolean => !late || late.stillMs >= late.deadlineMs;

export const STALL_WORDINGS: Wordings<
  | 'stalled'
  | 'stuck-key'
  | 'open-transaction'
  | 'no-members'
  | 'unowned-partitions'
  | 'abandoned-group'
  | 'window-too-short'
> = {
  stalled: {
    severity: ({ isLoop, departures }) => (isLoop ? 'error' : departures ? 'warning' : 'info'),
    status: ({ late }) => (isProven(late) ? 'stalled' : 'unknown'),
    subject: ({ members: [member] }) => about(member ? 'member' : 'group', member?.id),
    summary: (seen) =>
      seen.departures
        ? `The committed offset of ${whereOf(seen)} has been stuck at ${seen.place?.offset} for ${stillOf(seen)}, while members left the group ${howOften(seen.departures.length)} and rejoined.`
        : `${whoOf(seen)} ${agreeing(seen, 'has', 'have')} committed nothing new on ${partitionsOf(seen)} for ${stillOf(seen)}, and ${agreeing(seen, 'is', 'are')} at offset ${seen.place?.offset} of ${whereOf(seen)}.`,
    meaning({ causes, departures }) {
      const clauses = causes.map((cause) => STALL_CAUSES[cause][0]);
      return departures
        ? departures.some(maySeemSlow)
          ? `Either ${clauses[0]}, or exceeds a timeout on it.`
          : `Most likely ${clauses[0]}.`
        : clauses.length > 1
          ? `The broker cannot tell why. Either ${clauses.join(', or ')}.`
          : `The log shows that ${clauses[0]}.`;
    },
    remedies: ({ causes, place, departures, isRecordCertain, late }, { group }) => [
      !isProven(late) && act('Watch the group with --sample 5m, to see whether it commits at all.'),
      ...causes.flatMap((cause) =>
        (STALL_CAUSES[cause].slice(1) as Remedy[]).map((each) =>
          each === DEAD_LETTER ? { ...each, topic: place?.topic } : each,
        ),
      ),
      place?.offset !== undefined && isRecordCertain
        ? actBy(
            `To skip the record at offset ${place.offset}, stop every member and run the command below. That record is then lost to the group, so save it first.`,
            resetCommand(group, place, `--to-offset ${place.offset + 1}`),
          )
        : departures &&
          act(
            'The failing record can be a later one, or be in another partition of that member. If the log names it, give doctor that log to get the command that skips it.',
          ),
    ],
  },

  'stuck-key': {
    status: ({ late, offsets }) => (late?.severity === 'error' ? 'stalled' : offsets ? 'ok' : 'unknown'),
    subject: aboutTopic,
    summary: (seen) =>
      seen.offsets
        ? `${whoOf(seen)} ${agreeing(seen, 'handles', 'handle')} later records, but ${agreeing(seen, 'has', 'have')} not finished ${seen.offsets.length > 1 ? 'offsets' : 'offset'} ${listSome(seen.offsets.map(String), 10)} of ${whereOf(seen)}.`
        : `${whoOf(seen)} ${agreeing(seen, 'keeps', 'keep')} committing new metadata, but ${agreeing(seen, 'has', 'have')} not got past offset ${seen.place?.offset} of ${whereOf(seen)}.`,
    meaning: (seen) =>
      sentences(
        seen.offsets
          ? 'The handler keeps failing on the first of them or does not end, and the later records of that key wait for it.'
          : 'A client that handles records side by side does that while one record keeps failing. The lag then counts records that are finished.',
        (seen.partitions?.length ?? 0) > 1 && `Records are stuck on ${partitionsOf(seen)}.`,
      ),
    remedies: ({ offsets, place }) =>
      offsets
        ? [
            act("The member's log has the error. Fix its cause, or set such records aside."),
            { kind: 'dead-letter', topic: place?.topic },
            act('If the handler does not end, set timeoutMs.'),
          ]
        : [act("The member's log has the error. Fix its cause, or send that record to a dead-letter topic.")],
  },

  'open-transaction': {
    status: () => 'stalled',
    subject: aboutTopic,
    summary: (seen) => {
      const { transactionalId, producerId } = seen.transaction ?? {};
      const whose = transactionalId
        ? `The producer with transactional.id ${transactionalId}`
        : producerId
          ? `The producer with id ${producerId}`
          : 'A producer';
      return `${whose} has had a transaction open on ${whereOf(seen)} for ${lengthOf(seen)}, from offset ${seen.place?.offset}.`;
    },
    meaning: () => 'Consumers with isolation.level read_committed cannot read past it. The consumers are not at fault.',
    remedies: ({ place, transaction }) => [
      act(
        `Have that producer commit or abort, or restart it. The broker aborts the transaction after the producer's transaction.timeout.ms${transaction?.timeoutMs ? ` (${formatDuration(transaction.timeoutMs)})` : ''}.`,
      ),
      !transaction?.transactionalId &&
        actBy(
          'This command finds the producer:',
          `kafka-transactions.sh --bootstrap-server HOST:PORT describe-producers --topic ${place?.topic} --partition ${place?.partition}`,
        ),
    ],
  },

  'no-members': {
    status: () => 'empty',
    summary: (seen) =>
      sentences(
        seen.consumers === 'left' && `The group's last member left ${lengthOf(seen)} ago.`,
        seen.consumers === 'never-join' &&
          `The group's consumers commit without joining it, as Flink's do, and have committed nothing new for ${lengthOf(seen)}.`,
        !seen.consumers && 'The group has no members.',
        seen.lag === undefined && 'It has no committed offsets that this login can see.',
        !seen.late && Boolean(seen.lag) && `Its consumer lag is ${plural(seen.lag ?? 0, 'record')}.`,
        seen.inRate > 0 && `Records arrive at ${perSecond(seen.inRate)} a second.`,
      ),
    meaning: ({ late, lag }) =>
      late?.severity !== 'error' &&
      Boolean(lag) &&
      'A job between two runs, or a consumer that uses assign() and commits rarely, would look the same.',
    remedies: ({ consumers }, { restartAdvice }) => [
      act(
        restartAdvice ??
          (consumers === 'never-join'
            ? 'Check that the application is running. Flink commits only when a checkpoint completes, so check its checkpoints too.'
            : 'If a consumer should be running, start it. If it is running, check its log: its consumer has ended, or does not commit.'),
      ),
    ],
  },

  'unowned-partitions': {
    status: () => 'stalled',
    summary: (seen) => `No member is assigned ${partitionsOf(seen)}.`,
    remedies: () => [REASSIGN],
  },

  'abandoned-group': {
    status: () => 'empty',
    summary: (seen) =>
      seen.isConsole
        ? 'The group was made by a run of the console consumer that has ended.'
        : `The group has had no member and no commit for at least ${lengthOf(seen)}, and no record waits for it.`,
    remedies: () => [
      act(
        'The broker deletes it after offsets.retention.minutes. If nothing uses it, kafka-consumer-groups.sh --delete does so now.',
      ),
    ],
  },

  'window-too-short': {
    status: () => 'unknown',
    summary: (seen) =>
      ({
        rebalancing: `The group has been rebalancing for ${lengthOf(seen)}, which is too short to tell whether it is held up.`,
        'no-commit': `${whoOf(seen)} has records waiting, and has not committed them for ${lengthOf(seen)}. That is too short to tell a member that is stuck from one that commits rarely or takes long batches.`,
        'no-trend': `${whoOf(seen)} is behind, and its commits do not yet show whether it is catching up.`,
      })[seen.why],
    remedies: ({ waitMs }) => [
      act(
        `Run this again later, or watch the group with --sample ${Math.min(60, Math.max(2, Math.ceil(waitMs / 60_000)))}m.`,
      ),
    ],
  },
};

export const REASSIGN = act(
  "If no rebalance is under way, the leader has not seen them yet, or its assignor ignores subscriptions, as KafkaJS's own does. Restarting a member forces a new assignment.",
);
