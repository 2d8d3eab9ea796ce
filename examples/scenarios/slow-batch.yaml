# A batch of 500 records at a second each outlasts max.poll.interval.ms, for every consumer in turn.
topics: { orders: 2 }
members: 2
produce: { orders: 1 }
backlog: { orders: 1200 }
processing: 1s
config:
  enable.auto.commit: false
duration: 20m
