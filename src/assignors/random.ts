import { bucket } from '../algorithms/buckets.ts';
import { seededRandom } from '../algorithms/seeded-random.ts';
import { mergeAlikeTopics } from '../group/classes.ts';
import type { IndexedGroup } from '../group/indexed-group.ts';
import type { Owners } from '../group/topics.ts';
import { unowned } from '../group/topics.ts';

export function assignRandom(group: IndexedGroup, seed: number): Owners {
  const classes = mergeAlikeTopics(group);
  const owners = unowned(group);
  const random = seededRandom(seed);
  classes.classOf.forEach((topicClass, topic) => {
    if (topicClass < 0) return;
    const subscribers = bucket(classes.subscribers, topicClass);
    for (let partition = group.topicStart[topic]; partition < group.topicStart[topic + 1]; partition++) {
      owners[partition] = subscribers[Math.floor(random() * subscribers.length)];
    }
  });
  return owners;
}
