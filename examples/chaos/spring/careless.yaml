# A Spring consumer with Avro and dead letters. It fails: it commits before its receipts are written.
# Build it first, with `make examples`.
duration: 10s
topic: {config: {min.insync.replicas: 2}}
load:
  rate: 30
  template: {order: "order-{id}", amount: {n}} # One in a hundred has the amount 0, and fails.
  schema: src/main/resources/order.avsc
app:
  command: [java, -XX:TieredStopAtLevel=1, -cp, "target/classes:target/dependency/*", example.Billing]
  env:
    SPRING_KAFKA_BOOTSTRAP_SERVERS: "{bootstrap}"
    SPRING_KAFKA_CONSUMER_GROUP_ID: "{group}"
    SCHEMA_REGISTRY_URL: "{registry}"
    TOPICS_ORDERS: "{input}"
    TOPICS_RECEIPTS: "{output}"
    SPRING_PROFILES_ACTIVE: careless
  instances: 2
  startup: 3m
  outputs:
    - {topic: "{output}", id: {json: order}}
    - {topic: "{input}-dlt", id: value}
drain: 3m
faults:
  - {at: 2s, do: kill, who: app, for: 1s, when: produce}
  - {at: 2s, do: kill, who: app, for: 1s, when: produce}
  - {at: 6s, do: kill, who: leader, for: 2s}
