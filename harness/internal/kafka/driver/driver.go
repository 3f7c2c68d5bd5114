// Package driver is the small interface behind which each client library sits.
package driver

import (
	"slices"
	"time"

	"kafkalab/harness/client"
)

// The libraries' names, as --client and run.json spell them.
const (
	Franz      = "franz-go"
	Librdkafka = "librdkafka"
	Java       = "java"
	// Both is the client of a result that used the two together.
	Both = "both"
	// None is the client of a result that sent its own requests.
	None = "none"
)

// LinkedTraits are those that franz-go and librdkafka both have.
var LinkedTraits = []client.Trait{
	client.Idempotence, client.Transactions, client.StickyPartitioner, client.RangeAssignor, client.RackAwareAssignment, client.MarkedAutoCommit,
	client.ManualAssignment,
}

// Library makes producers and consumers.
type Library interface {
	Name() string
	Traits() []client.Trait
	// Version fails if this build lacks the library.
	Version() (string, error)
	// Resolve says what a client would make of a user's own settings. It connects to nothing.
	Resolve(Role, Settings) (Resolved, error)
	NewProducer(Connection, client.Producer) (Producer, error)
	NewConsumer(Connection, Membership, Listener) (Consumer, error)
	// NewRelay pairs a consumer with a transactional producer, whose commits include all that was polled.
	NewRelay(Connection, Membership, Listener, client.Producer) (Consumer, Producer, error)
}

// Record is a record to send, or one that was received. A nil Key or Value is Kafka's null.
type Record struct {
	Topic      string
	Partition  int32
	Offset     int64
	Key, Value []byte
	// Time is the timestamp to send; zero means now.
	Time time.Time
	// Headers are sent only by the libraries that are linked in.
	Headers []Header
}

// Header is one of a record's.
type Header struct {
	Key   string
	Value []byte
}

// Place is the record's partition.
func (r Record) Place() Place { return Place{r.Topic, r.Partition} }

// Without removes the records of some partitions.
func Without(records []Record, places []Place) []Record {
	return slices.DeleteFunc(records, func(r Record) bool { return slices.Contains(places, r.Place()) })
}
