import type { Observation } from '../../diagnose/watch.ts';
import type { Member } from '../../group/group.ts';
import { type Snapshot, totalsOf } from '../../group/snapshot.ts';
import { compareNames, listSome } from '../../text/words.ts';
import type { BrokerLink } from './broker-link.ts';
import { errorName } from './calls.ts';
import type { Cluster } from './cluster.ts';
import { measureLag, type Offsets } from './lag.ts';
import { onlyEntry } from './observe.ts';

/** Adds partition counts, racks and lag to what the coordinator knows. */
export async function takeSnapshot(
  cluster: Cluster,
  coordinator: BrokerLink,
  name: string,
  seen: Observation,
): Promise<Snapshot> {
  const committed = await committedOffsets(coordinator, name);
  const subscribed = new Set(seen.members.flatMap(({ topics }) => topics));
  const wanted = [...(seen.members.length > 0 ? subscribed : committed.keys())].sort();
  const metadata = await cluster.metadata(wanted);
  const topics = new Map(
    metadata.topics.filter(({ partitions }) => partitions.length > 0).map((topic) => [String(topic.name), topic]),
  );
  const names = wanted.filter((topic) => topics.has(topic));

  const members = seen.members.map(({ id, instanceId, rack, topics: reads, owned }): Member => {
    const lists = [...owned]
      .sort(([a], [b]) => compareNames(a, b))
      .map(([topic, list]) => [topic, list.toSorted((a, b) => a - b)]);
    return {
      id,
      topics: reads.filter((topic) => topics.has(topic)).sort(),
      owned: Object.fromEntries(lists),
      instanceId,
      rack,
    };
  });
  const rackOf = new Map(metadata.brokers.map(({ nodeId, rack }) => [nodeId, rack]));
  const racks = names.map((topic) => {
    const inOrder = topics.get(topic)?.partitions.toSorted((a, b) => a.partitionIndex - b.partitionIndex) ?? [];
    return [topic, inOrder.map(({ replicaNodes }) => replicaNodes.flatMap((node) => rackOf.get(node) || []))] as const;
  });

  const skipped = metadata.topics.filter((topic) => !topics.has(String(topic.name)));
  const abandoned = [...committed.keys()].filter((topic) => !wanted.includes(topic));
  const left = abandoned.length > 0 ? await measureLag(cluster, await cluster.metadata(abandoned), committed) : {};
  const notes = [
    skipped.length > 0 &&
      `Skipped: ${listSome(skipped.map((topic) => `${topic.name} (${errorName(topic.errorCode)})`))}.`,
    abandoned.length > 0 && `Left out, with old offsets but no subscriber: ${listSome(abandoned, 20)}.`,
    seen.newProtocol && 'This group uses the new protocol, where the broker assigns, with uniform or range.',
  ];
  return {
    name,
    group: {
      topics: Object.fromEntries(racks.map(([topic, partitions]) => [topic, partitions.length])),
      members: members.sort((a, b) => compareNames(a.id, b.id)),
      ...([...rackOf.values()].some(Boolean) && { racks: Object.fromEntries(racks) }),
    },
    ...(await measureLag(cluster, metadata, committed)),
    abandoned: totalsOf(left.lag, abandoned),
    rebalancing: !seen.settled,
    strategy: seen.strategy || undefined,
    newProtocol: seen.newProtocol,
    client: seen.client,
    notes: notes.filter((note) => note !== false),
  };
}

async function committedOffsets(coordinator: BrokerLink, groupId: string): Promise<Offsets> {
  const everyTopic = { groupId, memberId: null, memberEpoch: -1, topics: null };
  const group = onlyEntry((await coordinator.ask('OffsetFetch', [everyTopic], false)).groups, groupId);
  return new Map(
    group.topics.map(({ name, partitions }) => {
      const known = partitions.filter(({ committedOffset }) => committedOffset >= 0n);
      return [name, new Map(known.map(({ partitionIndex, committedOffset }) => [partitionIndex, committedOffset]))];
    }),
  );
}
