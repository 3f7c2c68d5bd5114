# Run with --kafka 3.9.1.
duration: 60s
topic: {config: {min.insync.replicas: 2}}
load: {rate: 200}
app: {from: go/careful.yaml}
faults:
  - {at: 5s, do: upgrade, to: 4.1.2}
  - {at: 45s, do: finalize}
expect: {lost: 0, crashed: 0}
