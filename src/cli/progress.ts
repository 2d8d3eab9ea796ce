import { count } from '../text/words.ts';

/** Progress on standard error for work that takes a while: one line that updates in a terminal, a few in a pipe. */
export class Progress {
  readonly #everyMs = process.stderr.isTTY ? 100 : 3000;
  #dueAt = Date.now() + 1500;
  #onScreen = false;
  #characters = 0;

  show(describe: () => string): void {
    if (Date.now() < this.#dueAt) return;
    this.#dueAt = Date.now() + this.#everyMs;
    this.#onScreen = process.stderr.isTTY;
    process.stderr.write(this.#onScreen ? `\r${describe()}\x1b[K` : `${describe()}\n`);
  }

  /** Takes the length of each piece of text that is read. */
  ofReading(): (characters: number) => void {
    return (more) => {
      this.#characters += more;
      this.show(() => `Read ${count(this.#characters / 1e6)} MB`);
    };
  }

  clear(): void {
    if (this.#onScreen) process.stderr.write('\r\x1b[K');
  }
}
