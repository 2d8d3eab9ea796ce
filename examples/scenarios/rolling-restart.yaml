# Each restart of a rolling deploy rebalances the group twice.
topics: { orders: 6 }
members: 3
produce: { orders: 60 }
processing: 20ms
events:
  - { at: 1m, rollingRestart: { every: 30s, down: 10s } }
duration: 3m
