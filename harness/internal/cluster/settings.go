package cluster

import (
	"fmt"
	"maps"
	"slices"
)

// Timers says whether Kafka's waits are shortened.
type Timers string

const (
	// Fast shortens the waits for failure detection and cleaning.
	Fast Timers = "fast"
	// Stock leaves them as Kafka ships them.
	Stock Timers = "stock"
)

// TimerNames are the broker settings that expectations follow from.
var TimerNames = []string{
	"broker.session.timeout.ms", "broker.heartbeat.interval.ms", "zookeeper.session.timeout.ms", "replica.lag.time.max.ms",
	"group.min.session.timeout.ms", "group.max.session.timeout.ms", "group.initial.rebalance.delay.ms",
	"log.cleaner.backoff.ms", "log.retention.check.interval.ms", "offsets.retention.check.interval.ms",
}

// labSettings hold under both kinds of timers.
var labSettings = map[string]string{
	"auto.create.topics.enable":                "false",
	"group.initial.rebalance.delay.ms":         "0",
	"log.retention.hours":                      "1",
	"log.segment.bytes":                        "16777216",
	"offsets.topic.replication.factor":         "3",
	"transaction.state.log.replication.factor": "3",
	"transaction.state.log.min.isr":            "2",
}

// fastSettings caused no spurious fencing on two loaded cores. Go no lower without testing that.
var fastSettings = map[string]string{
	"broker.session.timeout.ms":                "3000",
	"broker.heartbeat.interval.ms":             "500",
	"replica.lag.time.max.ms":                  "5000",
	"replica.fetch.backoff.ms":                 "100",
	"auto.leader.rebalance.enable":             "false",
	"group.min.session.timeout.ms":             "1000",
	"group.consumer.heartbeat.interval.ms":     "300",
	"group.consumer.min.heartbeat.interval.ms": "300",
	"log.cleaner.backoff.ms":                   "500",
	"log.cleaner.dedupe.buffer.size":           "4194304",
	"log.retention.check.interval.ms":          "500",
	"log.initial.task.delay.ms":                "1000", // Kafka throws on 0.
	"offsets.topic.num.partitions":             "3",
	"transaction.state.log.num.partitions":     "3",
}

// JavaFlags leave out the optimising compiler. A broker that lives for minutes
// never repays it: on two cores it doubled a run's CPU time, and raised every
// latency, because it is still compiling while the experiments run.
var JavaFlags = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"}

// wiring is what a backend sets for each node. Changing it could take a broker
// off loopback, or put its data where the lab would not remove it.
var wiring = []string{
	"node.id", "broker.id", "process.roles", "listeners", "advertised.listeners", "listener.security.protocol.map",
	"controller.listener.names", "inter.broker.listener.name", "controller.quorum.voters",
	"controller.quorum.bootstrap.servers", "log.dir", "log.dirs", "metadata.log.dir",
}

// Settings is every bundled broker's configuration, apart from its wiring.
func Settings(timers Timers, overrides map[string]string) (map[string]string, error) {
	settings := maps.Clone(labSettings)
	if timers == Fast {
		maps.Copy(settings, fastSettings)
	}
	for name, value := range overrides {
		if slices.Contains(wiring, name) {
			return nil, fmt.Errorf("--broker-set cannot change %s: the lab sets it for each node", name)
		}
		settings[name] = value
	}
	return settings, nil
}
