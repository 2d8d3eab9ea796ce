import { percent, printable } from '../../text/words.ts';
import type { Tuning } from '../../tune/tune.ts';
import { answerOf, beforeAndAfter, DRILL, drillRows, questionIn, sizeTitle } from '../tuning.ts';
import { showFindings } from './findings.ts';
import { paint, paragraphs, table, wrap } from './text.ts';

export function showTuning(tuning: Tuning): string[] {
  const { lines, findings, headroom } = tuning;
  const sizes = tuning.sizes.filter(({ members }) => Math.abs(members - Number(tuning.members)) <= 1);
  const runs = beforeAndAfter(tuning);
  const blocks = [
    wrap(questionIn(tuning)),
    [paint('bold', answerOf(tuning))],
    lines.map((line) => `  ${printable(line)}`),
    runs.length > 0
      ? [
          ...wrap(`At today's traffic, ${DRILL}:`),
          ...table(['', ...runs.map(([title]) => `${title}>`)], drillRows(runs.map(([, run]) => run))),
        ]
      : [],
    sizes.length > 0
      ? [
          `The same with ${percent(headroom)} more traffic:`,
          ...table(['', ...sizes.map((each) => `${sizeTitle(each, tuning)}>`)], drillRows(sizes)),
        ]
      : [],
    findings.length > 0 ? showFindings(findings, '') : [],
  ];
  return paragraphs(blocks);
}
