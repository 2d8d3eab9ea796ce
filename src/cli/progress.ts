/** Progress on standard error for work that takes a while: one line that updates in a terminal, a few in a pipe. */
export class Progress {
  readonly #everyMs = process.stderr.isTTY ? 100 : 3000;
  #dueAt = Date.now() + 1500;
  #onScreen = false;

  show(describe: () => string): void {
    if (Date.now() < this.#dueAt) return;
    this.#dueAt = Date.now() + this.#everyMs;
    this.#onScreen = process.stderr.isTTY;
    process.stderr.write(this.#onScreen ? `\r${describe()}\x1b[K` : `${describe()}\n`);
  }

  clear(): void {
    if (this.#onScreen) process.stderr.write('\r\x1b[K');
  }
}
