/** Broker settings that allow short timeouts, so that real rebalances take seconds. */
export const QUICK_SETTINGS = {
  'broker.rack': 'rack-a',
  'group.initial.rebalance.delay.ms': 1000,
  'group.min.session.timeout.ms': 2000,
  'group.consumer.min.heartbeat.interval.ms': 500,
  'group.consumer.heartbeat.interval.ms': 1000,
  'group.consumer.min.session.timeout.ms': 2000,
  'group.consumer.session.timeout.ms': 6000,
};
