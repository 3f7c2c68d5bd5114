package program

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/kafka/driver"
)

// tuning has the settings that only even the libraries out. A driver may ignore these, and no others.
var tuning = []string{
	"client.id", "batch.size", "request.timeout.ms", "delivery.timeout.ms", "transaction.timeout.ms", "retry.backoff.ms", "retry.backoff.max.ms",
	"reconnect.backoff.max.ms", "enable.metrics.push", "fetch.max.wait.ms",
}

func lackIn(ignored map[string]string, asked driver.Settings, library string) error {
	for _, name := range slices.Sorted(maps.Keys(ignored)) {
		if value, wanted := asked[name]; wanted && !slices.Contains(tuning, name) {
			if strings.HasSuffix(name, ".id") {
				return driver.Lack(fmt.Sprintf("%s cannot have a %s: %s", library, name, ignored[name]))
			}
			return driver.Lack(fmt.Sprintf("%s cannot have %s=%s: %s", library, name, value, ignored[name]))
		}
	}
	return nil
}

func millis(d time.Duration) string { return fmt.Sprint(d.Milliseconds()) }

var common = driver.Settings{
	"client.id": driver.ClientID, "enable.metrics.push": "false",
	"retry.backoff.ms": millis(driver.RetryBackoff), "retry.backoff.max.ms": millis(driver.RetryBackoff), "reconnect.backoff.max.ms": millis(driver.RetryBackoff),
}

// withoutEmpty drops what is not asked for, which is then the library's default.
func withoutEmpty(s driver.Settings) driver.Settings {
	maps.DeleteFunc(s, func(_, value string) bool { return value == "" })
	return s
}

func (l *Library) producerSettings(p client.Producer, to driver.Connection) driver.Settings {
	names := withoutEmpty(driver.Settings{"transactional.id": p.TransactionalID})
	if to.Given != nil {
		return to.Given.With(names)
	}
	p = driver.Resolve(p)
	s := common.With(names).With(driver.Settings{
		"acks": string(p.Acks), "enable.idempotence": fmt.Sprint(!p.NoIdempotence), "max.in.flight.requests.per.connection": fmt.Sprint(driver.InFlight(p)),
		"linger.ms": millis(p.Linger), "compression.type": string(p.Compression), "delivery.timeout.ms": millis(p.DeliveryTimeout),
		// Java demands that the linger and one request fit into the delivery timeout.
		"request.timeout.ms": millis(min(driver.ProduceTimeout(p), p.DeliveryTimeout-p.Linger)),
	})
	// In Java the batch's size is part of the default partitioner: keyless records stay on a partition for that many bytes.
	if p.Partitioner != client.LibraryDefault {
		s["partitioner"], s["batch.size"] = string(p.Partitioner), fmt.Sprint(l.fitBatch(driver.BatchBytes, to.Partitions))
	}
	if p.NoRetries {
		s["retries"] = "0"
	}
	if p.TransactionalID != "" {
		s["transaction.timeout.ms"] = millis(driver.TransactionTimeout)
	}
	return s
}

func consumerSettings(m driver.Membership, given driver.Settings) driver.Settings {
	names := withoutEmpty(driver.Settings{"group.id": m.Group, "group.instance.id": m.Instance, "client.rack": m.Rack})
	if given != nil {
		return given.With(names)
	}
	s := common.With(names).With(driver.Settings{"fetch.max.wait.ms": millis(driver.FetchWait), "max.poll.records": fmt.Sprint(max(m.PollRecords, 1))})
	if m.FetchBytes > 0 {
		s["fetch.max.bytes"], s["max.partition.fetch.bytes"] = fmt.Sprint(m.FetchBytes), fmt.Sprint(m.FetchBytes)
	}
	switch m.Assignor {
	case client.Share:
		s["group.protocol"] = "share"
		if m.ShareLimit > 0 {
			s["share.acquire.mode"], s["max.poll.records"] = "record_limit", fmt.Sprint(m.ShareLimit)
		}
		return s
	case client.Uniform:
		s["group.protocol"], s["group.remote.assignor"] = "consumer", string(m.Assignor)
	default:
		s["partition.assignment.strategy"], s["session.timeout.ms"], s["heartbeat.interval.ms"] = string(m.Assignor), millis(m.SessionTimeout), millis(m.Heartbeat)
	}
	if m.LibraryCommits {
		s["auto.commit.interval.ms"], s["auto.commit.mode"] = millis(driver.AutoCommitInterval), string(m.AutoCommit)
	}
	return withoutEmpty(s.With(driver.Settings{
		"enable.auto.commit": fmt.Sprint(m.LibraryCommits), "max.poll.interval.ms": millis(m.MaxPollInterval),
		"auto.offset.reset": driver.ResetPolicy(m.Consumer), "isolation.level": driver.Isolation(m.Consumer),
	}))
}
