# A consumer dies without a word. Its partitions stand still until its session ends.
topics: { orders: 6 }
members: 3
produce: { orders: 60 }
processing: 20ms
events:
  - { at: 1m4s, crash: c2 }
duration: 4m
