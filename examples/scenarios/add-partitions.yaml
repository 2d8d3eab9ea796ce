# A topic grows. With the defaults the group sees that late, and skips what was written meanwhile.
topics: { orders: 6 }
members: 3
produce: { orders: 60 }
processing: 20ms
events:
  - { at: 1m, partitions: { orders: 8 } }
duration: 7m
