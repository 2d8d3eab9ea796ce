import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { AssignmentJson, Group } from '../../src/index.ts';
import { decodeAssignment, encodeSubscription } from '../../src/protocol/index.ts';

export const TIME_LIMIT_MS = 10_000;
const LOAD_LIMIT_MS = 120_000;
const WARM_UP_MS = 1000;
const MEASURE_MS = 1000;
/** A call this slow warms itself up, and is measured once. */
export const SLOW_MS = 3000;

export class Stopped extends Error {}
export const TOO_SLOW = `over ${TIME_LIMIT_MS / 1000} s`;

/** Writes CASE.json (topics, racks, rates, members' ids and lengths) and CASE.bin (their subscriptions, end to end). */
export function writeCase(path: string, group: Group): void {
  const bytes = group.members.map(({ topics = [], owned = {}, generation, rack }) =>
    encodeSubscription({ topics, owned: new Map(Object.entries(owned)), generation, rack }),
  );
  const members = group.members.map(({ id }, at) => ({ id, length: bytes[at].length }));
  writeFileSync(
    `${path}.json`,
    JSON.stringify({ topics: group.topics, racks: group.racks, produce: group.produce, members }),
  );
  writeFileSync(`${path}.bin`, Buffer.concat(bytes));
}

/**
 * An assignor in a process of its own. It answers each line with one line:
 * `load CASE` reads a case; `assign N` and `lead N` make that call N times and print each time in ms; `result` prints
 * the last `lead`'s assignments, as JSON from member id to base64, into CASE.out.
 */
export class Worker {
  readonly #command: string[];
  #child: ChildProcessWithoutNullStreams | undefined;
  #lines: AsyncIterator<string> | undefined;
  #case = '';

  constructor(command: string[]) {
    this.#command = command;
  }

  async ask(line: string): Promise<string> {
    if (!this.#child) {
      this.#child = spawn(this.#command[0], this.#command.slice(1));
      this.#child.stderr.resume();
      this.#lines = createInterface({ input: this.#child.stdout })[Symbol.asyncIterator]();
    }
    let timedOut = false;
    const timer = setTimeout(
      () => {
        timedOut = true;
        this.stop();
      },
      /^(assign|lead) /.test(line) ? TIME_LIMIT_MS : LOAD_LIMIT_MS,
    );
    this.#child.stdin.write(`${line}\n`);
    const answer = await this.#lines?.next();
    clearTimeout(timer);
    if (answer && !answer.done) return answer.value;
    this.stop();
    throw new Stopped(timedOut ? TOO_SLOW : 'crashed');
  }

  async load(path: string): Promise<void> {
    this.#case = path;
    await this.ask(`load ${path}`);
  }

  /** The median in ms, after warming up. */
  async time(call: 'assign' | 'lead'): Promise<number> {
    const runFor = async (budgetMs: number, fewest: number, lastMs: number): Promise<number[]> => {
      const times: number[] = [];
      for (const start = Date.now(); Date.now() - start < budgetMs || times.length < fewest; ) {
        const batch = Math.ceil(Math.min(200, 100 / (times.at(-1) ?? lastMs)));
        times.push(...(await this.ask(`${call} ${batch}`)).trim().split(' ').map(Number));
      }
      return times;
    };
    const first = Number(await this.ask(`${call} 1`));
    if (first > SLOW_MS) return first;
    const warm = await runFor(WARM_UP_MS, 1, first);
    const times = await runFor(MEASURE_MS, first > WARM_UP_MS ? 3 : 7, warm[warm.length - 1]);
    return times.sort((a, b) => a - b)[times.length >> 1];
  }

  async result(): Promise<AssignmentJson> {
    await this.ask('result');
    const encoded: Record<string, string> = JSON.parse(readFileSync(`${this.#case}.out`, 'utf8'));
    const decode = (text: string): object =>
      Object.fromEntries(decodeAssignment(Buffer.from(text, 'base64')).partitions);
    return Object.fromEntries(Object.entries(encoded).map(([id, text]) => [id, decode(text)])) as AssignmentJson;
  }

  stop(): void {
    this.#child?.kill('SIGKILL');
    this.#child = undefined;
  }
}
