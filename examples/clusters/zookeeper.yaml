# Three brokers of Apache Kafka 2.8 to 3.9 and their ZooKeeper, from an unpacked download:
#   KAFKA_HOME=/opt/kafka kafkalab run --suite compat --cluster examples/clusters/zookeeper.yaml
name: kafka-with-zookeeper
nodes: 3
topology: split
fast_timers: true

controller:
  start: [./kafka.sh, org.apache.zookeeper.server.ZooKeeperServerMain, "{file.zoo.cfg}"]
  env:
    NODE_DIR: "{dir}"
  files:
    zoo.cfg: |
      dataDir=data
      clientPortAddress=127.0.0.1
      clientPort={port}
      tickTime=500
      admin.enableServer=false

start: [./kafka.sh, kafka.Kafka, "{file.server.properties}"]
env:
  NODE_DIR: "{dir}"
files:
  server.properties: |
    broker.id={id}
    log.dirs=log
    listeners=PLAINTEXT://127.0.0.1:{port}
    advertised.listeners=PLAINTEXT://127.0.0.1:{advertised}
    zookeeper.connect=127.0.0.1:{node.4.port}
    zookeeper.connection.timeout.ms=60000

    auto.create.topics.enable=false
    offsets.topic.num.partitions=3
    transaction.state.log.num.partitions=3
    zookeeper.session.timeout.ms=3000
    replica.lag.time.max.ms=5000
    group.initial.rebalance.delay.ms=0
    group.min.session.timeout.ms=1000
    log.cleaner.backoff.ms=500
    log.cleaner.dedupe.buffer.size=4194304
    log.retention.check.interval.ms=500
