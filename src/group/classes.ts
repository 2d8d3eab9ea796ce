import { accumulate, type Buckets, bucketBy } from '../algorithms/buckets.ts';
import { checkLimit } from '../text/error.ts';
import type { IndexedGroup } from './indexed-group.ts';
import { MAX_PAIRS } from './limits.ts';

/** Topics with the same subscribers form a class. Classes are numbered by their first topic. */
export interface Classes {
  count: number;
  /** -1 for a topic that nobody subscribes to. */
  classOf: Int32Array;
  topics: Buckets;
  /** In rising order. */
  subscribers: Buckets;
}

export function mergeAlikeTopics(group: IndexedGroup): Classes {
  const { classOf, count } = refine(group);
  const topics = bucketBy(classOf, count);
  const { subscriptions, subscriptionOf } = group;

  // A subscription has all of a class or none, so the class's first topic can stand for it.
  const ledClass = new Int32Array(classOf.length).fill(-1);
  for (let index = 0; index < count; index++) ledClass[topics.items[topics.start[index]]] = index;
  const classStart = new Int32Array(subscriptions.length + 1);
  const classesRead = new Int32Array(subscriptions.reduce((sum, list) => sum + list.length, 0));
  let filled = 0;
  for (let subscription = 0; subscription < subscriptions.length; subscription++) {
    for (const topic of subscriptions[subscription]) if (ledClass[topic] >= 0) classesRead[filled++] = ledClass[topic];
    classStart[subscription + 1] = filled;
  }

  const pairs = subscriptionOf.reduce((sum, index) => sum + classStart[index + 1] - classStart[index], 0);
  checkLimit(pairs, MAX_PAIRS, 'pairs of a member and a differently subscribed topic');
  const start = new Int32Array(count + 1);
  for (let member = 0; member < subscriptionOf.length; member++) {
    const subscription = subscriptionOf[member];
    for (let at = classStart[subscription]; at < classStart[subscription + 1]; at++) start[classesRead[at] + 1]++;
  }
  const next = accumulate(start).slice();
  const items = new Int32Array(pairs);
  for (let member = 0; member < subscriptionOf.length; member++) {
    const subscription = subscriptionOf[member];
    for (let at = classStart[subscription]; at < classStart[subscription + 1]; at++) {
      items[next[classesRead[at]]++] = member;
    }
  }
  return { count, classOf, topics, subscribers: { start, items } };
}

/** Each subscription splits every set of topics into those that it has and the rest. Exact, with no hashing. */
function refine(group: IndexedGroup): { classOf: Int32Array; count: number } {
  const setOf = new Int32Array(group.topicNames.length);
  const most = group.subscriptions.reduce((sum, list) => sum + list.length, 1);
  const splitInto = new Int32Array(most);
  let sets = 1;
  for (const subscription of group.subscriptions) {
    const firstNew = sets;
    for (const topic of subscription) {
      if (splitInto[setOf[topic]] < firstNew) splitInto[setOf[topic]] = sets++;
      setOf[topic] = splitInto[setOf[topic]];
    }
  }
  const numberOf = splitInto.fill(-1);
  let count = 0;
  for (let topic = 0; topic < setOf.length; topic++) {
    const set = setOf[topic];
    if (set > 0 && numberOf[set] < 0) numberOf[set] = count++;
    setOf[topic] = numberOf[set];
  }
  return { classOf: setOf, count };
}
