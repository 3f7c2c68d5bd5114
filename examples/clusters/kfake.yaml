# A small broker that is not Apache Kafka. It needs Go, and a clone of the repository:
#   kafkalab run order/per-key --cluster examples/clusters/kfake.yaml
name: kfake
nodes: [0]        # its id is always 0
start: [go, run, ./kfake, --port, "{port}"]
durable: false    # its records are in memory
