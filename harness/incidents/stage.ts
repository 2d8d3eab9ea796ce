import { setTimeout as sleep } from 'node:timers/promises';
import type { Admin, Kafka } from 'kafkajs';
import { baseConfig, type Client, MemberProcess, type Start } from '../member.ts';
import { until } from '../until.ts';

/** What all states share. */
export interface Theatre {
  bootstrap: string;
  kafka: Kafka;
  admin: Admin;
  /** The records to send at the next tick, by topic. */
  outbox: Map<string, { partition: number; value: string }[]>;
  /** Zero until every state is set up. */
  startedMs: number;
  signal: AbortSignal;
}

/** One group with a topic of the same name, played by the clock. */
export class Stage {
  readonly id: string;
  readonly theatre: Theatre;
  /** Records a second, for each partition. */
  rates: number[] = [];
  value = 'record';
  readonly #topics: string[] = [];
  readonly #owed: number[] = [];
  readonly #processes = new Map<string, MemberProcess>();

  constructor(id: string, theatre: Theatre) {
    this.id = id;
    this.theatre = theatre;
  }

  async createTopic(partitions: number, settings: Record<string, number> = {}, topic = this.id): Promise<void> {
    const { admin } = this.theatre;
    const configEntries = Object.entries(settings).map(([name, value]) => ({ name, value: String(value) }));
    await admin.createTopics({ topics: [{ topic, numPartitions: partitions, configEntries }], waitForLeaders: false });
    await until(() => admin.fetchTopicOffsets(topic).catch(() => false), `topic ${topic}`);
    this.#topics.push(topic);
  }

  /** Starts a process, whose consumer `start` then opens. */
  async load(name: string, client: Client): Promise<void> {
    const member = new MemberProcess(client, () => member.events.splice(0, member.events.length - 200));
    this.#processes.set(name, member);
    await member.ready();
  }

  member(name: string): MemberProcess {
    return this.#processes.get(name) as MemberProcess;
  }

  start(name: string, { config, ...rest }: Partial<Start> = {}): void {
    const settings = { ...baseConfig(this.theatre.bootstrap, this.id, name), ...config };
    this.member(name).events.length = 0;
    this.member(name).start({ topics: [this.id], ...rest, config: settings });
  }

  async close(name: string): Promise<void> {
    const member = this.member(name);
    member.order({ close: true });
    await until(() => member.events.at(-1)?.event === 'closed', `${name} of ${this.id} to close`);
  }

  /** A value of `fail` or `sleep MS` is an order to the handler. */
  write(partition: number, records = 1, value = this.value): void {
    for (const topic of this.#topics) {
      const queued = this.theatre.outbox.get(topic) ?? [];
      this.theatre.outbox.set(topic, [...queued, ...Array.from({ length: records }, () => ({ partition, value }))]);
    }
  }

  tick(elapsedMs: number): void {
    for (const [partition, rate] of this.rates.entries()) {
      const owed = (this.#owed[partition] ?? 0) + (rate * elapsedMs) / 1000;
      this.#owed[partition] = owed % 1;
      if (owed >= 1) this.write(partition, Math.floor(owed));
    }
  }

  /** Waits until that second of the run. It rejects when the run is over. */
  async at(second: number): Promise<void> {
    const { startedMs, signal } = this.theatre;
    await sleep(Math.max(0, startedMs + 1000 * second - Date.now()), undefined, { signal });
  }

  dispose(): void {
    for (const member of this.#processes.values()) member.kill();
  }
}
