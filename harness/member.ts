import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { javaArgs, newNode, pythonWithClients, ROOT } from './toolchain.ts';
import { until } from './until.ts';

export type Client = 'java' | 'kafka-python' | 'librdkafka' | 'kafkajs' | 'platformatic';

/** Members read one JSON order a line: a Start, then `{ close: true }` or, for Java, `{ topics }` to subscribe anew. */
export interface Start {
  /** Kafka's own keys. */
  config: Record<string, string | number | boolean>;
  topics: string[];
  strategies?: string[];
  processingMs?: number;
}

/** They write one JSON event a line, and their client's log to standard error. */
export interface MemberEvent {
  event: 'ready' | 'assigned' | 'revoked' | 'record' | 'commit-failed' | 'closed';
  at: number;
  /** All that it holds after an `assigned` or `revoked`. */
  held?: Record<string, number[]>;
  memberId?: string;
  generation?: number;
  leader?: boolean;
  protocol?: string;
  topic?: string;
  partition?: number;
  offset?: number;
}

const script = (name: string): string => join(ROOT, 'harness', 'members', name);
const COMMANDS: Record<Client, () => [string | undefined, string[]]> = {
  java: () => ['java', javaArgs('Member')],
  librdkafka: () => [pythonWithClients(), [script('librdkafka.py')]],
  'kafka-python': () => [pythonWithClients(), [script('kafka_python.py')]],
  kafkajs: () => [process.execPath, [script('kafkajs.js')]],
  platformatic: () => [newNode(), [script('platformatic.js')]],
};

/** A real consumer in a process of its own, so that it can be killed and frozen. */
export class MemberProcess {
  readonly events: MemberEvent[] = [];
  log = '';
  /** The last `assigned` or `revoked` since it started. */
  standing: MemberEvent | undefined;
  running = false;
  readonly #child: ChildProcessWithoutNullStreams;

  constructor(client: Client) {
    const [command, args] = COMMANDS[client]();
    if (!command) throw new Error(`No toolchain for ${client}`);
    this.#child = spawn(command, args);
    this.#child.stderr.on('data', (chunk: Buffer) => {
      this.log += chunk;
    });
    createInterface({ input: this.#child.stdout }).on('line', (line) => {
      const event: MemberEvent = { ...JSON.parse(line), at: Date.now() };
      this.events.push(event);
      if (event.held) this.standing = event;
    });
  }

  async ready(): Promise<this> {
    await until(
      () => this.events.length > 0,
      () => `a member to load:\n${this.log}`,
    );
    return this;
  }

  start(order: Start): void {
    this.standing = undefined;
    this.running = true;
    this.order(order);
  }

  order(order: object): void {
    this.#child.stdin.write(`${JSON.stringify(order)}\n`);
  }

  async close(): Promise<void> {
    const seen = this.events.length;
    this.running = false;
    this.order({ close: true });
    await until(
      () => this.events.slice(seen).some(({ event }) => event === 'closed'),
      () => `a close:\n${this.log}`,
    );
  }

  kill(): void {
    this.running = false;
    this.#child.kill('SIGKILL');
  }

  freeze(): void {
    this.running = false;
    this.#child.kill('SIGSTOP');
  }

  thaw(): void {
    this.running = true;
    this.#child.kill('SIGCONT');
  }
}
