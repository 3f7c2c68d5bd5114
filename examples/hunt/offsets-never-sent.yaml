# librdkafka 2.14.1: the commit of a transaction with offsets never returns. It is a race, and each round that shows it takes 100 s.
# Run it with: kafkalab hunt --replay examples/hunt/offsets-never-sent.yaml
duration: 11.86s
hunt: {workload: transactions, client: librdkafka, rounds: 5, kafka: 4.1.2, topology: split, timers: fast}
topic: {partitions: 6}
load: {acks: all, idempotence: true, linger: 20ms}
seed: 35790217
faults:
  - {at: 100ms, do: drop-response, who: app, victim: app-1, request: FindCoordinator, times: 4}
  - {at: 690ms, do: drop-response, who: app, victim: app-1, request: SyncGroup, times: 8}
  - {at: 1.84s, when: open-transaction, do: drop-response, who: app, victim: app-3, request: produce}
  - {at: 2.2s, do: drop-response, who: app, victim: app-3, request: ListOffsets, times: 2}
  - {at: 2.79s, do: delay, who: [1, 3], by: 1.93s, for: 310ms}
  - {at: 2.87s, do: isolate, who: 3, for: 1.21s}
  - {at: 3.94s, do: drop-response, who: app, victim: app-3, request: produce, times: 2}
  - {at: 5.14s, do: pause, who: [1, 2], for: 600ms}
  - {at: 5.64s, do: delay, who: [1, 2], by: 380ms, for: 4.9s}
  - {at: 7.31s, do: drop-response, who: app, victim: app-1, request: produce, times: 8}
  - {at: 7.73s, do: refuse-request, who: app, victim: app-2, request: EndTxn, code: 14, times: 4}
  - {at: 8.36s, do: refuse-request, who: app, victim: app-1, request: AddOffsetsToTxn, code: 14, times: 2}
  - {at: 8.71s, when: commit, do: drop-request, who: app, victim: app-3, request: AddOffsetsToTxn, by: 340ms}
  - {at: 8.81s, do: drop-response, who: app, victim: app-3, request: InitProducerID}
  - {at: 9.29s, do: drop-response, who: app, victim: app-3, request: AddOffsetsToTxn}
  - {at: 9.99s, when: election, do: pause, who: 3, for: 340ms}
  - {at: 10.66s, do: corrupt-log, who: coordinator, for: 200ms}
