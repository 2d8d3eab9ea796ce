import type { Clock } from './clock.ts';

/** One run of a member's program. Its timers die with it, and wait while it is frozen. */
export class Process {
  alive = true;
  frozenUntilMs = 0;
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get nowMs(): number {
    return this.#clock.nowMs;
  }

  get frozen(): boolean {
    return this.nowMs < this.frozenUntilMs;
  }

  at(ms: number, task: () => void): void {
    this.#clock.at(ms, () => {
      if (!this.alive) return;
      if (this.frozen) this.at(this.frozenUntilMs, task);
      else task();
    });
  }

  after(ms: number, task: () => void): void {
    this.at(this.nowMs + ms, task);
  }
}
