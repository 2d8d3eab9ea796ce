import type { Task } from '../../processing/partition-queue.ts';
import { clock } from '../clock.ts';

export interface Logger {
  warn(message: string, fields?: object): void;
  error(message: string, fields?: object): void;
}

const LINES_A_SECOND = 20;

/** Logs what befalls records, with their places and never their contents. An outage fails thousands at once, so warnings are rationed. */
export class FailureLog {
  readonly #logger: Logger;
  readonly #groupId: string;
  #secondMs = -Infinity;
  #lines = 0;
  #leftOut = 0;

  constructor(logger: Logger, groupId: string) {
    this.#logger = logger;
    this.#groupId = groupId;
  }

  warn(text: string, task?: Task<unknown>, fields: object = {}): void {
    const nowMs = clock.now();
    if (nowMs - this.#secondMs >= 1000) [this.#secondMs, this.#lines] = [nowMs, 0];
    if (++this.#lines > LINES_A_SECOND) {
      this.#leftOut++;
      return;
    }
    this.#write('warn', text, task, this.#leftOut > 0 ? { ...fields, warningsLeftOut: this.#leftOut } : fields);
    this.#leftOut = 0;
  }

  error(text: string, task?: Task<unknown>, fields: object = {}): void {
    this.#write('error', text, task, fields);
  }

  #write(level: keyof Logger, text: string, task: Task<unknown> | undefined, fields: object): void {
    const { topic, partition } = task?.queue ?? {};
    // The group is also in the message, since a handler's error follows and can look like any field.
    const subject = task ? `[groupId=${this.#groupId}] ${topic}-${partition} offset ${task.offset} ` : '';
    const place = task && { topic, partition, offset: String(task.offset), attempt: task.attempts };
    this.#logger[level](`kafka-rebalance: ${subject}${text}`, { groupId: this.#groupId, ...place, ...fields });
  }
}
