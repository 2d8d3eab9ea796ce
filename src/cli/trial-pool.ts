import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { KafkaRebalanceError } from '../text/error.ts';
import type { Player } from '../tune/search.ts';
import type { Played, Trial } from '../tune/trial.ts';

/** A search seldom has more trials at hand. */
const MOST_THREADS = 5;

/** Plays trials in worker threads, each started when it is first needed. */
export class TrialPool implements Player {
  readonly width = Math.min(MOST_THREADS, availableParallelism());
  played = 0;
  readonly #workers: Worker[] = [];
  readonly #idle: Worker[] = [];
  readonly #waiting: ((worker: Worker) => void)[] = [];

  async play(trial: Trial): Promise<Played> {
    const worker =
      this.#idle.pop() ?? this.#start() ?? (await new Promise<Worker>((resolve) => this.#waiting.push(resolve)));
    worker.postMessage(trial);
    const [{ played, refusal }] = await once(worker, 'message');
    this.played++;
    const next = this.#waiting.shift();
    if (next) next(worker);
    else this.#idle.push(worker);
    if (refusal) throw new KafkaRebalanceError(refusal.code, refusal.message);
    return played;
  }

  close(): void {
    for (const worker of this.#workers) void worker.terminate();
  }

  #start(): Worker | undefined {
    if (this.#workers.length === this.width) return undefined;
    // The build puts it beside the command.
    this.#workers.push(new Worker(new URL('tune-worker.js', import.meta.url)));
    return this.#workers.at(-1);
  }
}
