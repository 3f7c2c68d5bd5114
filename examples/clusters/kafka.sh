#!/bin/sh
# Runs one of Kafka's classes in a node's folder, for kafka.yaml.
cd "$NODE_DIR" || exit
exec java -cp "${KAFKA_HOME:?set it to the full path of an unpacked Kafka download}/libs/*" \
	-Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData \
	-Djava.io.tmpdir=. -Dlog4j2.level=INFO -Dlog4j.configuration="file:$OLDPWD/log4j.properties" "$@"
