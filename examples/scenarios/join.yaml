# A third consumer joins.
topics: { orders: 6 }
members: 2
produce: { orders: 60 }
processing: 20ms
events:
  - { at: 1m, join: c3 }
duration: 2m
