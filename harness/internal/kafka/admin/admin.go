// Package admin manages and inspects a cluster. It always uses franz-go, so
// that what the lab observes does not depend on the library under test.
package admin

import (
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
)

// Client is safe for concurrent use.
type Client struct {
	connection driver.Connection
	kafka      *kgo.Client
	kadm       *kadm.Client
	hangUps    *franz.HangUps
	// described is nil until Describe has been called.
	described atomic.Pointer[Description]
	// shown has, by topic, the number of partitions that ShowOnly left.
	shown sync.Map

	ordinaryMu sync.Mutex
	// ordinary is nil until it is needed.
	ordinary *kgo.Client
}

// Connect makes a client. It sends nothing yet.
func Connect(connection driver.Connection) (*Client, error) {
	hangUps := new(franz.HangUps)
	kafka, err := franz.NewClient(connection, kgo.WithHooks(hangUps))
	if err != nil {
		return nil, err
	}
	return &Client{connection: connection, kafka: kafka, kadm: kadm.NewClient(kafka), hangUps: hangUps}, nil
}

// Close ends the client's connections.
func (c *Client) Close() {
	c.kafka.Close()
	c.ordinaryMu.Lock()
	defer c.ordinaryMu.Unlock()
	if c.ordinary != nil {
		c.ordinary.Close()
	}
}

// Seed makes the client start over from these addresses, whenever it has lost the brokers that it knew.
func (c *Client) Seed(addresses []string) error { return c.kafka.UpdateSeedBrokers(addresses...) }
