# Range gives the first consumer the extra partition of every topic, which is more than it can handle.
topics: { orders: 4, payments: 4, refunds: 4 }
members: 3
produce: { orders: 40, payments: 40, refunds: 40 }
processing: { min: 10ms, max: 30ms }
duration: 10m
