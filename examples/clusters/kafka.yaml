# Three nodes of Apache Kafka 4, or of a fork, from an unpacked download:
#   KAFKA_HOME=/opt/kafka kafkalab run replication/leader-kill --cluster examples/clusters/kafka.yaml
name: my-kafka
nodes: 3
topology: combined
peer_ports: [peer, controller]
fast_timers: true

prepare: [./kafka.sh, kafka.tools.StorageTool, format, --cluster-id, "{cluster_id}", --config, "{file.server.properties}"]
start: [./kafka.sh, kafka.Kafka, "{file.server.properties}"]
env:
  NODE_DIR: "{dir}"

lists:
  voters: "{id}@127.0.0.1:{advertised.controller}"
files:
  server.properties: |
    node.id={id}
    process.roles=broker,controller
    log.dirs=log
    listeners=CLIENT://127.0.0.1:{port},PEER://127.0.0.1:{port.peer},CONTROLLER://127.0.0.1:{port.controller}
    advertised.listeners=CLIENT://127.0.0.1:{advertised},PEER://127.0.0.1:{advertised.peer},CONTROLLER://127.0.0.1:{advertised.controller}
    listener.security.protocol.map=CLIENT:PLAINTEXT,PEER:PLAINTEXT,CONTROLLER:PLAINTEXT
    inter.broker.listener.name=PEER
    controller.listener.names=CONTROLLER
    controller.quorum.voters={list.voters}

    auto.create.topics.enable=false
    offsets.topic.num.partitions=3
    transaction.state.log.num.partitions=3
    broker.session.timeout.ms=3000
    broker.heartbeat.interval.ms=500
    replica.lag.time.max.ms=5000
    group.initial.rebalance.delay.ms=0
    group.min.session.timeout.ms=1000
    log.cleaner.backoff.ms=500
    log.retention.check.interval.ms=500
    log.initial.task.delay.ms=1000
