# One consumer starts to read a second topic.
topics: { orders: 6, refunds: 2 }
members:
  - { id: c1, topics: [orders] }
  - { id: c2, topics: [orders] }
produce: { orders: 60, refunds: 2 }
processing: 20ms
config:
  partition.assignment.strategy: cooperative-sticky
events:
  - { at: 1m, subscribe: c2, topics: [orders, refunds] }
duration: 2m
