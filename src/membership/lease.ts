import type { Timing } from './timing.ts';

/**
 * How long a member may count on its partitions being its own. The coordinator gives them away no sooner than a
 * session after it last heard from the member, or than the rebalance timeout after the group was last stable. Both count
 * from when an answered request was sent: a request can be lost, and a process that was frozen can find an old answer waiting.
 */
export class Lease {
  readonly #timing: Pick<Timing, 'sessionMs' | 'limitMs'>;
  #heardMs = -Infinity;
  #stableMs = -Infinity;

  constructor(timing: Pick<Timing, 'sessionMs' | 'limitMs'>) {
    this.#timing = timing;
  }

  heard(sentMs: number): void {
    this.#heardMs = Math.max(this.#heardMs, sentMs);
  }

  foundStable(sentMs: number): void {
    this.heard(sentMs);
    this.#stableMs = Math.max(this.#stableMs, sentMs);
  }

  sessionMayHaveEnded(nowMs: number): boolean {
    return nowMs >= this.#heardMs + this.#timing.sessionMs;
  }

  mayHaveMissedRebalance(nowMs: number): boolean {
    return nowMs >= this.#stableMs + this.#timing.limitMs;
  }

  holdsAt(nowMs: number): boolean {
    return !this.sessionMayHaveEnded(nowMs) && !this.mayHaveMissedRebalance(nowMs);
  }
}
