import { randomUUID } from 'node:crypto';
import kafkajs, { type Admin, type MemberDescription, type Producer } from 'kafkajs';
import { decodeAssignment, decodeSubscription } from '../src/protocol/index.ts';
import { baseConfig, type Client, MemberProcess, type Start } from './member.ts';
import { until } from './until.ts';

process.env.KAFKAJS_NO_PARTITIONER_WARNING = '1';
const PRODUCE_EVERY_MS = 100;

export type Held = Record<string, number[]>;

/** A consumer group on a real broker. Its topics get a prefix of their own, so that groups can share a broker. */
export class RealGroup {
  readonly id = `g${randomUUID().slice(0, 8)}`;
  readonly members = new Map<string, MemberProcess>();
  readonly sizes = new Map<string, number>();
  readonly admin: Admin;
  /** The key of the next record that is written. */
  keyOf: (topic: string) => string | null = () => null;
  readonly #bootstrap: string;
  readonly #producer: Producer;
  readonly #topicsOf = new Map<string, string[]>();
  #flowing: NodeJS.Timeout | undefined;
  #sending: Promise<unknown> = Promise.resolve();

  constructor(bootstrap: string) {
    const kafka = new kafkajs.Kafka({ brokers: [bootstrap], logLevel: kafkajs.logLevel.NOTHING });
    this.#bootstrap = bootstrap;
    this.admin = kafka.admin();
    this.#producer = kafka.producer({ metadataMaxAge: 200, allowAutoTopicCreation: false });
  }

  topic(name: string): string {
    return `${this.id}.${name}`;
  }

