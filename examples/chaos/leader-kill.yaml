# yaml-language-server: $schema=../../harness/internal/chaos/scenario/scenario.schema.json
# With no app, the lab's own consumer reads: this tests the cluster and the producer's settings.
duration: 15s
topic: {partitions: 6, replicas: 3, config: {min.insync.replicas: 2}}
load: {rate: 500, acks: all}
faults:
  - {at: 3s, do: kill, who: leader, for: 6s}
expect: {lost: 0, duplicated: 0, reordered: 0, longest_outage: 20s}
