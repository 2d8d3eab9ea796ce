import { groupBy } from '../../algorithms/group-by.ts';
import { GONE, type GroupDescription } from '../../diagnose/timeline/description.ts';
import { KafkaRebalanceError } from '../../text/error.ts';
import { type Address, BrokerFailure, showAddress } from './broker-link.ts';
import type { Cluster } from './cluster.ts';
import { findCoordinators, type PerGroup } from './coordinators.ts';
import { type Commits, committedOffsets, describeGroups, shareOffsets } from './describe-groups.ts';

/** What a group's coordinator knows of it. */
export interface DescribedGroup extends Commits {
  description: GroupDescription;
}

/** Keeps a reply within a few megabytes. */
const GROUPS_PER_REQUEST = 2000;

const inBatches = (ids: string[]): string[][] =>
  Array.from({ length: Math.ceil(ids.length / GROUPS_PER_REQUEST) }, (_, at) =>
    ids.slice(at * GROUPS_PER_REQUEST, (at + 1) * GROUPS_PER_REQUEST),
  );

/** Asks the coordinators for many groups at once. `coordinators` is kept from poll to poll, and corrected where an answer fails. */
export async function describeWithCommits(
  cluster: Cluster,
  groupIds: string[],
  coordinators: Map<string, Address>,
): Promise<PerGroup<DescribedGroup>> {
  const descriptions: PerGroup<DescribedGroup> = new Map();
  const answered = <Value>(answers: PerGroup<Value>): [string, Value][] =>
    [...answers].flatMap(([id, answer]): [string, Value][] => {
      if (!(answer instanceof KafkaRebalanceError)) return [[id, answer]];
      descriptions.set(id, answer);
      coordinators.delete(id);
      return [];
    });
  for (const ids of inBatches(groupIds.filter((id) => !coordinators.has(id))))
    for (const [id, address] of answered(await findCoordinators(cluster, ids))) coordinators.set(id, address);

  const askBatch = async (ids: string[]): Promise<void> => {
    const address = coordinators.get(ids[0]) as Address;
    const link = cluster.at(address);
    try {
      const described = new Map(answered(await describeGroups(link, ids)));
      const isShared = groupBy(described.keys(), (id) => described.get(id)?.type === 'share');
      const commits = [
        await committedOffsets(link, isShared.get(false) ?? []),
        await shareOffsets(link, isShared.get(true) ?? []),
      ];
      for (const [id, own] of commits.flatMap(answered))
        descriptions.set(id, { description: described.get(id) ?? GONE, ...own });
    } catch (error) {
      if (!(error instanceof BrokerFailure)) throw error;
      const fault = new KafkaRebalanceError(
        'BROKER_UNREACHABLE',
        `its coordinator, ${cluster.nameOf(address)}, did not answer.`,
      );
      answered(new Map(ids.map((id) => [id, fault])));
    }
  };
  const found = groupIds.filter((id) => coordinators.has(id));
  const perBroker = groupBy(found, (id) => showAddress(coordinators.get(id) as Address));
  await Promise.all([...perBroker.values()].flatMap(inBatches).map(askBatch));
  return descriptions;
}
