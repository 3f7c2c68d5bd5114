// Package confluent adapts librdkafka, through confluent-kafka-go. It holds
// all of the lab's cgo; a build without cgo has a Library that says so.
package confluent

import (
	"kafkalab/harness/client"
	"kafkalab/harness/internal/kafka/driver"
)

// Library is librdkafka.
type Library struct{}

// Name is the library's name.
func (Library) Name() string { return driver.Librdkafka }

// Traits is what the library has.
func (Library) Traits() []client.Trait {
	return append([]client.Trait{client.SingleRecordPolls}, driver.LinkedTraits...)
}
