# A process freezes for longer than its session, then comes back.
topics: { orders: 6 }
members: 3
produce: { orders: 60 }
processing: 20ms
config:
  session.timeout.ms: 10000
events:
  - { at: 1m4s, pause: c2, for: 25s }
duration: 3m
