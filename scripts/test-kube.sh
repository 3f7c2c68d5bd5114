#!/usr/bin/env bash
# Tests `bench --kube` on a real kubelet against a real broker. Nothing is skipped, and everything is removed.
#
#   test-kube.sh [FLAG...]    the flags are the test binary's, such as -test.run NAME
#
# By default the cluster is kube-sandbox.sh's, with one Apache Kafka broker behind TLS and SASL.
# To use your own, in which the tests make and delete namespaces, set all of:
#
#   CONTEXT   a context of your kubeconfig
#   IMAGE     an image of this source's Dockerfile, with --target java, which its nodes can pull
#   TARGET    brokers without TLS or SASL, which both this machine and the pods can reach
set -euo pipefail
cd "$(dirname "$0")/.."

die() { echo "test-kube: $*" >&2; exit 2; }

work=$(mktemp -d)
lab=$work/kafkalab
sandbox=(scripts/kube-sandbox.sh -d "$work/cluster")
sandboxed=false broker=

clean_up() {
  local status=$?
  if [[ -n $broker ]]; then kill -KILL "$broker" || true; fi
  wait 2>/dev/null
  if $sandboxed; then "${sandbox[@]}" down || status=2; fi
  rm -rf "$work"
  exit "$status"
}
trap clean_up EXIT
trap 'exit 2' INT TERM

# The lab's own clusters listen only on loopback. This one is at the node's address, in the sandbox's network.
start_broker() {
  local version cache password node=10.244.0.1
  version=$("$lab" version | sed -n 's/^default Kafka //p')
  cache=${KAFKALAB_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/kafkalab}/kafka/$version
  # The lab fetches the jars on its first run, and writes their digest last.
  [[ -f $cache/sha256 ]] || "$lab" run order/per-key --backend jvm --client franz-go --out "$work/first-run" >/dev/null
  password=$(openssl rand -hex 16)
  openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=broker -addext "subjectAltName=IP:$node" \
    -keyout "$work/key.pem" -out "$work/ca.pem" 2>/dev/null
  cat "$work/key.pem" "$work/ca.pem" >"$work/broker.pem"
  cat >"$work/server.properties" <<END
process.roles=broker,controller
node.id=1
log.dirs=$work/data
listeners=PODS://$node:9092,LOCAL://127.0.0.1:9093,CONTROLLER://127.0.0.1:9094
listener.security.protocol.map=PODS:SASL_SSL,LOCAL:PLAINTEXT,CONTROLLER:PLAINTEXT
inter.broker.listener.name=LOCAL
controller.listener.names=CONTROLLER
controller.quorum.voters=1@127.0.0.1:9094
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
ssl.keystore.type=PEM
ssl.keystore.location=$work/broker.pem
sasl.enabled.mechanisms=PLAIN
listener.name.pods.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_lab="$password";
END
  cat >"$work/client.properties" <<END
bootstrap.servers=$node:9092
security.protocol=SASL_SSL
ssl.ca.location=$work/ca.pem
sasl.mechanisms=PLAIN
sasl.username=lab
sasl.password=$password
END
  local java=("${sandbox[@]}" exec java -Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp "$cache/libs/*")
  "${java[@]}" kafka.tools.StorageTool format --cluster-id kafkalab-test-kube-00w --config "$work/server.properties" >"$work/broker.log" 2>&1 ||
    die "the broker's storage cannot be formatted: $(<"$work/broker.log")"
  "${java[@]}" kafka.Kafka "$work/server.properties" >>"$work/broker.log" 2>&1 &
  broker=$!
}

await_broker() {
  local deadline=$((SECONDS + 120))
  until "${sandbox[@]}" exec "$lab" probe --bootstrap 127.0.0.1:9093 &>"$work/probe.log"; do
    if ((SECONDS > deadline)) || ! kill -0 "$broker"; then die "the broker did not start: $(tail -n 20 "$work/broker.log" "$work/probe.log")"; fi
    sleep 0.5
  done
}

tests=("$work/commands.test" -test.v -test.timeout 15m -test.parallel 16 -test.run '^TestKube' "$@")
build_tests() { go build -o "$lab" ./cmd/kafkalab && go test -tags kube -c -o "$work/commands.test" ./harness/tests/bench; }

if [[ -n ${CONTEXT:-} ]]; then
  [[ -n ${IMAGE:-} && -n ${TARGET:-} ]] || die "with CONTEXT, also set IMAGE and TARGET; see the top of $0"
  command -v kubectl >/dev/null || die "the tests need kubectl"
  build_tests
  echo "bootstrap.servers=$TARGET" >"$work/client.properties"
else
  [[ $(uname) == Linux && $EUID == 0 ]] || die "the sandbox needs root on Linux; to use a cluster of yours, see the top of $0"
  build_tests && PATH=$work:$PATH scripts/pack-java.sh "$work/java" &
  building=$!
  sandboxed=true
  "${sandbox[@]}" up
  wait "$building"
  start_broker
  CONTEXT=sandbox IMAGE=localhost/kafkalab:test TARGET=127.0.0.1:9093
  "${sandbox[@]}" image "$lab" "$IMAGE" "$work/java" >/dev/null
  await_broker
  tests=("$(realpath "${sandbox[0]}")" "${sandbox[@]:1}" exec env KAFKALAB_TEST_SANDBOX=true "${tests[@]}")
fi
echo "test-kube: ready after $SECONDS s"
(cd harness/tests/bench && KAFKALAB_TEST_PROGRAM=$lab KAFKALAB_TEST_CONTEXT=$CONTEXT KAFKALAB_TEST_IMAGE=$IMAGE KAFKALAB_TEST_TARGET=$TARGET KAFKALAB_TEST_CONFIG=$work/client.properties "${tests[@]}")
echo "test-kube: passed in $SECONDS s"
