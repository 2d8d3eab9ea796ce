# Under the new protocol (KIP-848) the broker assigns, and members catch up one by one.
topics: { orders: 6 }
members: 2
produce: { orders: 60 }
processing: 20ms
config:
  group.protocol: consumer
events:
  - { at: 1m2s, join: c3 }
duration: 2m
