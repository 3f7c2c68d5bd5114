duration: 5m
drain: 30s
topic: {partitions: 4, replicas: 3, config: {min.insync.replicas: 2}}
load: {rate: 1k, acks: all, idempotence: true, linger: 10ms, keys: 50, key: "customer-{n}", template: {order: {id}, uuid: "{uuid}"}}
app: {command: [cat], instances: 2, env: {MODE: test}, dir: ., output: {json: $.order}, startup: 30s, settle: 2s}
faults:
  - {at: 10s, do: kill, who: leader, for: 5s}
  - {at: 20s, do: stop, who: follower, for: 5s}
  - {at: 30s, do: pause, who: controller, for: 5s}
  - {at: 40s, do: isolate, who: coordinator, for: 5s}
  - {at: 50s, do: delay, who: random, by: 200ms, for: 5s}
  - {at: 60s, do: kill, who: 2, for: 5s}
  - {at: 70s, do: kill, who: app, for: 5s}
  - {at: 80s, do: stop, who: app, for: 5s}
  - {at: 90s, do: pause, who: app, for: 5s}
  - {at: 100s, do: isolate, who: app, for: 5s}
  - {at: 110s, do: delay, who: app, by: 200ms, for: 5s}
  - {at: 120s, do: drop-response, who: load, request: produce}
  - {at: 130s, do: drop-response, who: app, request: commit}
  - {at: 140s, do: rolling-restart, who: app, for: 1s}
  - {at: 160s, do: rolling-restart, who: brokers}
  - {at: 240s, do: add-partitions, to: 12}
  - {at: 290s, do: pause, who: leader}
expect: {lost: 0, duplicated: 10, reordered: 10, failed: 0, unknown: 5, unmatched: 0, crashed: 0, longest_outage: 20s, publish_p99: 5s, e2e_p99: 10s}
