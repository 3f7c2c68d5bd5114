// Package anomaly is the machinery behind check.Anomalies; docs/reference/checker.md has
// its rules. A Checker packs a history in one pass. It then rebuilds each
// partition's log from acknowledgements and reads, and holds every reader,
// producer and transaction against that.
//
// Nothing is indexed by an ID or an offset, which may be corrupt.
package anomaly

import "fmt"

// Kind is a sort of anomaly.
type Kind string

// The kinds, which package check describes.
const (
	Lost              Kind = "lost"
	Unseen            Kind = "unseen"
	Duplicate         Kind = "duplicate"
	ConflictingOffset Kind = "conflicting_offset"
	RejectedRead      Kind = "rejected_read"
	AbortedRead       Kind = "aborted_read"
	ReadBeforeCommit  Kind = "read_before_commit"
	SendBackwards     Kind = "send_backwards"
	PollBackwards     Kind = "poll_backwards"
	PollSkip          Kind = "poll_skip"
	KeyReordered      Kind = "key_reordered"
	TornTransaction   Kind = "torn_transaction"
	WriteCycle        Kind = "write_cycle"
	TwoOwners         Kind = "two_owners"
)

const mostExamples = 5

// Finding is how often one kind was found, with its first few examples.
type Finding struct {
	Count    int
	Examples []string
}

// Report holds the kinds that were found.
type Report map[Kind]Finding

// Add counts one anomaly, and describes it if it is among the first few.
func (r Report) Add(kind Kind, format string, args ...any) {
	found := r[kind]
	found.Count++
	if len(found.Examples) < mostExamples {
		found.Examples = append(found.Examples, fmt.Sprintf(format, args...))
	}
	r[kind] = found
}
