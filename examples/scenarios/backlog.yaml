# One member gets 24 records a second, and its one handler can do 10.
client: kafkajs
topics: { orders: 6 }
members: 1
produce: { orders: 24 }
processing: 100ms
