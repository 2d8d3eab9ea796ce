import { inject } from 'vitest';
import { RealGroup } from '../../harness/real-group.ts';

export const SHORT_TIMEOUTS = { 'session.timeout.ms': 4000, 'heartbeat.interval.ms': 200, 'metadata.max.age.ms': 1000 };

/** A group on the shared broker that lasts as long as the test. `join` starts a real consumer in it. */
export async function realGroup({ onTestFinished }, topics, bootstrap = inject('broker').bootstrap) {
  const group = new RealGroup(bootstrap);
  onTestFinished(() => group.dispose());
  await group.create(topics);
  const join = async (name, client, start = {}) => {
    await group.load(name, client);
    const timeouts = start.config?.['group.protocol'] === 'consumer' ? {} : SHORT_TIMEOUTS;
    group.start(name, { ...start, config: { ...timeouts, ...start.config } });
  };
  return Object.assign(group, { join });
}
