import { groupBy } from '../../algorithms/group-by.ts';
import { type Address, BrokerFailure, BrokerLink, showAddress } from './broker-link.ts';
import { type Answer, errorName } from './calls.ts';
import { Denials } from './denials.ts';
import type { Security } from './security.ts';

/** How long one address has to itself before the next is tried beside it. */
const HEAD_START_MS = 250;

const DENIED_TOPIC = { errorCode: 29, topicId: '', isInternal: false, partitions: [], topicAuthorizedOperations: 0 };

/** Links to the brokers of one cluster, each opened when it is first needed and again after it breaks. */
export class Cluster {
  readonly denials = new Denials();
  /** Messages may be served to others, so they name no address. */
  hidesAddresses = false;
  isClosed = false;
  readonly #security: Security;
  readonly #timeoutMs: number;
  readonly #links = new Map<string, BrokerLink>();
  /** The user's addresses, then those that the cluster has named. */
  readonly #known = new Map<string, Address>();
  #entry: BrokerLink | undefined;

  /** `timeoutMs` is for one connection or one request. */
  constructor(servers: Address[], security: Security, timeoutMs: number) {
    this.#security = security;
    this.#timeoutMs = timeoutMs;
    for (const server of servers) this.#known.set(showAddress(server), server);
  }

  /** Fetches have a connection of their own, since a quota mutes the one on which it was exceeded. */
  at(address: Address, purpose: 'fetches' | 'questions' = 'questions'): BrokerLink {
    const key = `${purpose} ${showAddress(address)}`;
    let link = this.#links.get(key);
    if (!link || (link.broken && !this.isClosed)) {
      link = new BrokerLink({ host: address.host, port: address.port }, this.#security, this.#timeoutMs);
      this.#links.set(key, link);
      if (this.isClosed) link.close();
    }
    return link;
  }

  /** Puts a question that any broker can answer. */
  async askAny<Result>(question: (link: BrokerLink) => Promise<Result>): Promise<Result> {
    try {
      if (this.#entry && !this.#entry.broken) return await question(this.#entry);
    } catch (error) {
      if (!(error instanceof BrokerFailure)) throw error;
    }
    this.#entry = await this.#firstToAnswer();
    return question(this.#entry);
  }

  /** It creates no topic. */
  async metadata(topics: string[]): Promise<Answer<'Metadata'>> {
    const isDenied = groupBy(topics, (topic) => this.denials.has(`Describe ${topic}`));
    const metadata = await this.askAny((link) => link.ask('Metadata', isDenied.get(false) ?? [], false, true));
    for (const broker of metadata.brokers) this.#known.set(showAddress(broker), broker);
    for (const { name, errorCode } of metadata.topics)
      if (errorName(errorCode) === 'TOPIC_AUTHORIZATION_FAILED') this.denials.add(`Describe ${name}`);
    for (const name of isDenied.get(true) ?? []) metadata.topics.push({ ...DENIED_TOPIC, name });
    return metadata;
  }

  nameOf(broker: Address & { nodeId?: number }): string {
    const name = broker.nodeId === undefined ? 'a broker' : `broker ${broker.nodeId}`;
    return this.hidesAddresses ? name : `${name} at ${showAddress(broker)}`;
  }

  close(): void {
    this.isClosed = true;
    for (const link of this.#links.values()) link.close();
  }

  /** Fails only when every address has, with the failure of the first. */
  async #firstToAnswer(): Promise<BrokerLink> {
    const attempts: Promise<BrokerLink>[] = [];
    for (const address of this.#known.values()) {
      const { ready } = this.at(address);
      attempts.push(ready);
      const headStart = new Promise<undefined>((resolve) => {
        setTimeout(() => resolve(undefined), HEAD_START_MS).unref();
        ready.catch(() => resolve(undefined));
      });
      const link = await Promise.any([...attempts, headStart]);
      if (link) return link;
    }
    return Promise.any(attempts).catch(({ errors }: AggregateError) => Promise.reject(errors[0]));
  }
}
