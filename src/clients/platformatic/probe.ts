import type { DescribedGroup, PartitionOffset, Probe } from '../load-watch.ts';
import type { BrokerAddress } from '../topic-layout.ts';
import { type Callback, type Consumer, hidden } from './consumer.ts';
import { fetchLayout } from './metadata.ts';

const CONSUMER = -1;
const READ_UNCOMMITTED = 0;
const LATEST = -1n;

interface Ends {
  topics: { name: string; partitions: { partitionIndex: number; offset: bigint }[] }[];
}

/** Past the client's own `listOffsets`, whose failures clear the metadata that its fetches need. */
export function probeOf(consumer: Consumer): Probe {
  const ask = <Reply>(broker: BrokerAddress | undefined, call: string, ...fields: unknown[]): Promise<Reply> =>
    new Promise((resolve, reject) => {
      if (!broker) return reject(new Error('the coordinator is not known'));
      const done: Callback<Reply> = (error, reply) => (error ? reject(error) : resolve(reply as Reply));
      hidden(consumer, 'getConnection')({ host: broker.host, port: broker.port }, (error, connection) => {
        if (error) return reject(error);
        hidden(consumer, 'getApi')(call, (error, api) => (api ? api(connection, ...fields, done) : reject(error)));
      });
    });
  return {
    async describe() {
      const coordinator = consumer.currentMetadata?.brokers.get(Number(consumer.coordinatorId));
      type Reply = { groups: (DescribedGroup & { groupState: string })[] };
      const [group] = (await ask<Reply>(coordinator, 'DescribeGroups', [consumer.groupId], false)).groups;
      return group && { state: group.groupState, members: group.members };
    },
    layout: (topics) => fetchLayout(consumer, topics),
    async ends(leader, led) {
      const request = [...led].map(([name, numbers]) => ({
        name,
        partitions: numbers.map((partitionIndex) => ({ partitionIndex, currentLeaderEpoch: -1, timestamp: LATEST })),
      }));
      const { topics } = await ask<Ends>(leader, 'ListOffsets', CONSUMER, READ_UNCOMMITTED, request);
      return topics.flatMap(({ name, partitions }) =>
        partitions.map(({ partitionIndex, offset }): PartitionOffset => [name, partitionIndex, Number(offset)]),
      );
    },
    async commits(all) {
      const topics = [...all].map(([topic, partitions]) => ({ topic, partitions }));
      return [...(await consumer.listCommittedOffsets({ topics }))].flatMap(([topic, offsets]) =>
        offsets.map((offset, partition): PartitionOffset => [topic, partition, Number(offset)]),
      );
    },
  };
}
