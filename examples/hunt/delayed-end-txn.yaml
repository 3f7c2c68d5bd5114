# KAFKA-17754: an EndTxn that is delayed ends the producer's next transaction.
# Run it with: kafkalab hunt --replay examples/hunt/delayed-end-txn.yaml
duration: 6s
hunt: {workload: transactions, client: librdkafka, rounds: 20, kafka: 4.1.2}
seed: 1
faults:
  - {at: 0s, do: delay-request, who: app, victim: app-1, request: EndTxn, times: 20, by: 250ms}
  - {at: 0s, do: delay-request, who: app, victim: app-2, request: EndTxn, times: 20, by: 400ms}
