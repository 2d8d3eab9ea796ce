import { type Buckets, bucketBy, lastAtMost } from '../../algorithms/buckets.ts';
import type { Classes } from '../../group/classes.ts';
import { type IndexedGroup, indexOfNames } from '../../group/indexed-group.ts';
import { MAX_PARTITIONS } from '../../group/limits.ts';
import type { Racks } from '../../group/racks.ts';

/** The racks that have a member, by number. */
export interface RackNumbers {
  /** Per member. -1 for none. */
  rackOf: Int32Array;
  members: Buckets;
  sets: Buckets;
  /** Per partition index. */
  setOf: Int32Array;
}

/** Partitions to be shared out. An item is a position among them, the heaviest first. */
export interface Job {
  group: IndexedGroup;
  classes: Classes;
  racks: RackNumbers | undefined;
  partitions: Int32Array;
  work: Float64Array;
  classOf: Int32Array;
  capacities: Float64Array;
  /** The strain, which is work over capacity, that every member would have if all could share alike. */
  even: number;
  /** No layout has a lower peak. */
  floor: number;
}

/** The partitions that have work, and the quiet ones, which count as one each on members that are all alike. */
export function splitIntoJobs(group: IndexedGroup, classes: Classes): { busy: Job; quiet: Job } {
  const { topicStart, traffic, capacities } = group;
  const classOf = new Int32Array(group.claims.owners.length);
  const work = traffic?.work ?? new Float64Array(classOf.length);
  for (let topic = 0; topic < classes.classOf.length; topic++)
    classOf.fill(classes.classOf[topic], topicStart[topic], topicStart[topic + 1]);
  const [busy, quiet] = [new Int32Array(classOf.length), new Int32Array(classOf.length)];
  let [busyCount, quietCount] = [0, 0];
  for (let partition = 0; partition < classOf.length; partition++) {
    if (classOf[partition] < 0) continue;
    if (work[partition] > 0) busy[busyCount++] = partition;
    else quiet[quietCount++] = partition;
  }
  const racks = group.racks && numberRacks(group.racks, group.memberRacks);
  const jobOf = (partitions: Int32Array, speeds: Float64Array): Job => {
    const job = {
      group,
      classes,
      racks,
      partitions,
      work: new Float64Array(partitions.length),
      classOf: new Int32Array(partitions.length),
      capacities: speeds,
      even: 0,
      floor: 0,
    };
    for (let item = 0; item < partitions.length; item++) {
      job.work[item] = work[partitions[item]] || 1;
      job.classOf[item] = classOf[partitions[item]];
    }
    return partitions.length > 0 ? Object.assign(job, boundsOf(job)) : job;
  };
  return {
    busy: jobOf(heaviestFirst(busy.subarray(0, busyCount), work), capacities),
    quiet: jobOf(quiet.subarray(0, quietCount), new Float64Array(capacities.length).fill(1)),
  };
}

const INDEXES = 2 ** Math.ceil(Math.log2(MAX_PARTITIONS));
const GRADES = 2 ** 52 / INDEXES;

/** A grade of work and an index fit in one number, so the sort needs no comparator. */
function heaviestFirst(partitions: Int32Array, work: Float64Array): Int32Array {
  let most = 0;
  for (let at = 0; at < partitions.length; at++) most = Math.max(most, work[partitions[at]]);
  const keys = new Float64Array(partitions.length);
  for (let at = 0; at < keys.length; at++)
    keys[at] = Math.round((1 - work[partitions[at]] / most) * GRADES) * INDEXES + partitions[at];
  keys.sort();
  for (let at = 0; at < keys.length; at++) partitions[at] = keys[at] - Math.floor(keys[at] / INDEXES) * INDEXES;
  return partitions;
}

function boundsOf({ classes, work, classOf, capacities }: Job): Pick<Job, 'even' | 'floor'> {
  const { start, items: members } = classes.subscribers;
  const [totals, heaviest] = [new Float64Array(classes.count), new Float64Array(classes.count)];
  for (let item = work.length - 1; item >= 0; item--) {
    totals[classOf[item]] += work[item];
    heaviest[classOf[item]] = work[item];
  }
  const [usable, forced] = [new Float64Array(capacities.length), new Float64Array(capacities.length)];
  let floor = 0;
  for (let topicClass = 0; topicClass < classes.count; topicClass++) {
    if (totals[topicClass] === 0) continue;
    let [sum, fastest] = [0, 0];
    for (let at = start[topicClass]; at < start[topicClass + 1]; at++) {
      const capacity = capacities[members[at]];
      usable[members[at]] = capacity;
      sum += capacity;
      fastest = Math.max(fastest, capacity);
    }
    const first = members[start[topicClass]];
    if (start[topicClass + 1] - start[topicClass] === 1) forced[first] += totals[topicClass];
    floor = Math.max(
      floor,
      totals[topicClass] / sum,
      heaviest[topicClass] / fastest,
      forced[first] / capacities[first],
    );
  }
  const even = totals.reduce((sum, each) => sum + each, 0) / usable.reduce((sum, each) => sum + each, 0);
  return { even, floor: Math.max(floor, even) };
}

export function subscribes({ classes, classOf }: Job, member: number, item: number): boolean {
  const { start, items } = classes.subscribers;
  const at = lastAtMost(items, member, start[classOf[item]], start[classOf[item] + 1]);
  return at >= start[classOf[item]] && items[at] === member;
}

export function isLocalTo({ racks, partitions }: Job, member: number, item: number): boolean {
  if (!racks) return false;
  const { start, items } = racks.sets;
  const set = racks.setOf[partitions[item]];
  for (let at = start[set]; at < start[set + 1]; at++) if (items[at] === racks.rackOf[member]) return true;
  return false;
}

function numberRacks({ sets, setOf }: Racks, memberRacks: (string | undefined)[]): RackNumbers {
  const numbers = indexOfNames([...new Set(memberRacks)].filter((rack) => rack !== undefined));
  const start = new Int32Array(sets.length + 1);
  const items: number[] = [];
  for (let set = 0; set < sets.length; set++) {
    for (const rack of sets[set]) {
      const number = numbers.get(rack);
      if (number !== undefined) items.push(number);
    }
    start[set + 1] = items.length;
  }
  const rackOf = Int32Array.from(memberRacks, (rack) => numbers.get(rack as string) ?? -1);
  return { rackOf, members: bucketBy(rackOf, numbers.size), sets: { start, items: new Int32Array(items) }, setOf };
}
