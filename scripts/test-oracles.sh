#!/usr/bin/env bash
# Compares the models behind `kafkalab partition` with the real client libraries.
# Needs Go with a C compiler, a JDK, Maven, Node.js and npm.
set -euo pipefail
cd "$(dirname "$0")/.."

for tool in go java mvn node npm; do
  command -v "$tool" >/dev/null || { echo "the oracles need $tool on the PATH" >&2; exit 2; }
done

built=$PWD/bin/oracles
mkdir -p "$built/kafkajs"

CGO_ENABLED=1 go -C scripts/oracles/go build -o "$built/go-oracle" .

# The copies of the pom and the lock file are made last, and so mark a finished fetch.
if ! cmp -s scripts/oracles/java/pom.xml "$built/java/pom.xml"; then
  rm -rf "$built/java"
  mvn --batch-mode --quiet --file scripts/oracles/java/pom.xml \
    dependency:copy-dependencies -DoutputDirectory="$built/java"
  cp scripts/oracles/java/pom.xml "$built/java/"
fi
cp scripts/oracles/kafkajs/{oracle.js,package.json,package-lock.json} "$built/kafkajs/"
if ! cmp -s scripts/oracles/kafkajs/package-lock.json "$built/kafkajs/installed.json"; then
  (cd "$built/kafkajs" && npm ci --ignore-scripts --no-audit --no-fund && cp package-lock.json installed.json)
fi

KAFKALAB_ORACLES=$built go test -tags oracles -count 1 -run TestModelsMatchTheRealLibraries "$@" ./harness/internal/kafka/partitioner
