// What the `processing` option logs of single records.

import { act } from '../../../advice/remedy.ts';
import { mostOf, topOf } from '../../../algorithms/aggregates.ts';
import { groupBy } from '../../../algorithms/group-by.ts';
import { formatDuration } from '../../../text/duration.ts';
import { listSome, plural } from '../../../text/words.ts';
import { sentences } from '../../catalogue/wording.ts';
import { THRESHOLDS } from '../../thresholds.ts';
import type { LogEvent } from '../log-event.ts';
import { recordIn } from './records.ts';
import { eventsOf, type LogRule, spanOf } from './rule.ts';

/** With the default backoff, the attempts after this one come more than a minute after the first. Some loggers write no dates. */
const PASSING_ATTEMPTS = 6;

const attemptsIn = (lines: LogEvent[]): number => mostOf(lines, ({ detail }) => Number(detail ?? 0)) ?? 0;

/** A line without an attempt tells of a handler that does not end, or of a dead letter that is refused. */
const isLasting = (lines: LogEvent[]): boolean =>
  spanOf(lines) > THRESHOLDS.graceMs ||
  attemptsIn(lines) > PASSING_ATTEMPTS ||
  lines[lines.length - 1].detail === undefined;

export const waitingKeys: LogRule = (log) => {
  const byRecord = groupBy(eventsOf(log, 'key-waits'), recordIn);
  for (const each of eventsOf(log, 'dead-lettered')) byRecord.delete(recordIn(each));
  const all = [...byRecord.values()];
  if (all.length === 0) return undefined;
  const lasting = all.filter(isLasting);
  const worst = topOf(lasting.length > 0 ? lasting : all, attemptsIn);
  const [last, attempts, spanMs] = [worst[worst.length - 1], attemptsIn(worst), spanOf(worst)];
  return {
    code: 'stuck-key',
    severity: lasting.length > 0 ? 'warning' : 'info',
    message: sentences(
      `${log.where}, the record of ${recordIn(last)} ${attempts > 0 ? `failed in attempt ${attempts}` : 'was not finished'}.`,
      spanMs > 0 && `Its lines span ${formatDuration(spanMs)}.`,
      all.length > 1 && `The lines name ${plural(all.length - 1, 'other record')} too.`,
      'The later records of its key wait for it, and other keys go on. A success is not logged, so it may have been finished since.',
    ),
    remedies: [
      act(
        'Fix the cause on that line. In the processing option, deadLetterTopic sets aside a record that keeps failing, and timeoutMs aborts a handler that does not end.',
      ),
    ],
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
      message: `${log.where}, the handler failed on ${plural(sent.length, 'record')} that processing then sent to ${listSome(topics, 3)}. The first is ${recordIn(sent[0])}.`,
      remedies: [act('Fix the error on that line, and then handle the records in the dead-letter topic.')],
      ...sent[0].place,
      shownBy: sent,
    }
  );
};
