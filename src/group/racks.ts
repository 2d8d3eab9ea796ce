import { seededRandom } from '../algorithms/seeded-random.ts';
import { asList, mustBe } from '../text/shape.ts';
import type { ReplicaRacks } from './group.ts';
import type { Topics } from './topics.ts';
import { partitionCount, partitionsIn } from './topics.ts';

export interface Racks {
  /** The distinct sets of replica racks, each sorted. The first is the empty set. */
  sets: (readonly string[])[];
  setOf: Int32Array;
}

interface Mark {
  key: number;
  check: number;
  seenAt: number;
}

/** Keeps a sum among V8's small integers. */
const MASK = 2 ** 30 - 1;

/**
 * Numbers the sets, and adds each new one to `sets`. A set is known by two sums of its racks' random marks, so that it
 * needs no sort and no text as its key. Two sets share both once in 2^60.
 */
function setNumbering(sets: string[][]): (replicas: readonly string[]) => number {
  const random = seededRandom(1);
  const marks = new Map<string, Mark>();
  const [setByKey, checks] = [new Map([[0, 0]]), [0]];
  let turn = 0;
  return (replicas) => {
    let key = 0;
    let check = 0;
    let hasRepeats = false;
    turn++;
    for (const rack of replicas) {
      let mark = marks.get(rack);
      if (!mark) {
        mark = { key: (random() * MASK) | 0, check: (random() * MASK) | 0, seenAt: 0 };
        marks.set(rack, mark);
      }
      if (mark.seenAt === turn) hasRepeats = true;
      else {
        mark.seenAt = turn;
        key = (key + mark.key) & MASK;
        check = (check + mark.check) & MASK;
      }
    }
    for (let set = setByKey.get(key); set !== undefined; set = setByKey.get(++key))
      if (checks[set] === check) return set;
    setByKey.set(key, sets.length);
    checks.push(check);
    return sets.push((hasRepeats ? [...new Set(replicas)] : replicas).toSorted()) - 1;
  };
}

export function indexRacks(topics: Topics, racksOf: (topic: string) => ReplicaRacks | undefined): Racks | undefined {
  const sets: string[][] = [[]];
  const setOf = new Int32Array(partitionCount(topics));
  const numberOf = setNumbering(sets);

  topics.topicNames.forEach((name, topic) => {
    const perPartition = racksOf(name);
    if (perPartition === undefined) return;
    asList(perPartition, ['racks', name], '[[eu-1a, eu-1b], [eu-1b]]');
    const known = Math.min(perPartition.length, partitionsIn(topics, topic));
    for (let partition = 0; partition < known; partition++) {
      const replicas = perPartition[partition];
      if (!Array.isArray(replicas)) throw mustBe('a list of racks', replicas, ['racks', name, partition]);
      setOf[topics.topicStart[topic] + partition] = numberOf(replicas);
    }
  });
  return sets.length > 1 ? { sets, setOf } : undefined;
}

export function isLocal(racks: Racks, partition: number, rack: string | undefined): boolean {
  return rack !== undefined && racks.sets[racks.setOf[partition]].includes(rack);
}
