import { about, type Problem } from '../../advice/finding.ts';
import { act } from '../../advice/remedy.ts';
import { sumOf } from '../../algorithms/aggregates.ts';
import { plural, sentences } from '../../text/words.ts';
import { evidenceOf } from './log-event.ts';
import type { LogEventStore } from './log-event-store.ts';

const [MOST_EVIDENCE, MOST_QUOTED] = [5, 2];

/**
 * Beside a finding that says what is wrong, a client's lines are most likely its echo. Other errors are told only where
 * they stand in the way of an all-clear.
 */
export function linesNotUnderstood({ notUnderstood }: LogEventStore, isExplained: boolean): Problem[] {
  const all = [...notUnderstood.values()];
  const [errors, warnings, others] = (['error', 'warning', 'other'] as const).map((level) => ({
    count: sumOf(all, (each) => each[level].count),
    first: all.flatMap((each) => each[level].first),
  }));
  const ofKafka = errors.count + warnings.count;
  if (ofKafka === 0 && (others.count === 0 || isExplained)) return [];
  const lines = ofKafka > 0 ? [...errors.first, ...warnings.first] : others.first;
  const quotes = new Map(lines.flatMap(({ quote }) => (quote ? [[quote.replace(/\d/g, ''), quote]] : [])));
  const counted = [
    errors.count > 0 && plural(errors.count, 'error'),
    warnings.count > 0 && plural(warnings.count, 'warning'),
  ];
  return [
    {
      code: 'lines-not-understood',
      subject: about('input'),
      severity: isExplained || ofKafka === 0 ? 'info' : 'warning',
      message: sentences(
        ofKafka > 0
          ? `The logs have ${counted.filter(Boolean).join(' and ')} that kafka-rebalance does not recognise, so this diagnosis does not cover ${ofKafka > 1 ? 'them' : 'it'}.`
          : `The logs have ${plural(others.count, 'error')} outside the consumer and its coordinator. The lines do not show whether a handler failed.`,
        ...[...quotes.values()]
          .slice(0, MOST_QUOTED)
          .map((quote, at) => `${at === 0 ? 'One' : 'Another'} says "${quote}".`),
      ),
      remedies: [act('Read those lines, starting with the first.')],
      evidence: lines.slice(0, MOST_EVIDENCE).map(evidenceOf),
    },
  ];
}
