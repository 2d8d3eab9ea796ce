# A consumer closes cleanly, so the group hears of it at once.
topics: { orders: 6 }
members: 3
produce: { orders: 60 }
processing: 20ms
events:
  - { at: 1m, leave: c2 }
duration: 2m
