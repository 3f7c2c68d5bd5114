package traffic

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/latency"
)

// CommitInterval is the pause between a consumer's commits.
const CommitInterval = 100 * time.Millisecond

// Group counts a subscription's commits and rebalances. It is safe for concurrent use.
type Group struct {
	// Owned is the partitions that its members have between them.
	Owned atomic.Int64

	mu    sync.Mutex
	tally Commits
}

// Commits is a group's tally.
type Commits struct {
	// Latencies is nil until a commit has been accepted.
	Latencies *latency.Histogram
	Failed    int64
	// Revocations counts the times that a member had to give up partitions.
	Revocations int64
}

// Revoked is told that a member has given up, or lost, some partitions.
func (g *Group) Revoked(partitions int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.Owned.Add(-int64(partitions))
	if partitions > 0 {
		g.tally.Revocations++
	}
}

// Time makes a commit, and counts it.
func (g *Group) Time(commit func() error) {
	began := time.Now()
	err := commit()
	took := time.Since(began)
	g.mu.Lock()
	defer g.mu.Unlock()
	if err != nil {
		g.tally.Failed++
		return
	}
	if g.tally.Latencies == nil {
		g.tally.Latencies = latency.New()
	}
	g.tally.Latencies.RecordMany(took, 1)
}

// Take returns the tally, and begins a new one.
func (g *Group) Take() (tally Commits) {
	g.mu.Lock()
	defer g.mu.Unlock()
	tally, g.tally = g.tally, Commits{}
	return tally
}

// Committer commits one consumer's offsets beside its reading, as commitAsync does.
type Committer struct{ unsaved atomic.Bool }

// Read notes that there is something to commit.
func (c *Committer) Read() {
	if !c.unsaved.Load() {
		c.unsaved.Store(true)
	}
}

// Start commits until stop, which makes a last commit.
func (c *Committer) Start(ctx context.Context, g *Group, commit func() error) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for more := true; more; {
			more = await.Sleep(ctx, CommitInterval)
			if c.unsaved.Swap(false) {
				g.Time(commit)
			}
		}
	})
	return func() { cancel(); running.Wait() }
}
