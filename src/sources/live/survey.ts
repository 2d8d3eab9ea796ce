import type { Look } from '../../diagnose/doctor/window.ts';
import { GONE, type Observation } from '../../diagnose/watch.ts';
import type { Snapshot } from '../../group/snapshot.ts';
import { KafkaRebalanceError } from '../../text/error.ts';
import { type Address, BrokerFailure, showAddress } from './broker-link.ts';
import type { Answer } from './calls.ts';
import type { Cluster } from './cluster.ts';
import { committedOffsets, findCoordinators, observeAll, type PerGroup } from './observe.ts';
import { type Ends, type Offsets, readEnds, withTraffic } from './offsets.ts';
import { topicsOf, toSnapshot } from './snapshot.ts';

/** Keeps a request and its reply small. */
const GROUPS_PER_REQUEST = 250;

interface Sighting {
  seen: Observation;
  committed: Offsets;
}

interface Followed {
  looks: Look[];
  /** Its last look as a settled group, with members if it had any. The broker hides owners at other times. */
  settled?: Observation;
  first?: Ends;
  last?: Sighting & { metadata: Answer<'Metadata'>; ends: Ends };
  /** Why the last look failed. */
  fault?: Error | undefined;
}

/** Looks at many groups at once, again and again. The number of requests follows the brokers, and hardly the groups. */
export class Survey {
  readonly #cluster: Cluster;
  readonly #groups: Map<string, Followed>;
  readonly #coordinators = new Map<string, Address>();

  constructor(cluster: Cluster, groupIds: string[]) {
    this.#cluster = cluster;
    this.#groups = new Map(groupIds.map((id) => [id, { looks: [] }]));
  }

  /** A group that cannot be seen this time is left out of this look. */
  async look(): Promise<void> {
    const sightings = await this.#sight();
    const topics = new Set<string>();
    for (const [id, { seen, committed }] of sightings) {
      const group = this.#groups.get(id) as Followed;
      if (seen.settled && (seen.members.length > 0 || !group.settled)) group.settled = seen;
      for (const topic of Object.values(topicsOf(group.settled ?? seen, committed)).flat()) topics.add(topic);
    }
    const metadata = await this.#cluster.metadata([...topics]);
    const ends = await readEnds(this.#cluster, metadata);
    for (const [id, { seen, committed }] of sightings) {
      const group = this.#groups.get(id) as Followed;
      group.looks.push({ atMs: ends.atMs, seen, commits: committed, ends: ends.offsets });
      group.first ??= ends;
      group.last = { seen, committed, metadata, ends };
    }
  }

  results(): { id: string; looks: Look[]; snapshot: Snapshot | undefined; fault: Error | undefined }[] {
    return [...this.#groups].map(([id, { looks, settled, first, last, fault }]) => {
      if (!first || !last) return { id, looks, snapshot: undefined, fault };
      const standing = settled ?? { ...last.seen, members: [] };
      const snapshot = toSnapshot(id, standing, last.committed, last.metadata, last.ends);
      return { id, looks, fault, snapshot: looks.length > 1 ? withTraffic(snapshot, first, last.ends) : snapshot };
    });
  }

  async #sight(): Promise<Map<string, Sighting>> {
    const lost = [...this.#groups.keys()].filter((id) => !this.#coordinators.has(id));
    for (const ids of inBatches(lost))
      for (const [id, address] of this.#answered(await findCoordinators(this.#cluster, ids)))
        this.#coordinators.set(id, address);
    const perBroker = new Map<string, string[]>();
    for (const [id, address] of this.#coordinators) {
      if (!perBroker.has(showAddress(address))) perBroker.set(showAddress(address), []);
      perBroker.get(showAddress(address))?.push(id);
    }
    const sightings = new Map<string, Sighting>();
    const askBatch = async (ids: string[]): Promise<void> => {
      const link = this.#cluster.at(this.#coordinators.get(ids[0]) as Address);
      try {
        const [observed, commits] = [await observeAll(link, ids), await committedOffsets(link, ids)];
        const seenOf = new Map(this.#answered(observed));
        for (const [id, committed] of this.#answered(commits)) {
          if (!seenOf.has(id)) continue;
          sightings.set(id, { seen: seenOf.get(id) ?? GONE, committed });
          Object.assign(this.#groups.get(id) as Followed, { fault: undefined });
        }
      } catch (error) {
        if (!(error instanceof BrokerFailure)) throw error;
        this.#answered(
          new Map(
            ids.map((id) => [
              id,
              new KafkaRebalanceError('BROKER_UNREACHABLE', `its coordinator at ${error.address} did not answer.`),
            ]),
          ),
        );
      }
    };
    await Promise.all([...perBroker.values()].flatMap(inBatches).map(askBatch));
    return sightings;
  }

  /** The coordinator of a group without an answer is looked up anew. */
  #answered<Value>(answers: PerGroup<Value>): [string, Value][] {
    return [...answers].flatMap(([id, answer]): [string, Value][] => {
      if (!(answer instanceof KafkaRebalanceError)) return [[id, answer]];
      Object.assign(this.#groups.get(id) as Followed, { fault: answer });
      this.#coordinators.delete(id);
      return [];
    });
  }
}

const inBatches = (ids: string[]): string[][] =>
  Array.from({ length: Math.ceil(ids.length / GROUPS_PER_REQUEST) }, (_, at) =>
    ids.slice(at * GROUPS_PER_REQUEST, (at + 1) * GROUPS_PER_REQUEST),
  );
