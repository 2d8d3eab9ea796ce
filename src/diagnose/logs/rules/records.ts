// What a member's log says of single records and offsets.

import { act } from '../../../advice/remedy.ts';
import { formatDuration } from '../../../text/duration.ts';
import { plural, sentences } from '../../../text/words.ts';
import { largestFirst } from '../../catalogue/wording.ts';
import { nameOfPartition } from '../../timeline/events.ts';
import { authorOf, type LogEvent } from '../log-event.ts';
import { agreeing, eventsOf, type LogRule, namesIn, spanOf, times } from './rule.ts';

/** By default Spring tries a record ten times and KafkaJS six, before they skip it or restart. */
const ATTEMPTS = { spring: 10, kafkajs: 6, fewest: 2 };

export const recordIn = ({ place }: LogEvent): string | undefined =>
  place && `${nameOfPartition(place)}${place.offset === undefined ? '' : ` at offset ${place.offset}`}`;

export const failingRecord: LogRule = (log) => {
  const failures = eventsOf(log, 'record-failed');
  const named = failures.filter(({ place }) => place);
  const [[record, attempts] = [undefined, []]] = largestFirst(named.length > 0 ? named : failures, recordIn);
  const [first] = attempts;
  // Spring also seeks on the other partitions of a poll, and at a start.
  const isSeek = first?.trait === 'may-be-bystander';
  const isRetried = failures.some(({ trait }) => trait !== 'may-be-bystander');
  if (!first || (isSeek && attempts.length < (isRetried ? ATTEMPTS.fewest : ATTEMPTS.spring / 2))) return undefined;
  const wasSkipped = eventsOf(log, 'record-skipped').some((each) => recordIn(each) === record);
  if (wasSkipped) return undefined;
  const crashes = eventsOf(log, 'fatal').filter(({ file, line }) => file === first.file && line > first.line);
  const most = isSeek ? ATTEMPTS.spring : first.trait === 'blocks-partition' ? 1 : ATTEMPTS.kafkajs;
  const isStuck = record !== undefined && attempts.length > most;
  const spanMs = spanOf(attempts);
  return {
    code: 'stalled',
    severity: isStuck ? 'error' : 'warning',
    message: sentences(
      `${log.where}, ${record ? `the ${first.trait === 'first-of-batch' ? 'batch' : 'record'} of ${record}` : 'a record'} failed ${times(attempts)}${spanMs > 0 ? ` in ${formatDuration(spanMs)}` : ''}.`,
      crashes.length > 0 && `The consumer stopped on an error ${times(crashes)}.`,
      isStuck
        ? 'Nothing after it in that partition is read until it succeeds.'
        : 'If it keeps failing, nothing after it in its partition is read. These lines do not show whether a later attempt succeeded.',
    ),
    remedies: [
      act('Fix the error on that line, or set such records aside.'),
      { kind: 'dead-letter', topic: first.place?.topic },
    ],
    ...first.place,
    shownBy: attempts,
    accountsFor: isStuck ? crashes.filter(({ line }) => line < attempts[attempts.length - 1].line + 5) : [],
  };
};

export const skippedRecords: LogRule = (log) => {
  const skipped = eventsOf(log, 'record-skipped');
  return (
    skipped.length > 0 && {
      code: 'records-skipped',
      severity: 'warning',
      message: `${log.where}, the error handler gave up on ${plural(skipped.length, 'record')} and went on. The first is ${recordIn(skipped[0])}.`,
      remedies: [
        act('Fix the error on that line. Unless a dead-letter topic has the record, process it again by hand.'),
        { kind: 'dead-letter', topic: skipped[0].place?.topic },
      ],
      ...skipped[0].place,
      shownBy: skipped,
    }
  );
};

