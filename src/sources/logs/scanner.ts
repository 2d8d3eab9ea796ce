import { isBareError, type LogEvent } from '../../diagnose/logs/log-event.ts';
import { countLine, type LogEventStore, noLines } from '../../diagnose/logs/log-event-store.ts';
import { PATTERNS } from '../../profiles/logs/patterns.ts';
import { ENTRY_AHEAD, ENTRY_BEHIND, restOfEntry } from './entry.ts';
import { anyOf, ERROR_TEXTS } from './error-names.ts';
import { GroupFiller } from './fill-groups.ts';
import { ANY_LEVEL, asUnknownLine } from './not-understood.ts';
import { quoteOf } from './quote.ts';
import { MOST_CHARACTERS, readLine } from './read-line.ts';
import { lacksZone, timeIn } from './time.ts';

/** Of a longer line only the start is read. */
const MOST_LINE_CHARACTERS = 1 << 16;
const [ECHO_LINES, ECHO_MS] = [3, 20];

/** JSON escapes a quote, so a text is looked for only up to one. */
const ANY_TEXT = anyOf(new Set([...PATTERNS.map(({ text }) => text.split('"')[0]), ...ERROR_TEXTS]));
const HAS_TEXT = new RegExp(ANY_TEXT);

/** Finds the events in a log. It searches whole pieces of text at once, and cuts out only the lines that match. */
export class LogScanner {
  lines = 0;
  readonly #file: string;
  readonly #store: LogEventStore;
  readonly #groups: GroupFiller;
  readonly #search = new RegExp(`${ANY_TEXT}|${ANY_LEVEL}`, 'g');
  /** The lines from `#from` on are unread. Those before it are kept, since an entry may have begun in them. */
  #text = '';
  #from = 0;
  #lastAtMs: number | undefined;
  #lastError: LogEvent | undefined;
  /** Lines that no pattern knows: those that are surely a client's, and those with the ones that may be a broker's. */
  readonly #unknown = { ofClients: noLines(), all: noLines() };
  readonly #seen = { broker: false, client: false };

  constructor(file: string, store: LogEventStore) {
    this.#file = file;
    this.#store = store;
    this.#groups = new GroupFiller((event) => store.add(event));
  }

  push(pasted: string): void {
    // A log that was copied from a web page has these in place of spaces.
    const piece = pasted.replaceAll('\u00a0', ' ');
    this.#text += piece.includes('\n') || !piece.slice(0, -1).includes('\r') ? piece : piece.replaceAll('\r', '\n');
    if (this.#text.length - this.#from < 2 * ENTRY_AHEAD) return;
    this.#readUpTo(this.#text.length - ENTRY_AHEAD - 1);
    const keptFrom = Math.max(0, this.#from - ENTRY_BEHIND - 1);
    this.#text = this.#text.slice(keptFrom, this.#text.lastIndexOf('\n') + 1 + MOST_LINE_CHARACTERS);
    this.#from -= keptFrom;
  }

  end(): void {
    if (this.#text !== '' && !this.#text.endsWith('\n')) this.#text += '\n';
    this.#readUpTo(this.#text.length);
    this.#groups.flush();
    const isBrokerLog = this.#seen.broker && !this.#seen.client;
    this.#store.setNotUnderstood(this.#file, isBrokerLog ? this.#unknown.ofClients : this.#unknown.all);
    const lastLines = this.#text.slice(-ENTRY_BEHIND).split('\n').reverse();
    this.#store.ends.set(this.#file, lastLines.map((line) => timeIn(line)).find(Boolean) ?? this.#lastAtMs);
  }

  #readUpTo(limit: number): void {
    const [text, search] = [this.#text, this.#search];
    const nextMatch = (from: number): number => {
      search.lastIndex = from;
      return search.test(text) ? search.lastIndex : Infinity;
    };
    let start = this.#from;
    let found = nextMatch(start);
    for (let end = text.indexOf('\n', start); end >= 0 && end <= limit; end = text.indexOf('\n', start)) {
      this.lines++;
      if (found <= end) {
        this.#read(start, end);
        found = nextMatch(end);
      }
      start = end + 1;
    }
    this.#from = start;
  }

  #read(start: number, end: number): void {
    const line = this.#text.slice(start, Math.min(end, start + MOST_LINE_CHARACTERS)).trimEnd();
    const rest = (): string => restOfEntry(this.#text, start, end);
    const events = HAS_TEXT.test(line) ? readLine(line, this.#file, this.lines, rest) : undefined;
    const unknown = events ? undefined : asUnknownLine(line.slice(0, MOST_CHARACTERS), rest);
    if (unknown) {
      const at = () => ({ file: this.#file, line: this.lines, quote: quoteOf(line.slice(0, MOST_CHARACTERS)) });
      countLine(this.#unknown.all, unknown.level, at);
      if (!unknown.mayBeBroker) countLine(this.#unknown.ofClients, unknown.level, at);
    }
    for (const event of events ?? []) {
      if (this.#isEcho(event)) continue;
      // A broker logs its version in the Java client's words.
      if (event.kind !== 'version') this.#seen[event.isOfBroker ? 'broker' : 'client'] = true;
      if (this.#lastAtMs === undefined && lacksZone(line)) this.#store.withoutZone.add(this.#file);
      this.#lastAtMs = event.atMs ?? this.#lastAtMs;
      event.atMs = this.#lastAtMs;
      this.#groups.add(event);
    }
  }

  /** A stack trace, and each layer that passes an error on, names that error again. */
  #isEcho(event: LogEvent): boolean {
    if (!isBareError(event)) return false;
    const last = this.#lastError;
    this.#lastError = event;
    if (!last) return false;
    const isAtOnce =
      event.atMs === undefined ? event.line - last.line <= ECHO_LINES : event.atMs - (last.atMs ?? 0) < ECHO_MS;
    return (
      isAtOnce &&
      last.error === event.error &&
      last.kind === event.kind &&
      last.process === event.process &&
      last.member === (event.member ?? last.member) &&
      last.group === (event.group ?? last.group)
    );
  }
}
