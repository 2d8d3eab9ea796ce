import type { Assignor } from '../../assignors/assignor.ts';
import { keepingReplyPartitions } from '../../assignors/reply-partitions.ts';
import { resolveStrategy, type Strategy, usesTraffic, withTolerance } from '../../assignors/strategies.ts';
import { subscribedTopics } from '../../protocol/lead.ts';
import {
  encodeCooperativeUserData,
  encodeStickyUserData,
  encodeSubscription,
  NEWEST_VERSION,
  type StickyUserData,
} from '../../protocol/messages.ts';
import { freshSeed } from '../../seed.ts';
import { invalid } from '../../text/error.ts';
import type { LoadOptions } from '../load-role.ts';
import { LoadRole, loadTermsOf } from '../load-role.ts';
import type { OnRebalance } from '../rebalance-report.ts';
import { asBuffer } from '../topic-layout.ts';
import { tapInto } from './cluster.ts';
import { assignorFailed } from './errors.ts';
import type { GroupAssignment, JoinReply } from './link.ts';
import type { Logger } from './member.ts';
import { fetchLayout } from './metadata.ts';

export type { RebalanceReport } from '../rebalance-report.ts';

export interface AssignerOptions extends LoadOptions {
  /** This member's rack, as `client.rack` in Java. */
  rack?: string | undefined;
  /** Makes the member static, as `group.instance.id` in Java. No two running members may have the same. */
  instanceId?: string | undefined;
  /** Told of each rebalance when the group has answered. It cannot delay one. */
  onRebalance?: OnRebalance | undefined;
  /** The topics bring replies to a NestJS gateway. The default is true when all their names end in `.reply`. */
  replies?: boolean | undefined;
}

/** Spelt out, since NestJS has its own copy of KafkaJS's types, and this must fit both. */
export type PartitionAssigner = (consumer: { cluster: object; groupId: string; logger: Logger }) => {
  name: string;
  version: number;
  protocol(subscription: { topics: string[] }): { name: string; metadata: Buffer };
  assign(group: { members: JoinReply['members']; topics: string[] }): Promise<GroupAssignment>;
};

/** An entry for `partitionAssigners`, from a strategy's name or a custom assignor. */
export function fromAssignor(
  strategy: Strategy,
  { rack, instanceId, onRebalance, replies, ...loadOptions }: AssignerOptions = {},
): PartitionAssigner {
  const assignor = withTolerance(resolveStrategy(strategy), loadOptions.tolerance);
  const loadTerms = loadTermsOf(loadOptions);
  if (instanceId !== undefined && !/^[\w.-]{1,249}$/.test(instanceId))
    throw invalid(
      'instanceId must be 1 to 249 letters, digits, dots, dashes or underscores. Leave it out for a dynamic member.',
    );
  const assignorFor = (topics: string[]): Assignor =>
    (replies ?? (topics.length > 0 && topics.every((topic) => topic.endsWith('.reply'))))
      ? keepingReplyPartitions(assignor)
      : assignor;

  return ({ cluster, groupId, logger }) => {
    const tap = tapInto(cluster, groupId, logger);

    const load = new LoadRole(loadTerms);
    // A member that has stopped owns nothing, and names its last assignment in user data.
    const subscription = (topics: string[], holding: StickyUserData | undefined): Buffer => {
      const claims = holding ?? (assignorFor(topics).usesClaims ? tap.last : undefined);
      const remembered = claims && !holding ? encodeStickyUserData(claims) : null;
      // Java's cooperative assignor reads the first bytes of user data as the generation.
      const plain = holding ? encodeCooperativeUserData(holding.generation) : remembered;
      const userData = usesTraffic(assignor) ? load.userData(remembered) : plain;
      return asBuffer(
        encodeSubscription({ topics, userData, owned: holding?.owned, generation: claims?.generation, rack }),
      );
    };

    const assign = async (joined: JoinReply['members']): Promise<GroupAssignment> => {
      if (joined.length === 0) return [];
      const members = joined.map((each) => ({
        id: each.memberId,
        instanceId: each.groupInstanceId,
        metadata: each.memberMetadata,
      }));
      const topics = subscribedTopics(members);
      const layout = await (tap.member?.layoutOf(topics) ?? fetchLayout(tap.cluster, topics));
      try {
        return load
          .lead(
            {
              strategy: assignorFor(topics),
              members,
              ...layout,
              seed: freshSeed(),
              onNote: (text) => logger.warn(text),
              onUnreadable: (memberId, error) =>
                logger.warn(`Ignoring a member's claims: ${error.message}`, { memberId }),
            },
            tap.member?.driver.joined?.memberId,
          )
          .map(({ id, assignment }) => ({ memberId: id, memberAssignment: asBuffer(assignment) }));
      } catch (error) {
        throw assignorFailed(error);
      }
    };

    const { name, cooperative } = assignor;
    tap.assigners.set(name, { cooperative, instanceId, onRebalance, load, assignorFor, subscription, assign });
    return {
      name,
      version: NEWEST_VERSION,
      protocol({ topics }) {
        tap.topics = topics;
        return { name, metadata: subscription(topics, undefined) };
      },
      assign: ({ members }) => assign(members),
    };
  };
}

export const range: PartitionAssigner = fromAssignor('range');
export const roundRobin: PartitionAssigner = fromAssignor('roundrobin');
export const sticky: PartitionAssigner = fromAssignor('sticky');
export const cooperativeSticky: PartitionAssigner = fromAssignor('cooperative-sticky');
export const loadAware: PartitionAssigner = fromAssignor('load-aware');
export const random: PartitionAssigner = fromAssignor('random');
