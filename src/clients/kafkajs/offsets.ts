import type { ConsumerCluster } from './metadata.ts';

type Offsets = Record<string, string>;
type Cache = Record<string, Offsets>;

/** The consumers' own caches, under the shared one of their `Kafka` object and group. */
const cachesBehind = new WeakMap<Cache, Set<WeakRef<Cache>>>();

/**
 * Consumers of one group from one `Kafka` object share a cache of committed offsets, and each join clears it under the
 * others that still read. So each gets its own. A transaction's `sendOffsets` writes to the shared one, and is passed on.
 */
export function giveOwnOffsetCache(cluster: ConsumerCluster, groupId: string, onNewAssignment: () => void): void {
  const own: Cache = {};
  let shared = cluster.committedOffsets({ groupId });
  if (!cachesBehind.has(shared)) {
    const caches = new Set<WeakRef<Cache>>();
    shared = passingOn(shared, caches);
    cachesBehind.set(shared, caches);
    cluster.committedOffsetsByGroup.set(groupId, shared);
  }
  cachesBehind.get(shared)?.add(new WeakRef(own));
  // KafkaJS asks once for each assignment that it takes up.
  cluster.committedOffsets = () => {
    onNewAssignment();
    return own;
  };
}

function passingOn(shared: Cache, caches: Set<WeakRef<Cache>>): Cache {
  const passOn = (topic: string, partition: string, offset: string): void => {
    for (const reference of caches) {
      const cache = reference.deref();
      if (!cache) caches.delete(reference);
      else if (cache[topic]?.[partition] !== undefined) cache[topic][partition] = offset;
    }
  };
  const watched = (topic: string, offsets: Offsets): Offsets =>
    new Proxy(
      { ...offsets },
      {
        set(target, partition: string, offset: string) {
          passOn(topic, partition, offset);
          return Reflect.set(target, partition, offset);
        },
      },
    );
  return new Proxy(shared, {
    set: (target, topic: string, offsets) => Reflect.set(target, topic, watched(topic, offsets)),
  });
}
