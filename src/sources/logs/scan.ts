import type { Sign } from '../../diagnose/logs/sign.ts';
import { displayName, fileError } from '../read-text.ts';
import { logText } from './log-text.ts';
import { PATTERNS } from './patterns.ts';
import { readLine } from './read-line.ts';

/** Of a longer line only the start is read. */
const MOST_LINE_CHARACTERS = 1 << 16;

/** JSON escapes a quote, so a text that starts with one is looked for without it. */
const ANY_TEXT = PATTERNS.map(({ text }) => text.replace(/^"/, '').replace(/[()]/g, '\\$&')).join('|');

/** Finds the signs in a log. It searches whole pieces of text at once, and cuts out only the lines that match. */
export class LogScanner {
  lines = 0;
  readonly #file: string;
  readonly #onSign: (sign: Sign) => void;
  readonly #search = new RegExp(ANY_TEXT, 'g');
  #unfinished = '';
  #lastAtMs: number | undefined;

  constructor(file: string, onSign: (sign: Sign) => void) {
    this.#file = file;
    this.#onSign = onSign;
  }

  push(piece: string): void {
    const text = piece.includes('\n') || !piece.slice(0, -1).includes('\r') ? piece : piece.replaceAll('\r', '\n');
    const first = text.indexOf('\n');
    if (this.#unfinished.length < MOST_LINE_CHARACTERS) this.#unfinished += first < 0 ? text : text.slice(0, first);
    if (first < 0) return;
    this.#finishLine();
    const last = text.lastIndexOf('\n');
    const search = this.#search;
    search.lastIndex = first;
    let found = search.test(text) ? search.lastIndex : Infinity;
    for (let start = first + 1; start <= last; ) {
      const end = text.indexOf('\n', start);
      this.lines++;
      if (found <= end) {
        this.#read(text.slice(start, end));
        search.lastIndex = end;
        found = search.test(text) ? search.lastIndex : Infinity;
      }
      start = end + 1;
    }
    this.#unfinished = text.slice(last + 1);
  }

  end(): void {
    if (this.#unfinished !== '') this.#finishLine();
  }

  #finishLine(): void {
    this.lines++;
    this.#search.lastIndex = 0;
    if (this.#search.test(this.#unfinished)) this.#read(this.#unfinished);
    this.#unfinished = '';
  }

  #read(line: string): void {
    const sign = readLine(line, this.#file, this.lines);
    if (!sign) return;
    // The lines of a stack trace have no time of their own.
    this.#lastAtMs = sign.atMs ?? this.#lastAtMs;
    sign.atMs = this.#lastAtMs;
    this.#onSign(sign);
  }
}

/** Streams one log. Returns how many lines it has. */
export async function scanLog(
  path: string,
  onSign: (sign: Sign) => void,
  onText: (characters: number) => void,
): Promise<number> {
  const scanner = new LogScanner(displayName(path), onSign);
  try {
    for await (const text of logText(path)) {
      scanner.push(text);
      onText(text.length);
    }
  } catch (error) {
    throw fileError(path, error);
  }
  scanner.end();
  return scanner.lines;
}
