import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import {
  confluentJs,
  frameworkArgs,
  goProgram,
  javaArgs,
  newNode,
  pythonWithClients,
  ROOT,
  springBootArgs,
} from './toolchain.ts';
import { until } from './until.ts';

export type Client =
  'java' | 'kafka-python' | 'librdkafka' | 'kafkajs' | 'platformatic' | 'confluent-js' | 'spring-boot' | Untouched;
/** These take only a Start's brokers, group and topics, and report only that they are ready. */
type Untouched = 'spring' | 'streams' | 'connect' | 'sarama' | 'aiokafka';

/**
 * Members read one JSON order a line: a Start, then `{ close: true }`. Java also takes `{ topics }` to subscribe anew,
 * and the Node clients `{ dieBeforeSync: true }`. KafkaJS and Confluent's take `{ nextMessageMs }`, `{ failures }` and
 * `{ hang }` for their handlers, and KafkaJS `{ delayMs }` for its network. Platformatic's `hang` names a hook.
 * Java, librdkafka and KafkaJS take `{ pause: true }` and `{ nextMessageMs }`, and a record whose value is `sleep MS` takes
 * them that long. KafkaJS fails on the value `fail`.
 */
export interface Start {
  /** Kafka's own keys. */
  config: Record<string, string | number | boolean>;
  topics: string[];
  strategies?: string[];
  processingMs?: number;
  /** For Java: it takes this many partitions of the first topic with assign(), and does not subscribe. */
  assigns?: number;
  /** For the plug-ins. */
  capacity?: number | undefined;
  /** For KafkaJS, in place of `processingMs`: the mean time per record, which holds on a busy machine too. */
  paceMs?: number;
  /** For KafkaJS and Confluent's client: partitions that are handled at once. */
  concurrency?: number | undefined;
  /** For KafkaJS, in place of auto-commit: after each record and not awaited, or after each bulk and in `onRevoke`. */
  commits?: 'each' | 'sink' | undefined;
  /** For KafkaJS and Confluent's client. With `backoffMs` the handler takes uneven times, fails now and then, and takes `{ stuckKey }`. */
  processing?: { concurrency: number; orderBy?: string; backoffMs?: number } | undefined;
  /** Gives @platformatic/kafka hooks that take this long. */
  hookMs?: number | undefined;
  /**
   * For Spring Boot: its application.properties, which wins over `config`, Java for its configuration class, and Java in
   * place of its listener method, which calls `handle(record)`. That throws on the value `throw`, and its `OrderDeserializer`
   * on `fail`. It reports no assignments, and `crashed` if it does not compile or start.
   */
  files?: { properties?: string; beans?: string; listener?: string };
}

/** They write one JSON event a line, and their client's log to standard error. */
export interface MemberEvent {
  event:
    | 'ready'
    | 'running'
    | 'hook-began'
    | 'hook-ended'
    | 'assigned'
    | 'revoked'
    | 'record'
    | 'joining'
    | 'syncing'
    | 'rebalanced'
    | 'took'
    | 'commit-failed'
    | 'crashed'
    | 'closed';
  at: number;
  /** All that it holds after an `assigned` or `revoked`. */
  held?: Record<string, number[]>;
  /** All that it holds after a `took`: a round that ends in another join, and so in no `assigned`. */
  took?: Record<string, number[]>;
  /** How long KafkaJS's `run` took. */
  tookMs?: number;
  memberId?: string;
  generation?: number;
  leader?: boolean;
  protocol?: string;
  topic?: string;
  partition?: number;
  offset?: number;
  value?: string;
  /** When the record's handler began. */
  since?: number;
}

const script = (name: string): string => join(ROOT, 'harness', 'members', name);
const COMMANDS: Record<Client, () => [string | undefined, string[]]> = {
  java: () => ['java', javaArgs('Member')],
  librdkafka: () => [pythonWithClients(), [script('librdkafka.py')]],
  'kafka-python': () => [pythonWithClients(), [script('kafka_python.py')]],
  kafkajs: () => [process.execPath, [script('kafkajs.js')]],
  'confluent-js': () => [confluentJs() && process.execPath, [script('confluent.js'), String(confluentJs())]],
  spring: () => ['java', frameworkArgs('spring')],
  'spring-boot': () => ['java', springBootArgs()],
  streams: () => ['java', frameworkArgs('streams')],
  connect: () => ['java', frameworkArgs('connect')],
  sarama: () => [goProgram(script('sarama')), []],
  aiokafka: () => [pythonWithClients(), [script('aiokafka_member.py')]],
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

  constructor(client: Client, onEvent?: (event: MemberEvent) => void) {
    const [command, args] = COMMANDS[client]();
    if (!command) throw new Error(`No toolchain for ${client}`);
    this.#child = spawn(command, args);
    this.#child.stderr.on('data', (chunk: Buffer) => {
      this.log += chunk;
    });
    createInterface({ input: this.#child.stdout }).on('line', (line) => {
      const event: MemberEvent = JSON.parse(line);
      this.events.push(event);
      if (event.held) this.standing = event;
      // A member whose partitions stay reports no new assignment, though it may have become the leader.
      if (event.event === 'syncing' && this.standing) this.standing.leader = event.leader;
      onEvent?.(event);
    });
    // An order can cross the member's death.
    this.#child.stdin.on('error', () => {});
  }

  get exited(): boolean {
    return this.#child.exitCode !== null || this.#child.signalCode !== null;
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
      () => `a close:\n${this.log.slice(-2000)}`,
    );
  }

  /** Closes the consumer, after which nothing may keep the process alive. */
  async quit(): Promise<void> {
    await this.close();
    this.#child.stdin.end();
    await until(
      () => this.exited,
      () => `a closed member to exit by itself:\n${this.log.slice(-2000)}`,
    );
    if (this.#child.exitCode !== 0) throw new Error(`A closed member failed:\n${this.log.slice(-2000)}`);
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

/** What every test member starts from. */
export const baseConfig = (bootstrap: string, group: string, name: string): Start['config'] => ({
  'bootstrap.servers': bootstrap,
  'group.id': group,
  'client.id': name,
  'auto.offset.reset': 'earliest',
  'allow.auto.create.topics': false,
});
