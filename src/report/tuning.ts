import { formatDuration } from '../text/duration.ts';
import { percent, perSecond, recordsPerSecond } from '../text/words.ts';
import { sizeInWords } from '../tune/remarks.ts';
import type { Drilled, Throughput, Tuning } from '../tune/tune.ts';
import { RUN_FIGURES } from './totals.ts';

const VERDICTS = { loops: 'is removed', 'falls-behind': 'falls behind' };
const SHOWN = ['Peak lag', 'Partition time paused', 'Handled twice', 'Rebalances'];

export const DRILL = 'through a crash, a rolling restart and a join';

export const DRILL_FIGURES: [title: string, show: (drilled: Drilled) => string][] = [
  ['Members', ({ members, threads }) => (threads > 1 ? `${members} × ${threads}` : String(members))],
  ['Busiest member', ({ fault }) => (fault ? VERDICTS[fault] : 'keeps up')],
  ['Its utilisation', ({ busiest }) => percent(busiest)],
  ...RUN_FIGURES.filter(([title]) => SHOWN.includes(title)).map(
    ([title, show]): [string, (drilled: Drilled) => string] => [title, ({ run }) => show(run)],
  ),
];

/** What was asked, since a page is often read without its command. */
export function questionIn({ group, recordsPerSecond: rate, processing: { minMs, maxMs }, runs }: Tuning): string {
  const time = [...new Set([minMs, maxMs].map((ms) => formatDuration(ms)))].join(' to ');
  const who = group === null ? 'The group' : `Group ${group}`;
  return `${who} has ${sizeInWords(runs.before?.members ?? 0, runs.before?.threads ?? 1)} and receives ${recordsPerSecond(rate)}. A record takes ${time}.`;
}

export function answerOf({ members, lines, headroom, runs }: Tuning): string {
  if (members === null) return `No number of members keeps up with ${percent(headroom)} more traffic.`;
  return `Run ${sizeInWords(members, runs.after?.threads ?? 1)}, with ${lines.length > 0 ? 'these settings:' : 'the settings as they are.'}`;
}

/** A row for each figure, and a column for each run. */
export function drillRows(runs: (Drilled & Partial<Throughput>)[]): string[][] {
  const rows = DRILL_FIGURES.map(([title, show]) => [title, ...runs.map(show)]);
  const most = runs.flatMap(({ mostRecordsPerSecond: rate }) => (rate === undefined ? [] : perSecond(rate)));
  return most.length > 0 ? rows.toSpliced(3, 0, ['Most records a second', ...most]) : rows;
}

export const beforeAndAfter = ({ runs }: Tuning): [title: string, run: Drilled][] =>
  (
    [
      ['Before', runs.before],
      ['After', runs.after],
    ] as const
  ).flatMap(([title, run]) => (run ? [[title, run] as [string, Drilled]] : []));

export function sizeTitle({ members }: Drilled, { members: answer }: Tuning): string {
  const more = members - Number(answer);
  return more === 0 ? 'The answer' : `${Math.abs(more)} ${more < 0 ? 'fewer' : 'more'}`;
}
