# A Kafka Streams counter. Its store has a changelog, so it passes.
# Build it first, with `make examples`.
duration: 10s
topic: {config: {min.insync.replicas: 2}}
load: {rate: 100, keys: 20, samples: orders.jsonl}
app:
  command: [java, -XX:TieredStopAtLevel=1, -cp, "target/classes:target/dependency/*", example.Counter, "{bootstrap}", "{group}", "{input}", "{output}", "{dir}/{instance}"]
  instances: 2
  startup: 3m
  drops: {json: status, equals: cancelled}
  state: {rule: count, value: long}
drain: 3m
faults:
  - {at: 2s, do: kill, who: app, for: 1s, when: commit}
  - {at: 6s, do: kill, who: leader, for: 2s}
