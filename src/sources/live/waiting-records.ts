// What it is that waits on a partition: a record, only aborted ones, or an open transaction. And how long it is kept.

import { sumOf } from '../../algorithms/aggregates.ts';
import type { NextRecord, Retention, TopicPartition } from '../../diagnose/timeline/events.ts';
import { BrokerFailure } from './broker-link.ts';
import type { Answer } from './calls.ts';
import type { Cluster } from './cluster.ts';
import type { FetchedPartition } from './codecs.ts';
import { byPartition, type GroupPartition, ownedFirst } from './group-partitions.ts';
import type { Leaders } from './leaders.ts';
import { batchesIn } from './record-batches.ts';

type Transactions = Answer<'DescribeTransactions'>['transactionStates'];

/** A commit that has moved more recently shows by itself that there is nothing in its way. */
const STILL_MS = 5000;
/** A batch's header is enough, so the first round asks for little. Later ones get past large batches and long aborts. */
const ROUND_BYTES = [16_384, 131_072, 1_048_576, 1_048_576];
const FETCH_BYTES = 4 * 2 ** 20;
const TOPIC_RESOURCE = 2;

const nameOnly = ({ topic, partition }: TopicPartition): TopicPartition => ({ topic, partition });

/** The first offset from `offset` on that a read_committed consumer is given. */
export function nextRecordIn(
  { bytes, aborted }: Pick<FetchedPartition, 'bytes' | 'aborted'>,
  from: number,
): Omit<NextRecord, 'commit'> {
  let [offset, open] = [from, aborted];
  for (const batch of batchesIn(bytes)) {
    const isOwn = ({ producerId, firstOffset }: (typeof aborted)[number]): boolean =>
      producerId === batch.producerId && firstOffset <= batch.lastOffset;
    if (batch.isControl) open = open.filter((each) => !isOwn(each));
    else if (batch.lastOffset >= from && batch.records > 0 && !(batch.isTransactional && open.some(isOwn)))
      return { offset: Math.max(from, batch.firstOffset), isFound: true };
    offset = Math.max(offset, batch.lastOffset + 1);
  }
  return { offset, isFound: false };
}

/** Fetches at each commit that stands still, and reads only the headers of the batches. */
export async function findNextRecords(leaders: Leaders, readings: GroupPartition[]): Promise<void> {
  const isOpen = ([{ nowMs }, partition]: GroupPartition): boolean =>
    !partition.isRecordSeen &&
    (partition.position ?? Infinity) < (partition.lastStable ?? 0) &&
    nowMs - (partition.commits.unchangedSinceMs ?? nowMs) >= STILL_MS &&
    leaders.allows(partition.topic, 'Read');
  // A request takes one offset for each partition, and those that a member holds matter most.
  let open = ownedFirst(readings);
  for (const each of ROUND_BYTES) {
    open = open.filter(isOpen);
    const sharing = byPartition(open);
    const asked = sharing.map(([[, partition]]) => ({ ...nameOnly(partition), offset: Number(partition.position) }));
    if (asked.length === 0) return;
    const outcomes = await leaders.fetch(asked, { each, inAll: FETCH_BYTES }, 'read_committed');
    for (const [at, outcome] of outcomes.entries()) {
      // A later poll asks again.
      if ('why' in outcome || 'throttleMs' in outcome) continue;
      const next = nextRecordIn(outcome, asked[at].offset);
      for (const [timeline, partition] of sharing[at].filter(([, { position }]) => position === asked[at].offset)) {
        const nextRecord = { commit: Number(partition.commits.latest), ...next };
        timeline.add({ type: 'next-record', ...nameOnly(partition), nextRecord });
      }
    }
  }
}

