#!/usr/bin/env bash
# pack-java.sh FOLDER: makes what a pod needs for `bench --kube --client java`: the
# client's jars, the lab's driver and a small Java runtime. It takes kafkalab from the PATH.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
KAFKALAB_HOME=$work kafkalab bench --client java --backend kfake --records 1 --consumers 0 --out "$work/run" >/dev/null
cp -rT "$work"/clients/java-*/libs "$1"
# jdk.crypto.ec has the curves of TLS, before Java 22.
jlink --strip-debug --no-header-files --no-man-pages --output "$1/runtime" \
	--add-modules java.logging,java.management,java.naming,java.security.jgss,java.security.sasl,java.sql,jdk.crypto.ec,jdk.unsupported
chmod -R a+rX "$1"
