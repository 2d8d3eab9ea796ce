import { styleText } from 'node:util';
import { plural, printable } from '../../text/words.ts';

const WIDTH = 80;

export function paint(style: 'bold' | 'dim' | 'red' | 'yellow' | 'cyan', text: string): string {
  const coloured = process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  return coloured ? styleText(style, text) : text;
}

/** Cuts the middle: member ids differ at both ends. */
export function shorten(text: string, width: number): string {
  if (text.length <= width) return text;
  const tail = Math.min(12, Math.floor((width - 1) / 2));
  return `${text.slice(0, width - 1 - tail)}…${text.slice(text.length - tail)}`;
}

/**
 * A paragraph that starts with `lead` and whose later lines hang under its text. A long list breaks after its commas.
 * Any other long word, such as a path, runs over so that it can be copied.
 */
export function wrap(text: string, lead = '', indent = ' '.repeat(lead.length)): string[] {
  const lines = [lead];
  const words = printable(text).split(/(?= )/);
  const pieces = words.flatMap((word) => (word.length > WIDTH - indent.length ? word.split(/(?<=,)/) : [word]));
  for (const [index, piece] of pieces.entries()) {
    if (index > 0 && lines[lines.length - 1].length + piece.length > WIDTH) lines.push(indent + piece.trimStart());
    else lines[lines.length - 1] += piece;
  }
  return lines;
}

/** A title that ends with `>` aligns its column to the right. The widest columns give way to fit the screen. */
export function table(titles: string[], rows: string[][], screen = WIDTH): string[] {
  const cells = [titles.map((title) => title.replace(/>$/, '')), ...rows.map((row) => row.map(printable))];
  const widths = titles.map((_, column) => cells.reduce((most, row) => Math.max(most, row[column].length), 0));
  for (let over = widths.reduce((sum, width) => sum + width + 2, -2) - screen; over > 0; over--) {
    widths[widths.indexOf(Math.max(...widths))]--;
  }
  const lines = cells.map((row) => {
    const padded = row.map((cell, column) => {
      const text = shorten(cell, widths[column]);
      return titles[column].endsWith('>') ? text.padStart(widths[column]) : text.padEnd(widths[column]);
    });
    return padded.join('  ').trimEnd();
  });
  return lines.with(0, paint('dim', lines[0]));
}

export function bar(value: number, most: number, width: number): string {
  return '█'.repeat(value > 0 ? Math.max(1, Math.round((width * value) / most)) : 0);
}

/** One upright bar per value. Zero is a dot. */
export function uprightBars(values: readonly number[], most: number): string {
  return values
    .map((value) => (value > 0 ? '▁▂▃▄▅▆▇█'[Math.max(0, Math.round((8 * value) / most) - 1)] : '·'))
    .join('');
}

/** With an empty line between those that have any. */
export const paragraphs = (blocks: string[][]): string[] =>
  blocks.filter((block) => block.length > 0).flatMap((block, at) => (at > 0 ? ['', ...block] : block));

export const andMore = (amount: number, noun: string): string[] =>
  amount > 0 ? [`... and ${plural(amount, `more ${noun}`)}. --json lists them all.`] : [];
