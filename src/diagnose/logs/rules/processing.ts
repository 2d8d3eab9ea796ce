// What the `processing` option logs of single records.

import { act } from '../../../advice/remedy.ts';
import { mostOf, topOf } from '../../../algorithms/aggregates.ts';
import { groupBy } from '../../../algorithms/group-by.ts';
import { PROCESSING_KINDS, type ProcessingEventKind } from '../../../profiles/logs/pattern.ts';
import { formatDuration } from '../../../text/duration.ts';
import { listSome, plural, sentences } from '../../../text/words.ts';
import { THRESHOLDS } from '../../thresholds.ts';
import type { LogEvent } from '../log-event.ts';
import { recordIn } from './records.ts';
import { eventsOf, type LogRule, spanOf } from './rule.ts';

/** With the default backoff, the attempts after this one come more than a minute after the first. Some loggers write no dates. */
const PASSING_ATTEMPTS = 6;

const attemptsIn = (lines: LogEvent[]): number => mostOf(lines, ({ detail }) => Number(detail ?? 0)) ?? 0;

type Unfinished = Exclude<ProcessingEventKind, 'dead-lettered'>;

const FIND_THE_WAIT =
  'Find out what the handler waits for. Set timeoutMs in the processing option, and pass signal to that call, since nothing else can end a handler.';

/** By a record's last line: what befell it, and the cure. */
const LAST_NEWS: Record<Unfinished, (attempt: string | undefined) => [news: string, cure: string]> = {
  retried: (attempt) => [
    `failed in attempt ${attempt}`,
    'Fix the cause on that line. In the processing option, deadLetterTopic sets aside a record that keeps failing.',
  ],
  'spared-dead-letter': (attempt) => [
    `failed in attempt ${attempt}, after too many dead letters in a row to become one`,
    'Fix the cause on that line, which looks like an outage. If the records themselves are bad, restart the member to allow more dead letters.',
  ],
  'handler-late': () => ['was still in its handler, which takes up its share of concurrency', FIND_THE_WAIT],
  'handler-given-up': () => [
    'was still in its handler when the member gave up the partition, so the next owner handles it again',
    FIND_THE_WAIT,
  ],
  'dead-letter-refused': () => [
    'could not be sent to its dead-letter topic',
    'Fix the error on that line. The topic must exist, the client must be allowed to write to it, and its max.message.bytes must fit the record.',
  ],
};

const isLasting = (lines: LogEvent[]): boolean =>
  spanOf(lines) > THRESHOLDS.graceMs ||
  attemptsIn(lines) > PASSING_ATTEMPTS ||
  lines[lines.length - 1].kind !== 'retried';

export const waitingKeys: LogRule = (log) => {
  const all = [...groupBy(eventsOf(log, ...PROCESSING_KINDS), recordIn).values()]
    // A dead letter finishes a record, but a rewind can bring it back.
    .map((lines) => lines.slice(lines.findLastIndex(({ kind }) => kind === 'dead-lettered') + 1))
    .filter((lines) => lines.length > 0);
  if (all.length === 0) return undefined;
  const lasting = all.filter(isLasting);
  const worst = topOf(lasting.length > 0 ? lasting : all, attemptsIn);
  const [last, spanMs] = [worst[worst.length - 1], spanOf(worst)];
  const [news, cure] = LAST_NEWS[last.kind as Unfinished](last.detail);
  return {
    code: 'stuck-key',
    severity: lasting.length > 0 ? 'warning' : 'info',
    message: sentences(
      `${log.where}, the record of ${recordIn(last)} ${news}.`,
      spanMs > 0 && `Its lines span ${formatDuration(spanMs)}.`,
      all.length > 1 && `The lines name ${plural(all.length - 1, 'other record')} too.`,
      'The records that are ordered after it wait for it. A success is not logged, so it may have been finished since.',
    ),
    remedies: [act(cure)],
    ...last.place,
    shownBy: [last, ...worst],
  };
};

export const deadLetters: LogRule = (log) => {
  const sent = eventsOf(log, 'dead-lettered');
  const topics = [...new Set(sent.flatMap(({ detail }) => detail ?? []))];
  return (
    sent.length > 0 && {
      code: 'records-skipped',
      severity: 'info',
      message: `${log.where}, the handler failed on ${plural(new Set(sent.map(recordIn)).size, 'record')} that processing then sent to ${listSome(topics, 3)}. The first is ${recordIn(sent[0])}.`,
      remedies: [act('Fix the error on that line, and then handle the records in the dead-letter topic.')],
      ...sent[0].place,
      shownBy: sent,
    }
  );
};
