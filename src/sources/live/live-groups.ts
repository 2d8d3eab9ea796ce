import { setTimeout as sleep } from 'node:timers/promises';
import type { Observation } from '../../diagnose/watch.ts';
import type { Snapshot } from '../../group/snapshot.ts';
import { formatDuration } from '../../text/duration.ts';
import { KafkaRebalanceError } from '../../text/error.ts';
import { didYouMean } from '../../text/suggest.ts';
import { plural, quote } from '../../text/words.ts';
import { type Address, BrokerFailure, type BrokerLink, showAddress } from './broker-link.ts';
import { errorName } from './calls.ts';
import { Cluster, parseServers } from './cluster.ts';
import type { Security } from './command-config.ts';
import { explainFailure } from './failures.ts';
import { type Listing, listGroups, OFFSETS_TOPIC } from './list-groups.ts';
import { CoordinatorBusy, findCoordinator, notAConsumerGroup, observe } from './observe.ts';
import { type Ends, readEnds, withTraffic } from './offsets.ts';
import { committedOffsets, topicsOf, toSnapshot } from './snapshot.ts';

const RETRY_MS = 250;

/** Reads groups from a cluster. It asks only the brokers that it needs, and ends with an answer or one of our errors. */
export class LiveGroups {
  readonly #servers: Address[];
  readonly #security: Security;
  readonly #timeoutMs: number;
  readonly #cluster: Cluster;
  readonly #coordinators = new Map<string, Address>();

  constructor(servers: string, security: Security, timeoutMs: number) {
    this.#servers = parseServers(servers);
    this.#security = security;
    this.#timeoutMs = timeoutMs;
    // Half, so that one silent broker leaves time to ask another.
    this.#cluster = new Cluster(this.#servers, security, Math.ceil(timeoutMs / 2));
  }

  list(): Promise<Listing> {
    return this.#explained(listGroups(this.#cluster));
  }

  /** Undefined when the coordinator has no such group. */
  observe(groupId: string): Promise<Observation | undefined> {
    return this.#explained(this.#withCoordinator(groupId, (coordinator) => observe(coordinator, groupId)));
  }

  /** Like `observe`, for a group that must exist. Only its coordinator can say that it does not. */
  async requireGroup(groupId: string): Promise<Observation> {
    // Asking a new cluster for a coordinator would make it create its offsets topic.
    const { topics } = await this.#explained(this.#cluster.metadata([OFFSETS_TOPIC]));
    const isNew = topics.some(({ errorCode }) => errorName(errorCode) === 'UNKNOWN_TOPIC_OR_PARTITION');
    const seen = isNew ? undefined : await this.observe(groupId);
    if (seen) return seen;

    const { groups } = await this.list();
    const listed = groups.find(({ id }) => id === groupId);
    if (listed && listed.type !== 'consumer') throw notAConsumerGroup(groupId, listed.type);
    const others = groups.flatMap(({ id }) => (id === groupId ? [] : id));
    const hint = didYouMean(groupId, others, 'Run inspect without --group to list the groups.');
    throw new KafkaRebalanceError('UNKNOWN_GROUP', `the cluster has no group ${quote(groupId)}. ${hint}`);
  }

  /** With `sampleMs` it looks twice, and adds the traffic in between. */
  async snapshot(groupId: string, sampleMs?: number): Promise<Snapshot> {
    const first = await this.#look(groupId);
    if (sampleMs === undefined) return first.snapshot;
    await sleep(sampleMs);
    const { snapshot, ends } = await this.#look(groupId);
    return withTraffic(snapshot, first.ends, ends);
  }

  /** Waits for a rebalance to end, since the broker hides subscriptions and owners during one. */
  async #look(groupId: string): Promise<{ snapshot: Snapshot; ends: Ends }> {
    for (const deadline = Date.now() + this.#timeoutMs; ; await sleep(RETRY_MS)) {
      const seen = await this.requireGroup(groupId);
      if (seen.settled) {
        const read = async (coordinator: BrokerLink): Promise<{ snapshot: Snapshot; ends: Ends }> => {
          const committed = await committedOffsets(coordinator, groupId);
          const metadata = await this.#cluster.metadata(Object.values(topicsOf(seen, committed)).flat());
          const ends = await readEnds(this.#cluster, metadata);
          return { snapshot: toSnapshot(groupId, seen, committed, metadata, ends), ends };
        };
        return this.#explained(this.#withCoordinator(groupId, read));
      }
      if (Date.now() < deadline) continue;
      const state = `${seen.state}, ${plural(seen.members.length, 'member')}`;
      const message = `group ${quote(groupId)} is still rebalancing after ${formatDuration(this.#timeoutMs)} (${state}). Follow it with watch, or raise --timeout.`;
      throw new KafkaRebalanceError('BROKER_REFUSED', message);
    }
  }

  close(): void {
    this.#cluster.close();
  }

  /** A coordinator that is away, starting or moving is looked for anew until the timeout. */
  async #withCoordinator<Result>(groupId: string, work: (coordinator: BrokerLink) => Promise<Result>): Promise<Result> {
    for (const deadline = Date.now() + this.#timeoutMs - 2 * RETRY_MS; ; await sleep(RETRY_MS)) {
      let address = this.#coordinators.get(groupId);
      try {
        address ??= await findCoordinator(this.#cluster, groupId);
        this.#coordinators.set(groupId, address);
        return await work(this.#cluster.at(address));
      } catch (error) {
        this.#coordinators.delete(groupId);
        const mayPass = error instanceof CoordinatorBusy || (error instanceof BrokerFailure && address !== undefined);
        if (!mayPass || Date.now() > deadline) throw error;
      }
    }
  }

  #explained<Result>(work: Promise<Result>): Promise<Result> {
    return work.catch((error) => {
      if (!(error instanceof BrokerFailure)) throw error;
      throw explainFailure(error, this.#servers.map(showAddress).includes(error.address), this.#security);
    });
  }
}