  async create(topics: Record<string, number>): Promise<this> {
    await Promise.all([this.admin.connect(), this.#producer.connect()]);
    // Kafka 2.8 answers before it can name a controller.
    await until(async () => (await this.admin.describeCluster()).controller !== null, 'a controller');
    const list = Object.entries(topics).map(([name, numPartitions]) => ({ topic: this.topic(name), numPartitions }));
    await this.admin.createTopics({ topics: list, waitForLeaders: false });
    for (const [name, size] of Object.entries(topics)) await this.#awaitSize(name, size);
    return this;
  }

  async grow(name: string, count: number): Promise<void> {
    await this.admin.createPartitions({ topicPartitions: [{ topic: this.topic(name), count }] });
    await this.#awaitSize(name, count);
  }

  async #awaitSize(name: string, size: number): Promise<void> {
    const described = (): Promise<boolean> =>
      this.admin.fetchTopicMetadata({ topics: [this.topic(name)] }).then(
        ({ topics }) => {
          return topics.some((topic) => topic.name === this.topic(name) && topic.partitions.length === size);
        },
        () => false,
      );
    await until(described, `topic ${name}`);
    // A write that one partition refuses is sent again whole, so every leader must be ready before the first.
    await until(() => this.admin.fetchTopicOffsets(this.topic(name)).catch(() => false), `the leaders of ${name}`);
    this.sizes.set(name, size);
  }

  /** Writes `amount(topic, partition)` records to every partition. A record's value is by default the time. */
  async write(amount: (topic: string, partition: number) => number, value = String(Date.now())): Promise<void> {
    const topicMessages = [...this.sizes].map(([name, size]) => ({
      topic: this.topic(name),
      messages: Array.from({ length: size }, (_, partition) => {
        return Array.from({ length: amount(name, partition) }, () => ({ partition, key: this.keyOf(name), value }));
      }).flat(),
    }));
    const some = topicMessages.filter(({ messages }) => messages.length > 0);
    if (some.length > 0) await this.#producer.sendBatch({ topicMessages: some });
  }

  startFlow(amount: (topic: string, partition: number) => number = () => 1, everyMs = PRODUCE_EVERY_MS): void {
    let busy = false;
    this.#flowing = setInterval(() => {
      if (busy) return;
      busy = true;
      // A failed write leaves no record, and checks go by the log's real end.
      this.#sending = Promise.allSettled([this.write(amount)]).then(() => {
        busy = false;
      });
    }, everyMs);
  }

  async stopFlow(): Promise<void> {
    clearInterval(this.#flowing);
    await this.#sending;
  }

  /** Loads a member's process without starting its consumer. */
  async load(name: string, client: Client): Promise<MemberProcess> {
    const member = new MemberProcess(client);
    this.members.set(name, member);
    return member.ready();
  }

  start(name: string, { topics = [...this.sizes.keys()], config, ...rest }: Partial<Start> = {}): void {
    this.#topicsOf.set(name, topics);
    this.member(name).start({
      ...rest,
      topics: topics.map((topic) => this.topic(topic)),
      config: {
        ...baseConfig(this.#bootstrap, this.id, name),
        ...config,
      },
    });
  }

  subscribe(name: string, topics: string[]): void {
    this.#topicsOf.set(name, topics);
    this.member(name).order({ topics: topics.map((topic) => this.topic(topic)) });
  }

  member(name: string): MemberProcess {
    return this.members.get(name) as MemberProcess;
  }

  /** What each running member says that it holds, under the topics' short names. */
  held(): Record<string, Held> {
    const entries = [...this.members]
      .filter(([, { running }]) => running)
      .map(([name, { standing }]) => {
        const lists = Object.entries(standing?.held ?? {}).filter(([, list]) => list.length > 0);
        return [
          name,
          Object.fromEntries(
            lists.map(([topic, list]) => [topic.slice(this.id.length + 1), list.toSorted((a, b) => a - b)]),
          ),
        ];
      });
    return Object.fromEntries(entries);
  }

  /** The running members as a group file, owning what `owned` says. */
  asGroup(owned: Record<string, Held>): { topics: object; members: object[] } {
    const members = Object.keys(this.held()).map((id) => ({ id, topics: this.#topicsOf.get(id), owned: owned[id] }));
    return { topics: Object.fromEntries(this.sizes), members };
  }

  /** Waits until the broker and the running members agree, and every subscribed partition has exactly one owner. */
  async settled(): Promise<Record<string, Held>> {
    const logs = (): string => [...this.members].map(([name, { log }]) => `${name}: ${log.slice(-1500)}`).join('\n');
    await until(
      () => this.#isSettled(),
      () => `the group to settle: ${JSON.stringify(this.held())}\n${logs()}`,
    );
    return this.held();
  }

  async #isSettled(): Promise<boolean> {
    const held = this.held();
    const names = Object.keys(held);
    const partitions = Object.values(held).flatMap((each) =>
      Object.entries(each).flatMap(([topic, list]) => list.map((at) => `${topic}-${at}`)),
    );
    const read = new Set(names.flatMap((name) => this.#topicsOf.get(name) ?? []));
    const wanted = [...read].reduce((sum, topic) => sum + (this.sizes.get(topic) ?? 0), 0);
    if (partitions.length !== wanted || new Set(partitions).size !== wanted) return false;
    if (!names.every((name) => this.member(name).standing?.event === 'assigned')) return false;
    const [group] = (await this.admin.describeGroups([this.id]).catch(() => ({ groups: [] }))).groups;
    // DescribeGroups does not cover the new protocol. There, the members' own word has to do.
    if (!group || group.state === 'Dead') return true;
    const agrees = ({ memberId, memberAssignment, memberMetadata }: MemberDescription): boolean => {
      const given = Object.fromEntries(decodeAssignment(memberAssignment).partitions);
      const name = names.find((each) => this.member(each).standing?.memberId === memberId) ?? '';
      // A @platformatic/kafka member whose stream has failed is subscribed to nothing until it opens the next.
      if (decodeSubscription(memberMetadata).topics.length === 0) return false;
      return [...this.sizes.keys()].every((topic) => {
        return (
          name in held &&
          String(given[this.topic(topic)]?.toSorted((a, b) => a - b) ?? []) === String(held[name][topic] ?? [])
        );
      });
    };
    const unchanged = JSON.stringify(held) === JSON.stringify(this.held());
    return (
      unchanged && group.state === 'Stable' && group.members.length === names.length && group.members.every(agrees)
    );
  }

  /** Stops the flow, then waits until every record in the log has been read by somebody. */
  async drained(): Promise<number> {
    await this.stopFlow();
    const wanted: string[] = [];
    for (const topic of [...this.sizes.keys()].map((name) => this.topic(name))) {
      for (const { partition, high } of await this.admin.fetchTopicOffsets(topic)) {
        for (let offset = 0; offset < Number(high); offset++) wanted.push(`${topic} ${partition} ${offset}`);
      }
    }
    const missing = (): string[] => {
      const read = new Set(this.records());
      return wanted.filter((record) => !read.has(record));
    };
    await until(
      () => missing().length === 0,
      () => `${missing().length} records, such as ${missing()[0]}`,
    );
    return wanted.length;
  }

  /** Every handling of a record. */
  records(): string[] {
    const events = [...this.members.values()].flatMap((member) =>
      member.events.filter(({ event }) => event === 'record'),
    );
    return events.map(({ topic, partition, offset }) => `${topic} ${partition} ${offset}`);
  }

  async dispose(): Promise<void> {
    for (const member of this.members.values()) member.kill();
    await this.stopFlow();
    await Promise.all([this.admin.disconnect(), this.#producer.disconnect()]);
  }
}
