import type { PartitionOffset, Probe } from '../load-watch.ts';
import type { CoordinatorLink } from './link.ts';
import { type ConsumerCluster, fetchLayout } from './metadata.ts';

interface Offsets {
  responses: { topic: string; partitions: { partition: number; offset: string }[] }[];
}

const LATEST = -1;
const READ_UNCOMMITTED = 0;

const offsetsIn = (reply: unknown): PartitionOffset[] =>
  (reply as Offsets).responses.flatMap(({ topic, partitions }) =>
    partitions.map(({ partition, offset }): PartitionOffset => [topic, partition, Number(offset)]),
  );

export interface Connections {
  cluster: ConsumerCluster;
  groupId: string;
  /** For work that may reconnect the cluster after the consumer has disconnected. */
  tidyAfter<Result>(work: Promise<Result>): Promise<Result>;
}

/** Past the cluster's own calls, which would make the consumer depend on topics that it does not read. */
export function probeOf({ cluster, groupId, tidyAfter }: Connections, link: CoordinatorLink): Probe {
  return {
    describe: async () => (await (await link.quick()).describeGroups({ groupIds: [groupId] })).groups[0],
    layout: (topics) => tidyAfter(fetchLayout(cluster, topics)),
    async ends({ nodeId }, led) {
      const topics = [...led].map(([topic, numbers]) => ({
        topic,
        partitions: numbers.map((partition) => ({ partition, timestamp: LATEST })),
      }));
      const broker = await tidyAfter(cluster.findBroker({ nodeId: String(nodeId) }));
      const lister = broker as unknown as { listOffsets(request: object): Promise<unknown> };
      return offsetsIn(await tidyAfter(lister.listOffsets({ isolationLevel: READ_UNCOMMITTED, topics })));
    },
    async commits(all) {
      const topics = [...all].map(([topic, numbers]) => ({
        topic,
        partitions: numbers.map((partition) => ({ partition })),
      }));
      return offsetsIn(await (await link.quick()).offsetFetch({ groupId, topics }));
    },
  };
}
