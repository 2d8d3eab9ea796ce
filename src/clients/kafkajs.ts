import type { GroupMember, PartitionAssigner } from 'kafkajs';
import { resolveStrategy, type Strategy } from '../assignors/strategies.ts';
import { leadGroup, subscribedTopics } from '../protocol/lead.ts';
import { encodeStickyUserData, encodeSubscription, NEWEST_VERSION } from '../protocol/messages.ts';
import { freshSeed } from '../seed.ts';
import { tapInto } from './kafkajs-cluster.ts';
import { asBuffer } from './topic-layout.ts';

export interface AssignerOptions {
  /** This member's rack, as `client.rack` in Java. */
  rack?: string | undefined;
}

/** An entry for `partitionAssigners`, from a strategy's name or a custom assignor. */
export function fromAssignor(strategy: Strategy, { rack }: AssignerOptions = {}): PartitionAssigner {
  const assignor = resolveStrategy(strategy);
  return ({ cluster, logger }) => {
    const tap = tapInto(cluster);
    return {
      name: assignor.name,
      version: NEWEST_VERSION,

      // KafkaJS has stopped reading by now, and would not rejoin for what a cooperative leader withheld. So it declares
      // nothing as owned, and names its last assignment in user data.
      protocol({ topics }) {
        const last = assignor.usesClaims ? tap.last : undefined;
        const userData = last && encodeStickyUserData(last);
        const metadata = encodeSubscription({ topics, userData, generation: last?.generation, rack });
        return { name: assignor.name, metadata: asBuffer(metadata) };
      },

      async assign(group) {
        const members = group.members.map((member: GroupMember & { groupInstanceId?: string | null }) => ({
          id: member.memberId,
          instanceId: member.groupInstanceId,
          metadata: member.memberMetadata,
        }));
        const assignments = leadGroup({
          strategy: assignor,
          members,
          ...(await tap.layoutOf(subscribedTopics(members))),
          seed: freshSeed(),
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
