import type { Broker } from 'kafkajs';
import type { DescribedGroup } from '../load-watch.ts';
import type { ConsumerCluster } from './metadata.ts';

export interface Protocol {
  name: string;
  metadata: Buffer;
}

export interface JoinReply {
  generationId: number;
  groupProtocol: string;
  leaderId: string;
  memberId: string;
  members: { memberId: string; memberMetadata: Buffer; groupInstanceId?: string | null }[];
}

export type GroupAssignment = { memberId: string; memberAssignment: Buffer }[];

/** KafkaJS's Broker, with the calls and parts that its types leave out. */
export interface Coordinator {
  brokerAddress: string;
  nodeId: number;
  connectionPool: { host: string; port: number; rack: string; pool: { rejectRequests(error: Error): void }[] };
  lookupRequest(...api: unknown[]): (options: { memberId?: string }) => object;
  isConnected(): boolean;
  connect(): Promise<void>;
  disconnect(): Promise<void>;
  joinGroup(request: object): Promise<JoinReply>;
  syncGroup(request: object): Promise<{ memberAssignment: Buffer | null }>;
  heartbeat(request: object): Promise<unknown>;
  leaveGroup(request: object): Promise<unknown>;
  offsetCommit(request: object): Promise<unknown>;
  offsetFetch(request: object): Promise<unknown>;
  describeGroups(request: object): Promise<{
    groups: DescribedGroup[];
  }>;
}

export type FindCoordinator = (group: { groupId: string }) => Promise<Broker>;

const HUNG_UP = 'The connection to the coordinator was given up';

/**
 * Two ways to a group's coordinator. A broker answers a connection's requests in order, so a join that waits for the
 * other members has a connection of its own.
 */
export class CoordinatorLink {
  readonly #cluster: ConsumerCluster;
  readonly #find: FindCoordinator;
  readonly #groupId: string;
  readonly #instanceId: string | undefined;
  #found: Promise<Coordinator> | undefined;
  #isFinding = false;
  #own: Coordinator | undefined;
  #isClosed = false;

  constructor(cluster: ConsumerCluster, find: FindCoordinator, groupId: string, instanceId: string | undefined) {
    this.#cluster = cluster;
    this.#find = find;
    this.#groupId = groupId;
    this.#instanceId = instanceId;
  }

  /** The next call looks the coordinator up again. */
  forget(): void {
    if (!this.#isFinding) this.#found = undefined;
  }

  /** For a request that is answered at once. It goes over KafkaJS's own connection. */
  async quick(): Promise<Coordinator> {
    return this.#speaking(await this.#coordinator());
  }

  /** For a join or a sync, under the given member id. */
  async waiting(memberId: string): Promise<Coordinator> {
    const { connectionPool, nodeId } = await this.#coordinator();
    const { brokerPool, connectionPoolBuilder } = this.#cluster;
    const { host, port, rack } = connectionPool;
    const newPool = this.#own ? undefined : await connectionPoolBuilder.build({ host, port, rack });
    const options = { connectionPool: newPool, logger: brokerPool.rootLogger, nodeId };
    this.#own ??= brokerPool.createBroker(options) as unknown as Coordinator;
    const own = this.#own;
    await own.connect();
    if (own === this.#own && !this.#isClosed) return this.#speaking(own, memberId);
    await own.disconnect();
    throw new Error(HUNG_UP);
  }

  /** Fails a join or sync that is waiting. KafkaJS's `disconnect` would wait for its answer. */
  hangUp(): void {
    const own = this.#own;
    this.#own = undefined;
    for (const connection of own?.connectionPool.pool ?? []) connection.rejectRequests(new Error(HUNG_UP));
    own?.disconnect().catch(() => {});
  }

  close(): void {
    this.#isClosed = true;
    this.hangUp();
  }

  async #coordinator(): Promise<Coordinator> {
    if (!this.#isClosed) this.#found ??= this.#lookUp();
    const broker = await this.#found;
    // KafkaJS would reconnect a broker that its pool has dropped, and nothing would ever close that connection.
    if (!broker?.isConnected() || this.#isClosed) throw new Error(HUNG_UP);
    if (this.#own && this.#own.brokerAddress !== broker.brokerAddress) this.hangUp();
    return broker;
  }

  async #lookUp(): Promise<Coordinator> {
    this.#isFinding = true;
    try {
      return (await this.#find({ groupId: this.#groupId })) as unknown as Coordinator;
    } finally {
      this.#isFinding = false;
    }
  }

  /** KafkaJS's calls drop the instance id, though its requests encode it, and log every refusal as an error. */
  #speaking(broker: Coordinator, asked?: string): Coordinator {
    const lookupRequest: Coordinator['lookupRequest'] =
      (...api) =>
      (options) => {
        // KafkaJS would join again under the id that it was just given, and not tell it if that failed.
        if (asked !== undefined && options.memberId !== asked)
          throw Object.assign(new Error('The member has its id'), {
            type: 'MEMBER_ID_REQUIRED',
            memberId: options.memberId,
          });
        const withInstance = { ...options, groupInstanceId: this.#instanceId ?? null };
        return { ...broker.lookupRequest(...api)(withInstance), logResponseError: false };
      };
    return Object.create(broker, { lookupRequest: { value: lookupRequest } });
  }
}
