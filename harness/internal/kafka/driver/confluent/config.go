//go:build cgo

package confluent

import (
	"fmt"
	"maps"
	"time"

	"github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"kafkalab/harness/internal/kafka/driver"
)

// Version is the version of librdkafka that this build linked.
func (Library) Version() (string, error) {
	_, version := kafka.LibraryVersion()
	return version, nil
}

// librdkafka logs to standard error, where the lab shows its progress. Its errors still arrive as
// receipts and events. No level hides a fatal one, so those go to a queue that nobody reads.
var quiet = kafka.ConfigMap{"log_level": 0, "log.queue": true}

// configure adds the connection and the shared settings to a client's own. The
// second result leaves the connection out, because it may hold secrets.
func configure(connection driver.Connection, own kafka.ConfigMap) (*kafka.ConfigMap, map[string]string) {
	config := kafka.ConfigMap{
		"client.id":                driver.ClientID,
		"retry.backoff.ms":         millis(driver.RetryBackoff),
		"retry.backoff.max.ms":     millis(driver.RetryBackoff),
		"reconnect.backoff.max.ms": millis(driver.RetryBackoff),
		"socket.nagle.disable":     true,
		"enable.metrics.push":      false,
	}
	maps.Copy(config, own)
	if connection.Given != nil {
		config = withGiven(own, connection.Given)
	}
	maps.Copy(config, quiet)
	settings := map[string]string{}
	for name, value := range config {
		settings[name] = fmt.Sprint(value)
	}
	maps.Copy(config, connect(connection))
	return &config, settings
}

func millis(d time.Duration) int { return int(d.Milliseconds()) }
