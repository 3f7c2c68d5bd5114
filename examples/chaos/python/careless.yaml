duration: 10s
topic: {partitions: 6, replicas: 3, config: {min.insync.replicas: 2}}
load:
  rate: 200
  key: "customer-{n}"
  template: {order: "order-{id}", customer: "customer-{n}", amount: 12.5}
app:
  command: [python3, -B, careless.py]
  instances: 2
  output: {json: receipt.order}
faults:
  - {at: 4s, do: kill, who: app, for: 1s}
  - {at: 6s, do: kill, who: leader, for: 2s}
expect: {lost: 0}
