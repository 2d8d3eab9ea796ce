import type { Snapshot } from '../../group/snapshot.ts';
import { BrokerFailure, showAddress } from './broker-link.ts';
import { type Answer, errorName } from './calls.ts';
import type { Cluster } from './cluster.ts';

type Metadata = Answer<'Metadata'>;
export type Offsets = Map<string, Map<number, bigint>>;

const CONSUMER = -1;
const READ_UNCOMMITTED = 0;
const LATEST = -1n;

/** Asks each leader for its end offsets. As in Kafka's own tool, a partition without a commit has no lag. */
export async function measureLag(
  cluster: Cluster,
  { brokers, topics }: Metadata,
  committed: Offsets,
): Promise<Pick<Snapshot, 'lag' | 'unmeasured'>> {
  const lag: NonNullable<Snapshot['lag']> = new Map();
  const unmeasured: NonNullable<Snapshot['unmeasured']> = [];
  const perLeader = new Map(brokers.map(({ nodeId }) => [nodeId, new Map<string, number[]>()]));
  for (const { name, partitions } of topics) {
    const topic = String(name);
    for (const { leaderId, partitionIndex: partition } of partitions) {
      const led = perLeader.get(leaderId);
      if (!led) unmeasured.push({ topic, partition, leaderless: true, why: 'it has no leader' });
      else if (committed.get(topic)?.has(partition)) {
        if (!led.has(topic)) led.set(topic, []);
        led.get(topic)?.push(partition);
      }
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
    const ends = new Map(
      answer?.topics.flatMap(({ name, partitions }) => partitions.map((end) => [`${name} ${end.partitionIndex}`, end])),
    );
    for (const [topic, numbers] of led) {
      for (const partition of numbers) {
        const end = ends.get(`${topic} ${partition}`);
        if (end?.errorCode === 0) {
          const behind = Number(end.offset - (committed.get(topic)?.get(partition) ?? end.offset));
          lag.set(topic, (lag.get(topic) ?? new Map()).set(partition, Math.max(0, behind)));
        } else {
          const what = end ? `answered ${errorName(end.errorCode)}` : 'did not answer';
          const why = `broker ${broker.nodeId} at ${showAddress(broker)} ${what}`;
          unmeasured.push({ topic, partition, leaderless: false, why });
        }
      }
    }
  };
  await Promise.all(brokers.map(askLeader));
  return { lag: lag.size > 0 ? lag : undefined, unmeasured };
}