export const offsetReset: LogRule = (log) => {
  const resets = eventsOf(log, 'out-of-range', 'position-reset');
  const refused = resets.filter(({ kind }) => kind === 'out-of-range');
  const first = refused.find(({ place }) => place) ?? refused[0];
  if (!first) return undefined;
  const isSamePartition = ({ place }: LogEvent): boolean =>
    place?.topic === first.place?.topic && place?.partition === first.place?.partition;
  const landing = resets
    .slice(resets.indexOf(first))
    .find((each) => each.kind === 'position-reset' && isSamePartition(each));
  const [from, to] = [first.place?.offset, landing?.place?.offset];
  const skipped = from === undefined || to === undefined ? 0 : to - from;
  const asked = `${log.where}, a member asked for ${recordIn(first) ?? 'an offset'}, which the broker does not have${refused.length > 1 ? `. That happened ${times(refused)}` : ''}.`;
  const found = { ...first.place, shownBy: [first, ...(landing ? [landing] : []), ...refused] };
  if (!landing && refused.some(({ trait }) => trait === 'is-not-reset'))
    return {
      ...found,
      code: 'records-lost',
      severity: 'warning',
      message: `${asked} It has no reset policy, so it threw an exception and skipped nothing itself. Most likely retention deleted those records before they were read. A topic that was recreated gives the same line.`,
      remedies: [
        act(
          'Move the consumer, or its checkpoint, to an offset that exists. In Spark, failOnDataLoss=false does that.',
        ),
        act("Raise the topic's retention.ms or retention.bytes, and get the group to keep up."),
      ],
    };
  if (skipped < 0)
    return {
      ...found,
      code: 'offset-past-end',
      severity: 'warning',
      message: `${asked} It went back to offset ${landing?.place?.offset}, so its position was beyond the end of the partition.`,
      remedies: [act('Find out whether the topic was recreated or truncated, or the offset was committed by mistake.')],
    };
  return {
    ...found,
    code: 'records-lost',
    severity: skipped > 0 ? 'error' : 'warning',
    message:
      skipped > 0
        ? `${asked} It continued at offset ${landing?.place?.offset}, and so skipped ${plural(skipped, 'record')}.`
        : `${asked} Most likely retention deleted those records before the group had read them, and the offset reset skipped them. A topic that was recreated gives the same line.`,
    remedies: [
      act("Raise the topic's retention.ms or retention.bytes, and get the group to keep up."),
      { kind: 'start-from-earliest' },
    ],
  };
};

export const unacknowledged: LogRule = (log) => {
  const late = eventsOf(log, 'unacknowledged');
  return (
    late.length > 0 && {
      code: 'acknowledgement-timeout',
      severity: 'error',
      message: `${log.where}, the record of ${recordIn(late[0])} was not acknowledged within throttled.unprocessed-record-max-age.ms. Nothing after it is committed, and the channel fails its health check. The handler is slow, or does not acknowledge every message.`,
      remedies: [
        act(
          "Acknowledge every message, also on errors. If the handler needs that long, raise the channel's throttled.unprocessed-record-max-age.ms.",
        ),
      ],
      ...late[0].place,
      shownBy: late,
    }
  );
};

export const emptyAssignment: LogRule = (log) => {
  const assignments = log.events.filter(({ kind, trait }) => kind === 'assigned' || trait === 'new-id-is-a-join');
  // Under a cooperative strategy a newcomer gets its partitions only in a second rebalance.
  const isCooperative = log.events.some(({ kind, detail }) => kind === 'joined' && detail === 'cooperative-sticky');
  const idle = [...new Map(assignments.map((event) => [authorOf(event), event])).values()].filter(
    ({ detail, file, atMs = Infinity }) =>
      detail === '' && (!isCooperative || (log.ends.get(file) ?? 0) - atMs > 60_000),
  );
  return (
    idle.length > 0 && {
      code: 'idle-members',
      severity: 'warning',
      message: `${log.where}, ${namesIn(idle)} ${agreeing(idle, 'was assigned no partitions, so it reads', 'were assigned no partitions, so they read')} nothing. The group has more members than partitions, or the topic does not exist, or the leader subscribes to other topics.`,
      remedies: [
        act('Run inspect on the live group, which shows every member and its partitions. A spare member does no harm.'),
      ],
      shownBy: idle,
    }
  );
};
