package client

import "time"

// Assignor shares a group's partitions among its members, and with that chooses the group's protocol.
type Assignor string

// The zero value means Range.
const (
	// Range is eager: at a rebalance, every member gives up every partition.
	Range Assignor = "range"
	// RoundRobin is eager too, and deals out all the topics' partitions as one list.
	RoundRobin Assignor = "roundrobin"
	// CooperativeSticky takes away only the partitions that move.
	CooperativeSticky Assignor = "cooperative-sticky"
	// Uniform is the broker's own assignor, under the consumer protocol (KIP-848).
	// The broker's group.consumer.* settings then decide the timers.
	Uniform Assignor = "uniform"
	// Share makes a share group (KIP-932), whose members take single records and
	// not partitions. It needs the trait ShareGroups.
	Share Assignor = "share"
)

// AutoCommit is what the library's timer commits, in a group that leaves commits to it.
type AutoCommit string

// The zero value is the library's default. librdkafka then commits each record
// that it has handed out, and franz-go those before the last poll.
const (
	// Greedy is franz-go's GreedyAutoCommit, which includes the last poll. librdkafka is always greedy.
	Greedy AutoCommit = "greedy"
	// Marked commits only records that have been processed: franz-go's
	// AutoCommitMarks, and librdkafka's enable.auto.offset.store=false.
	Marked AutoCommit = "marked"
)

// Consumer is a group member's settings.
type Consumer struct {
	Assignor Assignor
	// SessionTimeout is session.timeout.ms at stock timers. Fast timers shorten
	// it, but never below the broker's minimum. Zero is for experiments in which
	// no session should expire: 45 s under any timers.
	SessionTimeout time.Duration
	// Heartbeat is heartbeat.interval.ms at stock timers; zero means 3 s.
	Heartbeat time.Duration
	// MaxPollInterval is max.poll.interval.ms, and franz-go's RebalanceTimeout. Zero
	// means one minute. It is raised to the session timeout, as librdkafka demands.
	MaxPollInterval time.Duration
	// PollRecords is max.poll.records; zero means one. librdkafka has no such
	// setting, so its adapter gathers up to that many.
	PollRecords int
	// FetchBytes bounds one fetch from one broker, and librdkafka's queue. Zero leaves the library's own limits.
	FetchBytes int
	// ShareLimit, unless zero, is the most records that a member of a share group takes at once. It needs Kafka 4.2.
	ShareLimit int
	// FromLatest is auto.offset.reset=latest. Otherwise it is earliest.
	FromLatest bool
	// ReadCommitted is isolation.level=read_committed. Otherwise it is read_uncommitted.
	ReadCommitted bool
	AutoCommit    AutoCommit
}
