duration: 10s
topic: {partitions: 6, replicas: 3, config: {min.insync.replicas: 2}}
load: {rate: 200}
app:
  command: [go, run, ./careful]
  instances: 2
  startup: 5m  # The first start compiles it.
faults:
  - {at: 4s, do: kill, who: app, for: 1s}
  - {at: 6s, do: kill, who: leader, for: 2s}
expect: {lost: 0}
