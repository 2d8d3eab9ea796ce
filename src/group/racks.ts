import { asList, mustBe } from '../text/shape.ts';
import type { ReplicaRacks } from './group.ts';
import type { Topics } from './topics.ts';
import { partitionCount, partitionsIn } from './topics.ts';

export interface Racks {
  /** The distinct sets of replica racks. The first is the empty set. */
  sets: ReadonlySet<string>[];
  setOf: Int32Array;
}

/** A trie over rack names: it finds a partition's set without building a key for it. */
interface Branch {
  next: Map<string, Branch>;
  set: number;
}

const newBranch = (): Branch => ({ next: new Map(), set: -1 });

export function indexRacks(topics: Topics, racksOf: (topic: string) => ReplicaRacks | undefined): Racks | undefined {
  const sets: Set<string>[] = [new Set()];
  const setOf = new Int32Array(partitionCount(topics));
  const setByKey = new Map([['[]', 0]]);
  const root = newBranch();

  const intern = (replicas: readonly string[]): number => {
    const set = new Set(replicas.toSorted());
    const key = JSON.stringify([...set]);
    if (!setByKey.has(key)) setByKey.set(key, sets.push(set) - 1);
    return setByKey.get(key) as number;
  };

  topics.topicNames.forEach((name, topic) => {
    const perPartition = racksOf(name);
    if (perPartition === undefined) return;
    asList(perPartition, ['racks', name], '[[eu-1a, eu-1b], [eu-1b]]');
    const known = Math.min(perPartition.length, partitionsIn(topics, topic));
    for (let partition = 0; partition < known; partition++) {
      const replicas = perPartition[partition];
      if (!Array.isArray(replicas)) throw mustBe('a list of racks', replicas, ['racks', name, partition]);
      let branch = root;
      for (const rack of replicas) {
        let next = branch.next.get(rack);
        if (next === undefined) {
          next = newBranch();
          branch.next.set(rack, next);
        }
        branch = next;
      }
      if (branch.set < 0) branch.set = intern(replicas);
      setOf[topics.topicStart[topic] + partition] = branch.set;
    }
  });
  return sets.length > 1 ? { sets, setOf } : undefined;
}

export function isLocal(racks: Racks, partition: number, rack: string | undefined): boolean {
  return rack !== undefined && racks.sets[racks.setOf[partition]].has(rack);
}
