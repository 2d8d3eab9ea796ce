import { setTimeout as sleep } from 'node:timers/promises';
import type { GroupWindow } from '../../diagnose/doctor/window.ts';
import type { Observation } from '../../diagnose/watch.ts';
import type { Snapshot } from '../../group/snapshot.ts';
import { formatDuration } from '../../text/duration.ts';
import { KafkaRebalanceError } from '../../text/error.ts';
import { didYouMean } from '../../text/suggest.ts';
import { plural, quote } from '../../text/words.ts';
import { type Address, BrokerFailure, type BrokerLink, showAddress } from './broker-link.ts';
import { errorName } from './calls.ts';
import { Cluster, parseServers } from './cluster.ts';
import { explainFailure } from './failures.ts';
import { type Listing, listGroups, OFFSETS_TOPIC } from './list-groups.ts';
import { CoordinatorBusy, committedOffsets, findCoordinators, notAConsumerGroup, observeAll, only } from './observe.ts';
import { type Ends, readEnds, withTraffic } from './offsets.ts';
import type { Security } from './security.ts';
import { topicsOf, toSnapshot } from './snapshot.ts';
import { Survey } from './survey.ts';

const RETRY_MS = 250;
const LEAST_MS_BETWEEN_LOOKS = 250;
const MOST_LOOKS = 120;
/** More groups than this are looked at less often. */
const FEW_GROUPS = 20;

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
    return this.#explained(
      this.#withCoordinator(groupId, async (coordinator) => only(await observeAll(coordinator, [groupId]))),
    );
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
          const committed = only(await committedOffsets(coordinator, [groupId]));
          const metadata = await this.#cluster.metadata(Object.values(topicsOf(seen, committed)).flat());
          const ends = await readEnds(this.#cluster, metadata);
          return { snapshot: toSnapshot(groupId, seen, committed, metadata, ends), ends };
        };
        return this.#explained(this.#withCoordinator(groupId, read));
      }
      if (Date.now() < deadline) continue;
      const state = `${seen.state}, ${plural(seen.members.length, 'member')}`;
      const message = `group ${quote(groupId)} is still rebalancing after ${formatDuration(this.#timeoutMs)} (${state}). Run doctor on it, or raise --timeout.`;
      throw new KafkaRebalanceError('BROKER_REFUSED', message);
    }
  }

  /** Follows one group, or every consumer group, for `sampleMs`. A look that fails is skipped, unless all do. */
  async survey(
    groupId: string | undefined,
    sampleMs: number,
    onLook: () => void,
  ): Promise<{ windows: GroupWindow[]; gaps: string[] }> {
    if (groupId !== undefined) await this.requireGroup(groupId);
    const { groups, gaps } =
      groupId === undefined ? await this.list() : { groups: [{ id: groupId, type: 'consumer' }], gaps: [] };
    const ids = groups.flatMap(({ id, type }) => (type === 'consumer' ? id : []));
    if (ids.length === 0) return { windows: [], gaps };
    const survey = new Survey(this.#cluster, ids);
    const everyMs = Math.max(
      LEAST_MS_BETWEEN_LOOKS,
      sampleMs / (ids.length > FEW_GROUPS ? MOST_LOOKS / 4 : MOST_LOOKS),
    );
    await this.#explained(survey.look());
    for (let lastMs = Date.now(), endMs = lastMs + sampleMs; lastMs < endMs; ) {
      const dueMs = lastMs + 1.5 * everyMs > endMs ? endMs : lastMs + everyMs;
      await sleep(Math.max(0, dueMs - Date.now()));
      lastMs = Math.max(dueMs, Date.now());
      await survey.look().catch((error) => (error instanceof BrokerFailure ? undefined : Promise.reject(error)));
      onLook();
    }
    const results = survey.results();
    if (groupId !== undefined && results[0].looks.length < 2 && results[0].fault) throw results[0].fault;
    return { windows: results.map(({ fault, ...rest }) => ({ ...rest, sampleMs, fault: fault?.message })), gaps };
  }

  close(): void {
    this.#cluster.close();
  }

  /** A coordinator that is away, starting or moving is looked for anew until the timeout. */
  async #withCoordinator<Result>(groupId: string, work: (coordinator: BrokerLink) => Promise<Result>): Promise<Result> {
    for (const deadline = Date.now() + this.#timeoutMs - 2 * RETRY_MS; ; await sleep(RETRY_MS)) {
      let address = this.#coordinators.get(groupId);
      try {
        address ??= only(await findCoordinators(this.#cluster, [groupId]));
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
