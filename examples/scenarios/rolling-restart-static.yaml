# With static membership the same deploy needs no rebalance.
topics: { orders: 6 }
members:
  - { id: c1, instanceId: pod-1 }
  - { id: c2, instanceId: pod-2 }
  - { id: c3, instanceId: pod-3 }
produce: { orders: 60 }
processing: 20ms
events:
  - { at: 1m, rollingRestart: { every: 30s, down: 10s } }
duration: 3m
