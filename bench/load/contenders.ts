import kafkajs, { type PartitionAssigner } from 'kafkajs';
import { loadAware, sticky } from '../../src/clients/kafkajs/index.ts';

/** As the lag-based assignors that exist: the most lag first, to the member with the fewest partitions and then the least lag. */
const greedyByLag =
  (lags: () => number[]): PartitionAssigner =>
  () => ({
    name: 'lag',
    version: 0,
    protocol: ({ topics }) => ({
      name: 'lag',
      metadata: kafkajs.AssignerProtocol.MemberMetadata.encode({ version: 0, topics, userData: Buffer.alloc(0) }),
    }),
    async assign({ members, topics: [topic] }) {
      const hands = members.map(({ memberId }) => ({ memberId, partitions: [] as number[], lag: 0 }));
      for (const [partition, lag] of [...lags().entries()].sort((left, right) => right[1] - left[1])) {
        const [hand] = hands.sort((a, b) => a.partitions.length - b.partitions.length || a.lag - b.lag);
        hand.partitions.push(partition);
        hand.lag += lag;
      }
      return hands.map(({ memberId, partitions }) => ({
        memberId,
        memberAssignment: kafkajs.AssignerProtocol.MemberAssignment.encode({
          version: 0,
          assignment: { [topic]: partitions },
          userData: Buffer.alloc(0),
        }),
      }));
    },
  });

export interface Contender {
  assigner(lags: () => number[]): PartitionAssigner;
  /** It never rebalances by itself, so it is given a rebalance when load-aware would have one. */
  needsNudge?: boolean;
}

export const CONTENDERS: Record<string, Contender> = {
  "KafkaJS's own": { assigner: () => kafkajs.PartitionAssigners.roundRobin },
  sticky: { assigner: () => sticky },
  'greedy by lag': { assigner: greedyByLag, needsNudge: true },
  'load-aware': { assigner: () => loadAware },
};
