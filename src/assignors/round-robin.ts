import { bucket, lastAtMost } from '../algorithms/buckets.ts';
import { mergeAlikeTopics } from '../group/classes.ts';
import type { IndexedGroup } from '../group/indexed-group.ts';
import type { Owners } from '../group/topics.ts';
import { unowned } from '../group/topics.ts';

/** Deals all partitions around one circle of members, skipping those that do not subscribe. */
export function assignRoundRobin(group: IndexedGroup): Owners {
  const classes = mergeAlikeTopics(group);
  const owners = unowned(group);
  let lastServed = -1;
  classes.classOf.forEach((topicClass, topic) => {
    if (topicClass < 0) return;
    const subscribers = bucket(classes.subscribers, topicClass);
    let turn = lastAtMost(subscribers, lastServed) + 1;
    for (let partition = group.topicStart[topic]; partition < group.topicStart[topic + 1]; partition++) {
      lastServed = subscribers[turn++ % subscribers.length];
      owners[partition] = lastServed;
    }
  });
  return owners;
}
