import { invalidAt } from '../../text/error.ts';
import { kindByForm } from '../input-kind.ts';
import { DumpScanner } from './java-dump.ts';
import { MOST_CHARACTERS, type SettingsFile } from './read-settings.ts';

/** Takes a file that was given to `check`, a piece at a time. Of a log, it keeps only Java's dumps of settings. */
export class NamedFileReader {
  /** Is whole after `end`. */
  readonly result: SettingsFile;
  readonly #scanner: DumpScanner;

  constructor(file: string) {
    this.result = { file, text: '', dumps: [] };
    this.#scanner = new DumpScanner(file);
  }

  push(piece: string): void {
    const { text } = this.result;
    this.#scanner.push(piece);
    this.result.text = text === undefined || text.length + piece.length > MOST_CHARACTERS ? undefined : text + piece;
  }

  end(): void {
    const { file, text } = this.result;
    const dumps = this.#scanner.end();
    if (text === undefined && dumps.length === 0) {
      const message = 'past the limit of 16 MiB for settings, and it has no "ConsumerConfig values:".';
      throw invalidAt(file, undefined, message, 'LIMIT_EXCEEDED');
    }
    if (text?.trim() === '') throw invalidAt(file, 1, "this is empty. Give a consumer's settings, or its log.");
    if (text === undefined || kindByForm(text, file) === 'log') Object.assign(this.result, { text: undefined, dumps });
  }
}
