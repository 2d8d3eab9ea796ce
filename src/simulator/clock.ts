import { Heap } from '../algorithms/heap.ts';

/** Virtual time. Tasks that are due together run in the order that they were set. */
export class Clock {
  nowMs = 0;
  readonly #tasks = new Heap<() => void>();

  at(ms: number, task: () => void): void {
    this.#tasks.push(Math.max(ms, this.nowMs), task);
  }

  runUntil(ms: number): void {
    while (this.#tasks.leastKey <= ms) {
      this.nowMs = this.#tasks.leastKey;
      this.#tasks.pop()();
    }
    this.nowMs = ms;
  }
}

/** A time limit that is renewed far more often than it runs out, so it keeps one task on the clock. */
export class Deadline {
  readonly #clock: Pick<Clock, 'nowMs' | 'at'>;
  readonly #expire: () => void;
  #dueMs = Infinity;
  #checkMs = Infinity;

  constructor(clock: Pick<Clock, 'nowMs' | 'at'>, expire: () => void) {
    this.#clock = clock;
    this.#expire = expire;
  }

  setIn(ms: number): void {
    this.#dueMs = this.#clock.nowMs + ms;
    if (this.#dueMs < this.#checkMs) this.#checkAt(this.#dueMs);
  }

  cancel(): void {
    this.#dueMs = Infinity;
  }

  #checkAt(ms: number): void {
    this.#checkMs = ms;
    this.#clock.at(ms, () => {
      if (this.#checkMs !== ms) return;
      this.#checkMs = Infinity;
      if (this.#dueMs <= this.#clock.nowMs) {
        this.#dueMs = Infinity;
        this.#expire();
      } else if (this.#dueMs < Infinity) this.#checkAt(this.#dueMs);
    });
  }
}
