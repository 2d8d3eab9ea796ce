# A rolling deploy is halfway through: only the new pods read refunds.
topics: { orders: 6, payments: 3, refunds: 3 }
members:
  - { id: old-1, topics: [orders, payments], owned: { orders: [0, 1, 2], payments: [0, 1] }, generation: 7 }
  - { id: old-2, topics: [orders, payments], owned: { orders: [3, 4, 5], payments: [2] }, generation: 7 }
  - { id: new-pod }
