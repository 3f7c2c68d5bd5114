//go:build !cgo

package confluent

import (
	"context"
	"errors"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/traffic"
)

var errNoCgo = errors.New("this build has no librdkafka: install a C compiler and build with CGO_ENABLED=1")

// Version says that the library is missing.
func (Library) Version() (string, error) { return "", errNoCgo }

// NewProducer says that the library is missing.
func (Library) NewProducer(driver.Connection, client.Producer) (driver.Producer, error) {
	return nil, errNoCgo
}

// NewConsumer says that the library is missing.
func (Library) NewConsumer(driver.Connection, driver.Membership, driver.Listener) (driver.Consumer, error) {
	return nil, errNoCgo
}

// NewRelay says that the library is missing.
func (Library) NewRelay(driver.Connection, driver.Membership, driver.Listener, client.Producer) (driver.Consumer, driver.Producer, error) {
	return nil, nil, errNoCgo
}

// NewWriter says that the library is missing.
func (Library) NewWriter(context.Context, driver.Connection, traffic.Writing, *traffic.Source) (traffic.Client, error) {
	return nil, errNoCgo
}

// NewReader says that the library is missing.
func (Library) NewReader(context.Context, driver.Connection, traffic.Reading, *traffic.Sink) (traffic.Client, error) {
	return nil, errNoCgo
}

// Resolve says that the library is missing.
func (Library) Resolve(driver.Role, driver.Settings) (driver.Resolved, error) {
	return driver.Resolved{}, errNoCgo
}
