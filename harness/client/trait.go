package client

// Trait is something that a library has, and that an experiment must know before it can be set up.
// Its driver declares it. A defect is never a trait: judges observe those, so that a fix needs no change here.
type Trait string

// The traits.
const (
	// Idempotence means that it has an idempotent producer. Without it, producers do without.
	Idempotence Trait = "idempotence"
	// Transactions means that it has a transactional producer.
	Transactions Trait = "transactions"
	// OneRequest means that its producer never has a second request in flight for a partition.
	OneRequest Trait = "one-request"
	// OneIdempotentRequest means that its idempotent producer never has a second request in flight to a broker.
	OneIdempotentRequest Trait = "one-idempotent-request"
	// StickyPartitioner means that its default partitioner keeps records without a key together (KIP-480).
	StickyPartitioner Trait = "sticky-partitioner"
	// RangeAssignor means that it has Range. Without it, a Consumer that names no assignor gets RoundRobin.
	RangeAssignor Trait = "range-assignor"
	// RackAwareAssignment means that Range prefers the partitions in a member's own rack (KIP-881).
	RackAwareAssignment Trait = "rack-aware-assignment"
	// MarkedAutoCommit means that it has the mode Marked.
	MarkedAutoCommit Trait = "marked-auto-commit"
	// ManualAssignment means that a consumer can read partitions of its own choice, outside any group.
	ManualAssignment Trait = "manual-assignment"
	// ShareGroups means that the library has the Share assignor (KIP-932).
	ShareGroups Trait = "share-groups"
	// TransactionsV2 means that it speaks version 2 of the transaction protocol (KIP-890) where the broker does.
	TransactionsV2 Trait = "transactions-v2"
	// GreedyAutoCommit means that Greedy is a mode apart from its default.
	GreedyAutoCommit Trait = "greedy-auto-commit"
	// SingleRecordPolls means that its own poll returns one record, so that a batch is the driver's doing.
	SingleRecordPolls Trait = "single-record-polls"
)
