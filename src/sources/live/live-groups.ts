import { setTimeout as sleep } from 'node:timers/promises';
import type { Observation } from '../../diagnose/watch.ts';
import { KafkaRebalanceError } from '../../group/error.ts';
import type { Snapshot } from '../../group/snapshot.ts';
import { didYouMean } from '../../group/suggest.ts';
import { compareNames, plural, quote } from '../../group/words.ts';
import { formatDuration } from '../../settings/duration.ts';
import { type Address, Cluster, parseServers } from './cluster.ts';
import type { Security } from './command-config.ts';
import { explainFailure } from './failures.ts';
import { CoordinatorBusy, checkGroupError, findCoordinator, notAConsumerGroup, observe } from './observe.ts';
import { takeSnapshot } from './snapshot.ts';

export interface ListedGroup {
  id: string;
  state: string;
  /** `consumer`, `connect`, `share` and so on. */
  type: string;
  /** `classic` or `consumer`, where the broker tells. */
  protocol: string | undefined;
}

const RETRY_MS = 250;

/** Reads groups from a cluster. Every method ends within the timeout, with an answer or one of our errors. */
export class LiveGroups {
  readonly #servers: Address[];
  readonly #security: Security;
  readonly #timeoutMs: number;
  #cluster: Cluster | undefined;
  #coordinator: Address | undefined;

  constructor(servers: string, security: Security, timeoutMs: number) {
    this.#servers = parseServers(servers);
    this.#security = security;
    this.#timeoutMs = timeoutMs;
  }

  list(): Promise<ListedGroup[]> {
    return this.#guarded(listGroups);
  }

  /** Undefined when the coordinator has no such group. */
  observe(groupId: string): Promise<Observation | undefined> {
    return this.#withCoordinator(groupId, (cluster, coordinator) => observe(cluster, coordinator, groupId));
  }

  /** Looks in the list of groups first: asking a new cluster for a coordinator makes it create its offsets topic. */
  async requireGroup(groupId: string): Promise<void> {
    const groups = await this.list();
    const listed = groups.find(({ id }) => id === groupId);
    if (listed && listed.type !== 'consumer') throw notAConsumerGroup(groupId, listed.type);
    if (listed) return;
    const hint = didYouMean(
      groupId,
      groups.map(({ id }) => id),
      'Run inspect without --group to list the groups.',
    );
    throw new KafkaRebalanceError(
      'UNKNOWN_GROUP',
      `the cluster has no group ${quote(groupId)} that this login may see. ${hint}`,
    );
  }

  /** Waits for a rebalance to end, since the broker hides subscriptions and owners during one. */
  async snapshot(groupId: string): Promise<Snapshot> {
    await this.requireGroup(groupId);
    for (const deadline = Date.now() + this.#timeoutMs; ; await sleep(RETRY_MS)) {
      const seen = await this.observe(groupId);
      if (seen?.settled)
        return this.#withCoordinator(groupId, (cluster, at) => takeSnapshot(cluster, at, groupId, seen));
      if (!seen) await this.requireGroup(groupId);
      if (Date.now() < deadline) continue;
      const state = `${seen?.state}, ${plural(seen?.members.length ?? 0, 'member')}`;
      const message = `group ${quote(groupId)} is still rebalancing after ${formatDuration(this.#timeoutMs)} (${state}). Follow it with watch, or raise --timeout.`;
      throw new KafkaRebalanceError('BROKER_REFUSED', message);
    }
  }

  async close(): Promise<void> {
    const cluster = this.#cluster;
    this.#cluster = undefined;
    this.#coordinator = undefined;
    await cluster?.close();
  }

  #withCoordinator<Result>(
    groupId: string,
    work: (cluster: Cluster, coordinator: Address) => Promise<Result>,
  ): Promise<Result> {
    return this.#guarded(async (cluster) => {
      this.#coordinator ??= await findCoordinator(cluster, groupId);
      return work(cluster, this.#coordinator);
    });
  }

  async #guarded<Result>(work: (cluster: Cluster) => Promise<Result>): Promise<Result> {
    const done = new AbortController();
    const attempts = async (): Promise<Result> => {
      for (const deadline = Date.now() + this.#timeoutMs - 2 * RETRY_MS; ; await sleep(RETRY_MS)) {
        this.#cluster ??= new Cluster(this.#servers, this.#security, this.#timeoutMs);
        try {
          return await work(this.#cluster);
        } catch (error) {
          if (!(error instanceof CoordinatorBusy) || Date.now() > deadline) throw error;
          this.#coordinator = undefined;
        }
      }
    };
    const timeUp = sleep(this.#timeoutMs, undefined, { signal: done.signal }).then(() =>
      Promise.reject(new Error('timed out')),
    );
    try {
      return await Promise.race([attempts(), timeUp]);
    } catch (error) {
      void this.close();
      throw explainFailure(error, this.#servers.map(({ host, port }) => `${host}:${port}`).join(), this.#security);
    } finally {
      done.abort();
    }
  }
}

async function listGroups(cluster: Cluster): Promise<ListedGroup[]> {
  const { brokers } = await cluster.ask('Metadata', undefined, [], false, false);
  const answers = await Promise.all(brokers.map((broker) => cluster.ask('ListGroups', broker, [], [])));
  for (const { errorCode } of answers) checkGroupError(errorCode, '*');
  const groups = answers
    .flatMap((answer) => answer.groups)
    .map(({ groupId, groupState, protocolType, groupType }) => ({
      id: groupId,
      state: groupState,
      type: protocolType || 'consumer',
      protocol: groupType?.toLowerCase(),
    }));
  return groups.sort((left, right) => compareNames(left.id, right.id));
}
