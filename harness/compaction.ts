import { randomUUID } from 'node:crypto';
import { Connection, deleteGroupsV2, incrementalAlterConfigsV1, offsetCommitV8 } from '@platformatic/kafka';
import kafkajs from 'kafkajs';
import { Cluster } from '../src/sources/live/cluster.ts';
import { offsetsPartitionOf } from '../src/sources/live/history/offsets-partition.ts';
import { LATEST, Leaders } from '../src/sources/live/leaders.ts';
import { OFFSETS_TOPIC } from '../src/sources/live/list-groups.ts';
import { parseServers } from '../src/sources/live/servers.ts';
import { until } from './until.ts';

const [TOPIC, BROKER] = [2, 4] as const;
const [SET, DELETE] = [0, 1] as const;
const DELETE_HORIZON = 0x40;
/** Each write rolls a segment, and the cleaner takes it at once. */
const EAGER = [
  [TOPIC, OFFSETS_TOPIC, { 'segment.ms': '1', 'min.cleanable.dirty.ratio': '0' }],
  [BROKER, '', { 'log.cleaner.backoff.ms': '100' }],
] as const;

/**
 * Leaves every partition of the offsets topic as on a cluster that has run for a while: compacted up to now, and with the
 * tombstones of a deleted group in a batch that has a delete horizon. For one broker of Kafka 3.1 or later, on a plain listener.
 */
export async function compactOffsetsTopic(bootstrap: string): Promise<void> {
  const [address] = parseServers(bootstrap) ?? [];
  const admin = new kafkajs.Kafka({ brokers: [bootstrap], logLevel: kafkajs.logLevel.NOTHING }).admin();
  const [connection, cluster] = [new Connection('compaction'), new Cluster([address], {}, 10_000)];
  const topic = `compaction-${randomUUID()}`;
  try {
    await new Promise((resolve) => connection.connect(address.host, address.port, resolve));
    await admin.connect();
    await admin.createTopics({ topics: [{ topic, numPartitions: 1 }], waitForLeaders: false });
    // The first question about a group makes the offsets topic.
    await until(() => admin.describeGroups([topic]).catch(() => false), 'a coordinator');
    const leaders = new Leaders(cluster, await cluster.metadata([OFFSETS_TOPIC]));
    const partitions = leaders.partitionsOf(OFFSETS_TOPIC);
    const ends = await leaders.listOffsets(partitions, () => LATEST);
    const asked = partitions.map((each, at) => ({ ...each, offset: 'why' in ends[at] ? 0 : ends[at].offset }));
    await configure(connection, SET);
    let round = 0;
    await until(async () => {
      // The cleaner leaves the active segment alone, so a later round has to roll the tombstones out of it.
      await makeAndDelete(connection, topic, oneGroupEach(`${topic}-${round++}`, partitions.length));
      const fetched = await leaders.fetch(asked, { each: 2 ** 20, inAll: 2 ** 26 }, 'read_uncommitted');
      return fetched.every((each) => 'bytes' in each && hasDeleteHorizon(each.bytes));
    }, `a delete horizon in each partition of ${OFFSETS_TOPIC}`);
    await configure(connection, DELETE);
    await admin.deleteTopics({ topics: [topic] });
  } finally {
    connection.socket?.destroy();
    cluster.close();
    await admin.disconnect();
  }
}

function configure(connection: Connection, configOperation: typeof SET | typeof DELETE): Promise<unknown> {
  const resources = EAGER.map(([resourceType, resourceName, settings]) => ({
    resourceType,
    resourceName,
    configs: Object.entries(settings).map(([name, value]) =>
      configOperation === SET ? { name, configOperation, value } : { name, configOperation },
    ),
  }));
  return incrementalAlterConfigsV1.api.async(connection, resources, false);
}

function oneGroupEach(prefix: string, partitions: number): string[] {
  const ids = new Map<number, string>();
  for (let at = 0; ids.size < partitions; at++) ids.set(offsetsPartitionOf(prefix + at, partitions), prefix + at);
  return [...ids.values()];
}

async function makeAndDelete(connection: Connection, name: string, groupIds: string[]): Promise<void> {
  const partitions = [{ partitionIndex: 0, committedOffset: 0n, committedLeaderEpoch: -1, committedMetadata: null }];
  const commit = (id: string): Promise<unknown> =>
    offsetCommitV8.api.async(connection, id, -1, '', null, [{ name, partitions }]).catch(() => false);
  for (const id of groupIds) await until(() => commit(id), 'a commit');
  await deleteGroupsV2.api.async(connection, groupIds);
}

/** A batch has its length at byte 8, and the low byte of its attributes at 22. */
function hasDeleteHorizon(bytes: Buffer): boolean {
  for (let at = 0; at + 22 < bytes.length; at += 12 + bytes.readInt32BE(at + 8))
    if (bytes[at + 22] & DELETE_HORIZON) return true;
  return false;
}
