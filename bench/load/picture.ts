import { scaleLinear } from 'd3-scale';
import { count } from '../../src/text/words.ts';
import { HALF_SECONDS } from './traffic.ts';
import type { Outcome } from './trial.ts';

const COLOURS = ['#8a8f98', '#d9822b', '#8e5bd0', '#12805c'];
const [WIDTH, HEIGHT] = [860, 330];

/** Lag over time at one level of traffic, beside the highest traffic that each sustains. Both are means over the seeds. */
export function drawPicture(atOneLevel: Outcome[], sustained: Map<string, number>): string {
  const lines = [...sustained.keys()].map((name) => {
    const runs = atOneLevel.filter(({ contender }) => contender === name);
    return runs[0].lag.map((_, second) => runs.reduce((sum, { lag }) => sum + lag[second], 0) / runs.length);
  });
  const x = scaleLinear([0, 2 * HALF_SECONDS], [64, 530]);
  const y = scaleLinear([0, Math.max(...lines.flat())], [HEIGHT - 44, 50]).nice();
  const text = (left: number, top: number, words: string, more = ''): string =>
    `<text x="${Math.round(left)}" y="${Math.round(top)}" ${more}>${words}</text>`;
  const percent = (level: number): string => `${Math.round(100 * level)}%`;
  const parts = [
    '<title>Lag over time, and the highest traffic that each assignor sustains</title>',
    `<rect width="${WIDTH}" height="${HEIGHT}" rx="8" fill="#fff"/>`,
    text(16, 26, `Records of lag, at ${percent(atOneLevel[0].level)} of the ideal traffic`, 'font-weight="600"'),
    ...y
      .ticks(5)
      .flatMap((tick) => [
        `<path d="M${x(0)} ${Math.round(y(tick))}H${x(2 * HALF_SECONDS)}" stroke="#e4e6ea"/>`,
        text(x(0) - 6, y(tick) + 4, count(tick), 'text-anchor="end"'),
      ]),
    ...x.ticks(4).map((tick) => text(x(tick), HEIGHT - 24, `${tick} s`, 'text-anchor="middle"')),
    `<path d="M${x(HALF_SECONDS)} 50V${y(0)}" stroke="#555" stroke-dasharray="4 4"/>`,
    text(x(HALF_SECONDS) - 6, 64, 'the hot spot moves', 'text-anchor="end"'),
    ...lines.map((lags, at) => {
      const points = lags.flatMap((lag, second) => (second % 2 ? `${Math.round(x(second))},${y(lag).toFixed(1)}` : []));
      return `<polyline points="${points.join(' ')}" fill="none" stroke="${COLOURS[at]}" stroke-width="2.5"/>`;
    }),
    text(580, 26, 'Traffic sustained, of the ideal', 'font-weight="600"'),
    ...[...sustained].flatMap(([name, level], at) => [
      text(580, 70 + 58 * at, name),
      `<rect x="580" y="${78 + 58 * at}" width="${Math.round(220 * level)}" height="20" fill="${COLOURS[at]}"/>`,
      text(586 + 220 * level, 93 + 58 * at, percent(level)),
    ]),
  ];
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="system-ui, sans-serif" font-size="13" fill="#1c1e21">\n${parts.join('\n')}\n</svg>\n`;
}
