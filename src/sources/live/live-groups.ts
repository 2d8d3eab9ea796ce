import { setTimeout as sleep } from 'node:timers/promises';
import type { GroupDescription } from '../../diagnose/timeline/description.ts';
import type { Snapshot } from '../../group/snapshot.ts';
import { formatDuration } from '../../text/duration.ts';
import { KafkaRebalanceError } from '../../text/error.ts';
import { didYouMean } from '../../text/suggest.ts';
import { plural, quote } from '../../text/words.ts';
import type { GroupSelection } from '../group-selection.ts';
import { type Address, BrokerFailure, type BrokerLink, showAddress } from './broker-link.ts';
import { errorName } from './calls.ts';
import { Cluster } from './cluster.ts';
import { CoordinatorBusy, findCoordinators, only, TopicsDenied } from './coordinators.ts';
import { committedOffsets, describeGroups, notAConsumerGroup } from './describe-groups.ts';
import { explainFailure } from './failures.ts';
import { type Listing, listGroups, OFFSETS_TOPIC } from './list-groups.ts';
import { type Ends, readEnds, withTraffic } from './offsets.ts';
import type { Security } from './security.ts';
import { requireServers } from './servers.ts';
import { topicsOf, toSnapshot } from './snapshot.ts';
import { Survey, type SurveyOptions } from './survey.ts';

const RETRY_MS = 250;
/** The protocol types of groups that read partitions. */
const READERS = ['consumer', 'streams', 'share'];

/** What a listing adds to a survey. */
export interface Listed {
  /** Why groups may be missing. */
  gaps: string[];
  /** The type of each group that reads no partitions, such as Kafka Connect's workers. */
  otherTypes: string[];
}

/** Reads groups from a cluster. It asks only the brokers that it needs, and ends with an answer or one of our errors. */
export class LiveGroups {
  readonly #servers: Address[];
  readonly #security: Security;
  readonly #timeoutMs: number;
  readonly #cluster: Cluster;
  readonly #coordinators = new Map<string, Address>();

  constructor(servers: string, security: Security, timeoutMs: number) {
    this.#servers = requireServers(servers, '--bootstrap-server', '--command-config');
    this.#security = security;
    this.#timeoutMs = timeoutMs;
    // Half, so that one silent broker leaves time to ask another.
    this.#cluster = new Cluster(this.#servers, security, Math.ceil(timeoutMs / 2));
  }

  /** Gets a token if one is due, so that a failure is told as such and not as the broker's. */
  async logIn(): Promise<void> {
    const { sasl } = this.#security;
    if (sasl?.mechanism === 'OAUTHBEARER') await sasl.token();
  }

  list(): Promise<Listing> {
    return this.#explained(listGroups(this.#cluster));
  }

  /** Undefined when the coordinator has no such group. */
  observe(groupId: string): Promise<GroupDescription | undefined> {
    return this.#explained(
      this.#withCoordinator(groupId, async (coordinator) => only(await describeGroups(coordinator, [groupId]))),
    );
  }

  /** Like `observe`, for a group that must exist. Only its coordinator can say that it does not. */
  async requireGroup(groupId: string): Promise<GroupDescription> {
    // Asking a new cluster for a coordinator would make it create its offsets topic.
    const { topics } = await this.#explained(this.#cluster.metadata([OFFSETS_TOPIC]));
    const isNew = topics.some(({ errorCode }) => errorName(errorCode) === 'UNKNOWN_TOPIC_OR_PARTITION');
    const seen = isNew ? undefined : await this.observe(groupId);
    if (seen) return seen;

    const { groups } = await this.list();
    const listed = groups.find(({ id }) => id === groupId);
    if (listed && !READERS.includes(listed.type)) throw notAConsumerGroup(groupId, listed.type);
    // Some services report their offsets topic as unknown, and have groups all the same.
    const hidden = listed && isNew ? await this.observe(groupId) : undefined;
    if (hidden) return hidden;
    const others = groups.flatMap(({ id }) => (id === groupId ? [] : id));
    const hint = didYouMean(groupId, others, 'Run inspect without --group to list the groups.');
    throw new KafkaRebalanceError('UNKNOWN_GROUP', `the cluster has no group ${quote(groupId)}. ${hint}`);
  }

  /** With `sampleMs` it reads the offsets twice, and adds the traffic in between. */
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
      if (seen.type === 'share' || seen.type === 'streams') throw notAConsumerGroup(groupId, seen.type);
      if (seen.settled) {
        const read = async (coordinator: BrokerLink): Promise<{ snapshot: Snapshot; ends: Ends }> => {
          const { committed } = only(await committedOffsets(coordinator, [groupId]));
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

  newSurvey(options: SurveyOptions): Survey {
    return new Survey(this.#cluster, options);
  }

  /** From now on no message names a broker's address. */
  hideAddresses(): void {
    this.#cluster.hidesAddresses = true;
  }

  /** Refuses a group that is asked for by its id and does not exist, or that this login may not describe. */
  async requireNamed({ named }: GroupSelection): Promise<void> {
    for (const id of named)
      await this.requireGroup(id).catch((error) => (error instanceof TopicsDenied ? undefined : Promise.reject(error)));
  }

  /** Makes the survey follow the selected groups that the cluster lists, and forget those that it no longer has. */
  async followListed(survey: Survey, selection: GroupSelection): Promise<Listed> {
    const listing = await this.list();
    const selected = listing.groups.filter(({ id }) => selection.has(id));
    const readers = new Set(selected.flatMap(({ id, type }) => (READERS.includes(type) ? id : [])));
    // A group is missing from the list while its coordinator moves, too. Only the coordinator can say that it is gone.
    for (const [id, { description }] of survey.timelines) {
      const fault = survey.faults.get(id);
      if (!readers.has(id) && (fault ? !this.mayPass(fault) : description.state === 'Dead')) survey.forget(id);
    }
    survey.follow(readers);
    return { gaps: listing.gaps, otherTypes: selected.flatMap(({ type }) => (READERS.includes(type) ? [] : type)) };
  }

  /** Whether asking again shortly may help. */
  mayPass(fault: KafkaRebalanceError): boolean {
    return fault instanceof CoordinatorBusy || fault.code === 'BROKER_UNREACHABLE';
  }

  /** A poll that fails marks every group as not seen, and throws. */
  async poll(survey: Survey): Promise<void> {
    await this.#explained(survey.poll()).catch((error) => {
      if (error instanceof KafkaRebalanceError) for (const id of survey.timelines.keys()) survey.fail(id, error);
      throw error;
    });
  }

  /** If that fails, the groups are judged by the history that they have. */
  async readFurtherBack(survey: Survey, mostGroups?: number): Promise<void> {
    await this.#explained(survey.readFurtherBack(mostGroups)).catch((error) => {
      if (!(error instanceof KafkaRebalanceError)) throw error;
    });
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
        if (!mayPass || this.#cluster.isClosed || Date.now() > deadline) throw error;
      }
    }
  }

  #explained<Result>(work: Promise<Result>): Promise<Result> {
    return work.catch((error) => {
      if (!(error instanceof BrokerFailure)) throw error;
      const address = this.#cluster.hidesAddresses ? 'a broker' : error.address;
      throw explainFailure(error, address, this.#servers.map(showAddress).includes(error.address), this.#security);
    });
  }
}
