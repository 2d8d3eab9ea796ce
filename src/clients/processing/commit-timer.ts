import { COMMIT_INTERVAL_MS } from '../../processing/options.ts';
import { clock, type Timer } from '../clock.ts';

export interface CommitPace {
  intervalMs: number | null | undefined;
  /** Commits after this many finished records, too. */
  threshold?: number | null | undefined;
}

const SHORTEST_INTERVAL_MS = 10;

/** Commits at an interval or when asked, one commit at a time, so that none overtakes another. */
export class CommitTimer {
  readonly #commit: () => Promise<void>;
  readonly #intervalMs: number;
  readonly #threshold: number;
  #timer: Timer | undefined;
  #last: Promise<void> = Promise.resolve();
  /** The commit that waits for the one in flight. It will take whatever is finished by then. */
  #next: Promise<void> | undefined;
  #finished = 0;
  #isStopped = false;

  /** `commit` must not reject. */
  constructor(commit: () => Promise<void>, { intervalMs, threshold }: CommitPace) {
    this.#commit = commit;
    this.#intervalMs = Math.max(SHORTEST_INTERVAL_MS, Number(intervalMs ?? COMMIT_INTERVAL_MS));
    this.#threshold = Number(threshold ?? Infinity);
    this.#wait();
  }

  onFinished(): void {
    if (++this.#finished >= this.#threshold) void this.now();
  }

  now(): Promise<void> {
    this.#next ??= this.#last.then(async () => {
      this.#next = undefined;
      this.#finished = 0;
      if (this.#isStopped) return;
      await this.#commit();
      this.#wait();
    });
    this.#last = this.#next;
    return this.#next;
  }

  stop(): void {
    this.#isStopped = true;
    clock.clearTimeout(this.#timer);
  }

  #wait(): void {
    clock.clearTimeout(this.#timer);
    if (!this.#isStopped) this.#timer = clock.setTimeout(() => this.now(), this.#intervalMs);
  }
}
