package driver

import (
	"cmp"
	"time"

	"kafkalab/harness/client"
)

// What every adapter sets alike, where the libraries' defaults differ.
const (
	ClientID           = "kafkalab"
	BatchBytes         = 1_000_000
	BufferedRecords    = 100_000
	RetryBackoff       = 100 * time.Millisecond
	RequestTimeout     = 30 * time.Second
	FetchWait          = 100 * time.Millisecond
	RebalanceTimeout   = time.Minute
	TransactionTimeout = 2 * time.Minute
	AutoCommitInterval = 5 * time.Second
)

// Resolve spells out the defaults and implications that client.Producer documents.
func Resolve(p client.Producer) client.Producer {
	p.Acks = cmp.Or(p.Acks, client.AcksAll)
	p.Partitioner = cmp.Or(p.Partitioner, client.Murmur2)
	p.Compression = cmp.Or(p.Compression, client.Uncompressed)
	p.DeliveryTimeout = cmp.Or(p.DeliveryTimeout, time.Minute)
	p.NoIdempotence = p.NoIdempotence || p.NoRetries || p.Acks != client.AcksAll
	return p
}

// ProduceTimeout is how long a broker may wait for its followers. It stays
// within the delivery timeout, which a library cannot enforce on a request in flight.
func ProduceTimeout(p client.Producer) time.Duration { return min(p.DeliveryTimeout, RequestTimeout) }

// InFlight is max.in.flight.requests.per.connection. Five is the most that idempotence allows.
func InFlight(p client.Producer) int {
	if p.OneInFlight {
		return 1
	}
	return 5
}

// ResetPolicy is auto.offset.reset.
func ResetPolicy(c client.Consumer) string {
	if c.FromLatest {
		return "latest"
	}
	return "earliest"
}

// Isolation is isolation.level.
func Isolation(c client.Consumer) string {
	if c.ReadCommitted {
		return "read_committed"
	}
	return "read_uncommitted"
}
