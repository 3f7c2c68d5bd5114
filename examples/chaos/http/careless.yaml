# An HTTP service that answers before Kafka does. It fails: a kill loses what it has acknowledged.
duration: 10s
topic: {config: {min.insync.replicas: 2}}
load:
  rate: 50
  template: {order: "order-{id}", customer: "customer-{n}", amount: 12.5}
  http: {url: "http://127.0.0.1:{port}/orders"}
app:
  command: [python3, -B, -m, flask, --app, careless.py, run, --port, "{port}"]
  env: {BROKERS: "{bootstrap}", TOPIC: "{output}"}
  instances: 2
  output: {json: order}
faults:
  - {at: 2s, do: kill, who: app, for: 1s, when: produce}
  - {at: 6s, do: kill, who: leader, for: 2s}
