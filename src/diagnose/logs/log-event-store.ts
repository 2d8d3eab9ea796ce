import type { Evidence } from '../../advice/finding.ts';
import { groupBy } from '../../algorithms/group-by.ts';
import type { ClientVersion } from '../settings/known-bugs.ts';
import { zoneShifts } from './clocks.ts';
import { type LogEvent, since } from './log-event.ts';

/** Past this many, the oldest events are dropped, so that memory does not follow the size of the logs. */
export const MOST_EVENTS = 80_000;
const SLACK = MOST_EVENTS / 8;
const MOST_OTHER_GROUPS = 20;
const SEVERAL = null;
const MOST_POINTED_TO = 4;

export type QuotedLine = Evidence & { quote: string };

/** One file's warnings and errors that are not understood, and the first few of each. */
export type NotUnderstood = Record<'warning' | 'error' | 'other', { count: number; first: QuotedLine[] }>;

export const noLines = (): NotUnderstood => ({
  warning: { count: 0, first: [] },
  error: { count: 0, first: [] },
  other: { count: 0, first: [] },
});

export function countLine(lines: NotUnderstood, level: keyof NotUnderstood, at: () => QuotedLine): void {
  if (lines[level].count++ < MOST_POINTED_TO) lines[level].first.push(at());
}

/** Collects the events of all logs, or those of one group. */
export class LogEventStore {
  readonly only: string | undefined;
  /** Events that were dropped. */
  omitted = 0;
  /** Some of the groups that `only` kept out. */
  readonly otherGroups = new Set<string>();
  /** The time of each file's last line. */
  readonly ends = new Map<string, number | undefined>();
  readonly notUnderstood = new Map<string, NotUnderstood>();
  /** The files whose times name no zone. */
  readonly withoutZone = new Set<string>();
  /** The last that each file gives. */
  readonly versions = new Map<string, ClientVersion>();
  #events: LogEvent[] = [];
  readonly #groupOfFile = new Map<string, string | typeof SEVERAL>();
  #copies = new Map<string, string>();

  constructor(only?: string) {
    this.only = only;
  }

  setNotUnderstood(file: string, lines: NotUnderstood): void {
    if (lines.warning.count + lines.error.count + lines.other.count > 0) this.notUnderstood.set(file, lines);
  }

  add(event: LogEvent): void {
    const { file, line, client } = event;
    if (event.kind === 'version' && client)
      return void this.versions.set(file, { client, version: this.#own(event.detail) ?? '', at: { file, line } });
    const group = this.#own(event.group);
    if (group !== undefined) {
      const known = this.#groupOfFile.get(event.file);
      this.#groupOfFile.set(event.file, known === undefined || known === group ? group : SEVERAL);
      if (this.only !== undefined && group !== this.only) {
        if (this.otherGroups.size < MOST_OTHER_GROUPS) this.otherGroups.add(group);
        return;
      }
    }
    if (event.kind === 'aside') return;
    Object.assign(event, {
      group,
      process: this.#own(event.process),
      member: this.#own(event.member),
      detail: this.#own(event.detail),
    });
    if (event.place) event.place.topic = this.#own(event.place.topic) ?? '';
    if (this.#events.push(event) >= MOST_EVENTS + SLACK) this.#keepNewest();
  }

  /** In order of time. A line that names no group belongs to the only one of its file, or of all files. */
  byGroup(): Map<string | undefined, LogEvent[]> {
    const groups = this.#grouped();
    const shifts = new Map([...groups.values()].flatMap((events) => [...zoneShifts(events)]));
    if (shifts.size === 0) return groups;
    for (const event of this.#events) if (event.atMs !== undefined) event.atMs += shifts.get(event.file) ?? 0;
    for (const [file, atMs] of this.ends) this.ends.set(file, atMs && atMs + (shifts.get(file) ?? 0));
    return this.#grouped();
  }

  #grouped(): Map<string | undefined, LogEvent[]> {
    this.#keepNewest();
    const named = new Set(this.#groupOfFile.values());
    const sole = this.only ?? (named.size === 1 ? [...named][0] : SEVERAL);
    const groups = groupBy(this.#events, ({ group, file }) => {
      const ofFile = this.#groupOfFile.get(file);
      return group ?? (ofFile === undefined ? sole : ofFile) ?? undefined;
    });
    return new Map([...groups].filter(([group]) => this.only === undefined || group === this.only));
  }

  #keepNewest(): void {
    this.omitted += Math.max(0, this.#events.length - MOST_EVENTS);
    this.#events = this.#events.sort((left, right) => since(right, left)).slice(-MOST_EVENTS);
  }

  /** A slice of a string keeps the whole piece of log that it was cut from alive. A copy does not. */
  #own(text: string | undefined): string | undefined {
    if (text === undefined) return undefined;
    let copy = this.#copies.get(text);
    if (copy === undefined) {
      if (this.#copies.size >= 10_000) this.#copies = new Map();
      copy = JSON.parse(JSON.stringify(text)) as string;
      this.#copies.set(copy, copy);
    }
    return copy;
  }
}
