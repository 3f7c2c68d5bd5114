//go:build cgo

package confluent

import (
	"maps"

	"github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/kafka/driver"
)

func groupConfig(m driver.Membership) kafka.ConfigMap {
	config := kafka.ConfigMap{
		"group.id":             m.Group,
		"max.poll.interval.ms": millis(m.MaxPollInterval),
		"auto.offset.reset":    driver.ResetPolicy(m.Consumer),
		"isolation.level":      driver.Isolation(m.Consumer),
		"fetch.wait.max.ms":    millis(driver.FetchWait),
		// franz-go fetches again as soon as its buffer is read; the default here is 1 s.
		"fetch.queue.backoff.ms":   10,
		"enable.auto.commit":       m.LibraryCommits,
		"enable.auto.offset.store": m.AutoCommit != client.Marked,
		"auto.commit.interval.ms":  millis(driver.AutoCommitInterval),
	}
	if m.Assignor == client.Uniform {
		// Under this protocol, librdkafka refuses timers of its own.
		maps.Copy(config, kafka.ConfigMap{"group.protocol": "consumer", "group.remote.assignor": string(m.Assignor)})
	} else {
		maps.Copy(config, kafka.ConfigMap{
			"group.protocol":                "classic",
			"partition.assignment.strategy": string(m.Assignor),
			"session.timeout.ms":            millis(m.SessionTimeout),
			"heartbeat.interval.ms":         millis(m.Heartbeat),
		})
	}
	if m.Instance != "" {
		config["group.instance.id"] = m.Instance
	}
	if m.Rack != "" {
		config["client.rack"] = m.Rack
	}
	if m.FetchBytes > 0 {
		maps.Copy(config, kafka.ConfigMap{
			"fetch.max.bytes": m.FetchBytes, "max.partition.fetch.bytes": m.FetchBytes, "queued.max.messages.kbytes": m.FetchBytes / 1000,
		})
	}
	return config
}
