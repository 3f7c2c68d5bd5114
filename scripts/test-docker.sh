#!/usr/bin/env bash
# Tests the lab on a real Docker engine: yours or, if none answers, the one that
# docker-sandbox.sh starts. Nothing is skipped, and everything is removed.
#
#   test-docker.sh [STAGE...]    the default is all three
#
#   tests      the contract test, and the commands, on the docker backend
#   backend    the core suite on --backend docker, with franz-go
#   attached   the core suite on cluster/compose.yml through --faults, with librdkafka
#
# CLIENTS=franz-go,librdkafka runs both suites with both. The run folders go to results/.
set -euo pipefail
cd "$(dirname "$0")/.."

die() { echo "test-docker: $*" >&2; exit 2; }

stages=("$@")
(($#)) || stages=(tests backend attached)
for stage in "${stages[@]}"; do
  [[ $stage =~ ^(tests|backend|attached)$ ]] || die "there is no stage '$stage'; the stages are tests, backend and attached"
done

work=$(mktemp -d)
lab=$work/kafkalab
results=results/docker-$(date +%Y%m%d-%H%M%S)
sandbox=(scripts/docker-sandbox.sh -d "$work/engine")
# A project of its own, so that a compose cluster of yours is never taken down.
export COMPOSE_PROJECT_NAME=kafkalab-test-$$
sandboxed=false composed=false

on_engine() { if $sandboxed; then "${sandbox[@]}" exec "$@"; else "$@"; fi; }
compose() { on_engine docker compose -f cluster/compose.yml "$@"; }

clean_up() {
  local status=$?
  if $composed; then
    mkdir -p "$results" && compose logs --no-color >"$results/compose.log" || status=2
    compose down --volumes --timeout 0 || status=2
  fi
  if $sandboxed; then "${sandbox[@]}" down || status=2; fi
  rm -rf "$work"
  exit "$status"
}
trap clean_up EXIT
trap 'exit 2' INT TERM

start_sandbox() {
  local version cache
  [[ $(uname) == Linux && $EUID == 0 ]] || die "no Docker engine answers; start one (the sandbox needs root on Linux)"
  version=$("$lab" version | sed -n 's/^default Kafka //p')
  cache=${KAFKALAB_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/kafkalab}/kafka/$version
  # The lab fetches the jars on its first run, and writes their digest last.
  [[ -f $cache/sha256 ]] || "$lab" run order/per-key --backend jvm --client franz-go --out "$work/first-run" >/dev/null
  sandboxed=true
  "${sandbox[@]}" up "$cache/libs" "apache/kafka:$version"
}

# core_suite NAME FLAG...
core_suite() {
  on_engine "$lab" run --out "$results/$1" "${@:2}"
  ! grep -q '"outcome": *"skip"' "$results/$1/run.json" || die "the $1 suite skipped experiments; see $results/$1"
}

stage_tests() {
  go test -tags docker -c -o "$work/contract.test" ./harness/tests/backends
  go test -tags docker -c -o "$work/commands.test" ./harness/tests/clusters
  on_engine "$work/contract.test" -test.v -test.timeout 10m -test.run '^TestDocker'
  on_engine env KAFKALAB_TEST_PROGRAM="$lab" "$work/commands.test" -test.v -test.timeout 10m -test.run '^TestDocker'
}

stage_backend() { core_suite backend --backend docker --client "${CLIENTS:-franz-go}"; }

stage_attached() {
  composed=true
  compose up --wait
  core_suite attached --bootstrap 127.0.0.1:39092 --faults examples/faults/compose.yaml --client "${CLIENTS:-librdkafka}"
}

go build -o "$lab" ./cmd/kafkalab
docker info &>/dev/null || start_sandbox
for stage in "${stages[@]}"; do
  began=$SECONDS
  "stage_$stage"
  echo "test-docker: $stage passed in $((SECONDS - began)) s"
done
