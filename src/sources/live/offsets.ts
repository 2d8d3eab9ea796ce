import type { Snapshot } from '../../group/snapshot.ts';
import { BrokerFailure, showAddress } from './broker-link.ts';
import { type Answer, errorName } from './calls.ts';
import type { Cluster } from './cluster.ts';

type Metadata = Answer<'Metadata'>;
export type Offsets = Map<string, Map<number, number>>;

export interface Ends {
  atMs: number;
  offsets: Offsets;
  missing: NonNullable<Snapshot['unmeasured']>;
}

const CONSUMER = -1;
const READ_UNCOMMITTED = 0;
const LATEST = -1n;

/** Asks each leader for its end offsets. */
export async function readEnds(cluster: Cluster, { brokers, topics }: Metadata): Promise<Ends> {
  const ends: Ends = { atMs: Date.now(), offsets: new Map(), missing: [] };
  const perLeader = new Map(brokers.map(({ nodeId }) => [nodeId, new Map<string, number[]>()]));
  for (const { name, partitions } of topics) {
    const topic = String(name);
    ends.offsets.set(topic, new Map());
    for (const { leaderId, partitionIndex: partition } of partitions) {
      const led = perLeader.get(leaderId);
      if (!led) ends.missing.push({ topic, partition, leaderless: true, why: 'it has no leader' });
      else if (led.has(topic)) led.get(topic)?.push(partition);
      else led.set(topic, [partition]);
    }
  }
  const askLeader = async (broker: Metadata['brokers'][number]): Promise<void> => {
    const led = [...(perLeader.get(broker.nodeId) ?? [])];
    if (led.length === 0) return;
    const request = led.map(([name, numbers]) => ({
      name,
      partitions: numbers.map((partitionIndex) => ({ partitionIndex, currentLeaderEpoch: -1, timestamp: LATEST })),
    }));
    const answer = await cluster
      .at(broker)
      .ask('ListOffsets', CONSUMER, READ_UNCOMMITTED, request)
      .catch((error) => (error instanceof BrokerFailure ? undefined : Promise.reject(error)));
    if (answer) ends.atMs = Date.now();
    const answered = new Map(
      answer?.topics.flatMap(({ name, partitions }) => partitions.map((end) => [`${name} ${end.partitionIndex}`, end])),
    );
    for (const [topic, numbers] of led) {
      for (const partition of numbers) {
        const end = answered.get(`${topic} ${partition}`);
        if (end?.errorCode === 0) ends.offsets.get(topic)?.set(partition, Number(end.offset));
        else {
          const what = end ? `answered ${errorName(end.errorCode)}` : 'did not answer';
          const why = `broker ${broker.nodeId} at ${showAddress(broker)} ${what}`;
          ends.missing.push({ topic, partition, leaderless: false, why });
        }
      }
    }
  };
  await Promise.all(brokers.map(askLeader));
  return ends;
}

/** As in Kafka's own tool, a partition without a commit has no lag. */
export function lagIn(
  { offsets, missing }: Ends,
  committed: Offsets,
  topics: string[],
): Pick<Snapshot, 'lag' | 'unmeasured'> {
  const lag: Offsets = new Map();
  for (const topic of topics) {
    for (const [partition, commit] of committed.get(topic) ?? []) {
      const end = offsets.get(topic)?.get(partition);
      if (end !== undefined) lag.set(topic, (lag.get(topic) ?? new Map()).set(partition, Math.max(0, end - commit)));
    }
  }
  const wanted = new Set(topics);
  const unmeasured = missing.filter(
    ({ topic, partition, leaderless }) => wanted.has(topic) && (leaderless || committed.get(topic)?.has(partition)),
  );
  return { lag: lag.size > 0 ? lag : undefined, unmeasured };
}

/** Adds the traffic between two readings to a snapshot, if both have every partition of the group's. */
export function withTraffic(snapshot: Snapshot, earlier: Ends, later: Ends): Snapshot {
  const sampleMs = later.atMs - earlier.atMs;
  const perPartition = (amountOf: (topic: string, partition: number) => number): Record<string, number[]> =>
    Object.fromEntries(
      Object.entries(snapshot.group.topics).map(([topic, length]) => [
        topic,
        Array.from({ length }, (_, at) => amountOf(topic, at)),
      ]),
    );
  const produce = perPartition((topic, at) => {
    const records = Number(later.offsets.get(topic)?.get(at)) - Number(earlier.offsets.get(topic)?.get(at));
    return Number(((1000 * records) / sampleMs).toPrecision(4));
  });
  if (!Object.values(produce).every((rates) => rates.every((rate) => rate >= 0))) {
    const note = 'Traffic is left out, since some partitions could not be read at both ends of the sample.';
    return { ...snapshot, notes: [...snapshot.notes, note] };
  }
  const backlog = perPartition((topic, at) => snapshot.lag?.get(topic)?.get(at) ?? 0);
  return { ...snapshot, group: { ...snapshot.group, produce, backlog }, sampleMs };
}
