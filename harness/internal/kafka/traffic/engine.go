// Package traffic is the part of a benchmark that every engine shares: it
// schedules and numbers records, times them, and checks what is read back.
//
// Nothing here allocates for a record, and its memory does not grow with the
// length of a run.
package traffic

import (
	"context"
	"time"

	"kafkalab/harness/internal/kafka/driver"
)

// Engine moves records between the lab and a cluster.
type Engine interface {
	// NewWriter connects a producer, which will send what the source gives.
	NewWriter(context.Context, driver.Connection, Writing, *Source) (Client, error)
	// NewReader connects a consumer, which will show the sink each record of its partitions, from the first on.
	NewReader(context.Context, driver.Connection, Reading, *Sink) (Client, error)
}

// Client is a writer or a reader.
type Client interface {
	// Run returns when a writer's source has no more records, or the context ends. Sends may still be under way.
	Run(context.Context) error
	// Settings is what the client was given, in its own words and without secrets.
	Settings() map[string]string
	// Close follows Run, and fails the sends that have not ended.
	Close()
}

// Separate is a client that runs in a process of its own.
type Separate interface{ CPU() (time.Duration, error) }

// Latecomer is a writer that may return from NewWriter before it can send.
type Latecomer interface{ Ready(context.Context) error }

// Reading is a consumer's job.
type Reading struct {
	Topics Topics
	// Partitions are its own, by their numbers among the topics, unless it Joins.
	Partitions []int32
	// Group, unless empty, is the one that it commits as.
	Group string
	// Joins is the protocol by which it gets its partitions from that group. It is empty for one that assigns itself its own.
	Joins         Protocol
	ReadCommitted bool
}

// Protocol is a group's, as group.protocol names it.
type Protocol string

// The protocols.
const (
	Classic  Protocol = "classic"
	Consumer Protocol = "consumer"
)

// What one producer has under way at most.
const (
	WindowRecords = 50_000
	WindowBytes   = 16 << 20
)

// What every reader fetches at most. A broker sends a larger batch all the same.
const (
	FetchBytes          = 8 << 20
	FetchPartitionBytes = 1 << 20
)
