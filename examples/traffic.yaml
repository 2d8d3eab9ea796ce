# Every member holds two partitions, but one partition has over half of the traffic.
topics: { orders: 8 }
produce: { orders: [400, 120, 60, 60, 40, 20, 20, 20] } # records a second
members:
  - { id: a, owned: { orders: [0, 1] } }
  - { id: b, owned: { orders: [2, 3] } }
  - { id: c, owned: { orders: [4, 5] } }
  - { id: d, owned: { orders: [6, 7] } }
