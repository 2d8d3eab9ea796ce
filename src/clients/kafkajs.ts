import type { Assignor } from '../assignors/assignor.ts';
import { keepingReplyPartitions } from '../assignors/reply-partitions.ts';
import { resolveStrategy, type Strategy } from '../assignors/strategies.ts';
import { leadGroup, subscribedTopics } from '../protocol/lead.ts';
import { encodeStickyUserData, encodeSubscription, NEWEST_VERSION } from '../protocol/messages.ts';
import { freshSeed } from '../seed.ts';
import { tapInto } from './kafkajs-cluster.ts';
import { asBuffer } from './topic-layout.ts';

export interface AssignerOptions {
  /** This member's rack, as `client.rack` in Java. */
  rack?: string | undefined;
  /** The topics bring replies to a NestJS gateway. The default is true when all their names end in `.reply`. */
  replies?: boolean | undefined;
}

/** Spelt out, since NestJS has its own copy of KafkaJS's types, and this must fit both. */
export type PartitionAssigner = (consumer: {
  cluster: object;
  logger: { warn(message: string, extra?: object): void };
}) => {
  name: string;
  version: number;
  protocol(subscription: { topics: string[] }): { name: string; metadata: Buffer };
  assign(group: {
    members: { memberId: string; memberMetadata: Buffer; groupInstanceId?: string | null }[];
    topics: string[];
  }): Promise<{ memberId: string; memberAssignment: Buffer }[]>;
};

/** An entry for `partitionAssigners`, from a strategy's name or a custom assignor. */
export function fromAssignor(strategy: Strategy, { rack, replies }: AssignerOptions = {}): PartitionAssigner {
  const assignor = resolveStrategy(strategy);
  const assignorFor = (topics: string[]): Assignor =>
    (replies ?? (topics.length > 0 && topics.every((topic) => topic.endsWith('.reply'))))
      ? keepingReplyPartitions(assignor)
      : assignor;
  return ({ cluster, logger }) => {
    const tap = tapInto(cluster);
    return {
      name: assignor.name,
      version: NEWEST_VERSION,

      // KafkaJS has stopped reading by now, and would not rejoin for what a cooperative leader withheld. So it declares
      // nothing as owned, and names its last assignment in user data.
      protocol({ topics }) {
        const last = assignorFor(topics).usesClaims ? tap.last : undefined;
        const userData = last && encodeStickyUserData(last);
        const metadata = encodeSubscription({ topics, userData, generation: last?.generation, rack });
        return { name: assignor.name, metadata: asBuffer(metadata) };
      },

      async assign(group) {
        const members = group.members.map((member) => ({
          id: member.memberId,
          instanceId: member.groupInstanceId,
          metadata: member.memberMetadata,
        }));
        const topics = subscribedTopics(members);
        const assignments = leadGroup({
          strategy: assignorFor(topics),
          members,
          ...(await tap.layoutOf(topics)),
          seed: freshSeed(),
          onNote: (text) => logger.warn(text),
          onUnreadable: (memberId, error) => logger.warn(`Ignoring a member's claims: ${error.message}`, { memberId }),
        });
        return assignments.map(({ id, assignment }) => ({ memberId: id, memberAssignment: asBuffer(assignment) }));
      },
    };
  };
}

export const range: PartitionAssigner = fromAssignor('range');
export const roundRobin: PartitionAssigner = fromAssignor('roundrobin');
export const sticky: PartitionAssigner = fromAssignor('sticky');
export const cooperativeSticky: PartitionAssigner = fromAssignor('cooperative-sticky');
export const random: PartitionAssigner = fromAssignor('random');
