import { about, type Problem } from '../advice/finding.ts';
import { act } from '../advice/remedy.ts';
import type { DoctorInput } from '../diagnose/doctor/input.ts';
import { analyseLogs, type LogAnalysis } from '../diagnose/logs/explain.ts';
import { LogEventStore } from '../diagnose/logs/log-event-store.ts';
import type { Snapshot } from '../group/snapshot.ts';
import { CLIENTS } from '../profiles/clients.ts';
import type { Client } from '../profiles/profile.ts';
import { invalidAt } from '../text/error.ts';
import { DumpScanner } from './config/java-dump.ts';
import { MOST_CHARACTERS, readSettingsFor, type SettingsFile } from './config/read-settings.ts';
import { DESCRIBE_COMMAND, readEachDescribed } from './describe/describe.ts';
import { GroupSelection } from './group-selection.ts';
import { readGroupText } from './group-text.ts';
import { type InputKind, kindOfText } from './input-kind.ts';
import { firstLineOf } from './line-numbers.ts';
import { LogScanner } from './logs/scanner.ts';

export interface Opening extends Pick<SettingsFile, 'neighbours'> {
  /** What the user says that the file is. */
  kind?: InputKind | undefined;
  /** It was found in a folder, and counts only if it is a log or describe output. */
  isFound?: boolean;
}

/** A pod that has just started has an empty log, which must not cost the user the other files' verdict. */
const emptyFile = (file: string): Problem => ({
  code: 'nothing-relevant',
  severity: 'info',
  subject: about('input', file),
  message: `${file} is empty.`,
  remedies: [act('Give logs, settings or describe output.')],
});

export function describedIn(text: string, file: string, group?: string): Snapshot[] {
  const all = readEachDescribed(text, file, group);
  if (!all)
    throw invalidAt(file, firstLineOf(text), `this has no table of a group. Save the output of: ${DESCRIBE_COMMAND}`);
  return all;
}

/** Takes files of any kind, a piece at a time. Their content tells which is which. */
export class InputReader {
  /** How many of the files so far were not settings. */
  outputs = 0;
  readonly #selection: GroupSelection;
  /** The only group that is asked about, if there is one. */
  readonly #group: string | undefined;
  readonly #store: LogEventStore;
  readonly #snapshots: Snapshot[] = [];
  readonly #settings: SettingsFile[] = [];
  readonly #gaps: Problem[] = [];
  #lines: number | undefined;
  #logs: LogAnalysis | undefined;

  constructor(selection = new GroupSelection()) {
    this.#selection = selection;
    this.#group = selection.patterns.length === 1 ? selection.named[0] : undefined;
    this.#store = new LogEventStore(this.#group);
  }

  /** A file that is too long to be settings is a log, and is not kept. */
  open(file: string, { kind: given, isFound, neighbours }: Opening = {}): { push(piece: string): void; end(): void } {
    const [log, dumps] = [new LogScanner(file, this.#store), new DumpScanner(file)];
    const scan = (piece: string): void => {
      log.push(piece);
      dumps.push(piece);
    };
    let text = given === 'log' ? undefined : '';
    const push = (piece: string): void => {
      if (text === undefined) scan(piece);
      else if (text.length + piece.length <= MOST_CHARACTERS) text += piece;
      else if (given) throw invalidAt(file, undefined, 'past the limit of 16 MiB for anything but a log.');
      else {
        scan(text + piece);
        text = undefined;
      }
    };
    const end = (): void => {
      if (text?.trim() === '') return void (isFound || this.#gaps.push(emptyFile(file)));
      const kind = text === undefined ? 'log' : (given ?? kindOfText(text, file));
      if (isFound && kind !== 'log' && kind !== 'describe') return;
      if (kind !== 'settings') this.outputs++;
      // A folder can have the output for other groups too, which is no slip.
      if (kind === 'describe')
        this.#snapshots.push(...describedIn(text ?? '', file, isFound ? undefined : this.#group));
      else if (kind === 'group' || kind === 'scenario') this.#snapshots.push(readGroupText(text ?? '', file));
      else if (kind === 'settings') this.#settings.push({ file, text, dumps: [], neighbours });
      else {
        scan(text ?? '');
        log.end();
        this.#lines = (this.#lines ?? 0) + log.lines;
        const found = dumps.end();
        if (found.length > 0) this.#settings.push({ file, text: undefined, dumps: found });
      }
    };
    return { push, end };
  }

  /** Takes what the search of a folder has read, and what it could not. */
  add(settings: SettingsFile[], gaps: Problem[]): void {
    for (const file of settings) this.#settings.push(file);
    this.#gaps.push(...gaps);
  }

  /** For after the last file. `seen` are the clients that the live groups show. */
  finish(chosen: Client | undefined, seen: (string | undefined)[] = []): DoctorInput {
    if (this.#lines !== undefined) this.#logs ??= analyseLogs(this.#store, this.#lines);
    const logs = this.#logs;
    const clients = logs?.groupLogs.flatMap(({ events }) => [...new Set(events.map(({ client }) => client))]) ?? [];
    const all = new Set([...seen, ...this.#snapshots.map(({ client }) => client), ...clients]);
    const shown = CLIENTS.filter((client) => all.has(client));
    const settings = readSettingsFor(this.#settings, chosen, shown.length === 1 ? shown[0] : undefined);
    const snapshots = this.#snapshots.map((snapshot) => ({ ...snapshot, client: chosen ?? snapshot.client }));
    const asked = { named: this.#selection.named, isWanted: (id: string) => this.#selection.has(id) };
    return { ...asked, client: chosen, gaps: this.#gaps, snapshots, logs, settings };
  }
}