/** Names the producers of the transactions that have held a group back since the poll before. */
export async function findTransactions(cluster: Cluster, leaders: Leaders, readings: GroupPartition[]): Promise<void> {
  const held = readings.filter(
    ([{ nowMs }, each]) =>
      each.isHeldBack &&
      nowMs - (each.waitingSinceMs ?? nowMs) >= STILL_MS &&
      (each.transaction?.firstOffset !== each.lastStable || each.transaction?.isAlone) &&
      leaders.allows(each.topic, 'Read'),
  );
  const sharing = byPartition(held);
  if (sharing.length === 0) return;
  const outcomes = await leaders.ask(
    sharing.map(([[, partition]]) => partition),
    async (leader, topics) => {
      if ((await leader.versionOf('DescribeProducers')) === undefined) return [];
      const request = topics.map(([name, list]) => ({
        name,
        partitionIndexes: list.map(({ partition }) => partition),
      }));
      const answer = await leader.ask('DescribeProducers', request);
      return answer.topics.flatMap(({ name, partitions }) =>
        partitions.map((each) => ({ ...each, topic: name, partition: each.partitionIndex })),
      );
    },
  );
  const open = outcomes.map((outcome) =>
    'why' in outcome ? [] : outcome.activeProducers.filter((each) => each.currentTxnStartOffset >= 0n),
  );
  const producers = open.map((all, at) =>
    all.find((each) => Number(each.currentTxnStartOffset) === sharing[at][0][1].lastStable),
  );
  const described = await describeTransactions(
    cluster,
    leaders,
    producers.flatMap((each) => each?.producerId ?? []),
  );
  // A partition learns the epoch of a producer's coordinator from that producer's first marker.
  const isFirst = ({ coordinatorEpoch }: { coordinatorEpoch: number }): boolean => coordinatorEpoch < 0;
  for (const [at, producer] of producers.entries()) {
    const { transactionalId, transactionTimeoutMs } =
      described.find((each) => each.producerId === producer?.producerId) ?? {};
    for (const [timeline, partition] of sharing[at]) {
      const transaction = {
        firstOffset: Number(partition.lastStable),
        producerId: producer?.producerId.toString(),
        transactionalId,
        timeoutMs: transactionTimeoutMs,
        isFirst: producer !== undefined && isFirst(producer),
        // In a first transaction, the sequence numbers count its records.
        isAlone: sumOf(open[at], (each) => (isFirst(each) ? each.lastSequence + 1 : 0)) >= (partition.lag ?? Infinity),
      };
      timeline.add({ type: 'transaction', ...nameOnly(partition), transaction });
    }
  }
}

const unlessAway = (error: unknown): undefined => {
  if (!(error instanceof BrokerFailure)) throw error;
  return undefined;
};

/** Any broker can be a transaction's coordinator. Each lists only the ids that this login may describe. */
async function describeTransactions(cluster: Cluster, leaders: Leaders, producerIds: bigint[]): Promise<Transactions> {
  const ask = async (broker: Leaders['metadata']['brokers'][number]): Promise<Transactions> => {
    const link = cluster.at(broker);
    // Both requests came with Kafka 3.0.
    if (producerIds.length === 0 || (await link.versionOf('DescribeTransactions')) === undefined) return [];
    const listed = await link.ask('ListTransactions', [], producerIds, -1n, null);
    const ids = listed.transactionStates.map(({ transactionalId }) => transactionalId);
    return ids.length > 0 ? (await link.ask('DescribeTransactions', ids)).transactionStates : [];
  };
  const described = await Promise.all(leaders.metadata.brokers.map((broker) => ask(broker).catch(unlessAway)));
  return described.flatMap((each) => each ?? []).filter(({ errorCode }) => errorCode === 0);
}

/** The retention settings of these topics, as far as the login may read them. */
export async function readRetention(
  cluster: Cluster,
  leaders: Leaders,
  topics: string[],
): Promise<Map<string, Retention>> {
  const configurationKeys = ['cleanup.policy', 'retention.ms', 'retention.bytes'];
  const resources = topics
    .filter((topic) => leaders.allows(topic, 'DescribeConfigs'))
    .map((resourceName) => ({ resourceType: TOPIC_RESOURCE, resourceName, configurationKeys }) as const);
  if (resources.length === 0) return new Map();
  const answer = await cluster
    .askAny(async (link) =>
      (await link.versionOf('DescribeConfigs')) === undefined
        ? undefined
        : link.ask('DescribeConfigs', resources, false, false),
    )
    .catch(unlessAway);
  const retentions = new Map<string, Retention>();
  for (const { resourceName, errorCode, configs } of answer?.results ?? []) {
    leaders.noteError(resourceName, 'DescribeConfigs', errorCode);
    const [policy, ms, bytes] = configurationKeys.map(
      (key) => configs.find(({ name }) => name === key)?.value ?? undefined,
    );
    if (errorCode !== 0 || policy === undefined) continue;
    const deletes = policy.includes('delete');
    retentions.set(resourceName, {
      ms: deletes && Number(ms) >= 0 ? Number(ms) : undefined,
      isBySize: deletes && Number(bytes) >= 0,
    });
  }
  return retentions;
}
