package driver

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalab/harness/client"
)

// Place is one partition of one topic.
type Place struct {
	Topic     string
	Partition int32
}

// Membership is a consumer's place in a group.
type Membership struct {
	Group  string
	Topics []string
	// Consumer has the assignor and every timer decided.
	client.Consumer
	// Instance is group.instance.id, and Rack client.rack. Either may be empty.
	Instance, Rack string
	// LibraryCommits leaves commits to the library's own timer, AutoCommitInterval.
	LibraryCommits bool
	// Assigned, unless empty, has the consumer read those partitions from their start, and join no group. It needs client.ManualAssignment.
	Assigned []Place
}

// Listener hears of rebalances. Except for a relay's, its methods never run
// while the caller holds a record: only during Poll or Close.
type Listener interface {
	Assigned([]Place)
	// Revoked may still commit.
	Revoked([]Place)
	// Lost means that the group has already moved on.
	Lost([]Place)
}

// NoListener is a Listener that does nothing.
type NoListener struct{}

// Assigned does nothing.
func (NoListener) Assigned([]Place) {}

// Revoked does nothing.
func (NoListener) Revoked([]Place) {}

// Lost does nothing.
func (NoListener) Lost([]Place) {}

// Evicted is a commit's error when the group has moved on without the member.
type Evicted struct{ Cause error }

func (e Evicted) Error() string { return e.Cause.Error() }

// EvictedIf wraps an error whose code, from a broker, means that.
func EvictedIf(code int16, err error) error {
	if code == kerr.UnknownMemberID.Code || code == kerr.IllegalGeneration.Code || code == kerr.FencedInstanceID.Code {
		return Evicted{err}
	}
	return err
}

// Consumer is a member of a group.
type Consumer interface {
	// Poll returns the next records, or none after waiting that long. An error is
	// the library's report, and polling may go on.
	Poll(wait time.Duration) ([]Record, error)
	// Processed matters only under client.Marked. It lets the timer commit a record.
	Processed(Record) error
	// Commit stores, for each partition, the offset to resume at. In a share
	// group, it acknowledges the records of the last poll.
	Commit(next map[Place]int64) error
	// Rewind makes the next poll of a partition begin at an offset.
	Rewind(Place, int64) error
	// SetPaused stops or resumes fetching. Polls go on, and keep the member in its group.
	SetPaused(bool) error
	Settings() map[string]string
	// Close leaves the group.
	Close()
}
