import { defineAssignor } from 'kafka-rebalance';

// One member reads each topic whole while the others stand by. The present reader stays for as long as it lives.
export default defineAssignor({
  name: 'failover',
  assign(partitionsPerTopic, subscriptions) {
    const assignment = new Map([...subscriptions.keys()].map((id) => [id, new Map()]));
    for (const [topic, count] of partitionsPerTopic) {
      const subscribers = [...subscriptions].filter(([, { topics }]) => topics.includes(topic));
      const [reader] = subscribers.find(([, { owned }]) => owned.has(topic)) ?? subscribers[0];
      assignment.get(reader).set(topic, [...Array(count).keys()]);
    }
    return assignment;
  },
});
