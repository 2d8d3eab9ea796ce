# One partition is far busier than the others, and then another is. Try it with --strategy all.
client: kafkajs
topics: { orders: 8 }
members: 3
produce: { orders: [80, 20, 20, 20, 20, 20, 20, 20] }
processing: 10ms
config: { partition.assignment.strategy: cooperative-sticky }
events:
  - { at: 10m, produce: { orders: [20, 80, 20, 20, 20, 20, 20, 20] } }
duration: 20m
