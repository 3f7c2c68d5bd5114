package protocol

import (
	"context"
	"sync"
	"time"
)

// Inbox turns a library that calls a handler into one that is polled. The library's goroutines
// call Deliver and Rebalance, which block until the lab polls. The client's own calls the rest.
type Inbox struct {
	most    int
	records chan Record
	changes chan change
	// release lets the library out of the callback that the last answer told of.
	release func()
	paused  bool
}

type change struct {
	answer Answer
	told   chan struct{}
}

// NewInbox makes one whose polls have at most that many records.
func NewInbox(most int) *Inbox {
	return &Inbox{most: most, records: make(chan Record), changes: make(chan change), release: func() {}}
}

// Deliver is false if the context ends before a poll takes the record.
func (in *Inbox) Deliver(ctx context.Context, r Record) bool {
	select {
	case in.records <- r:
		return true
	case <-ctx.Done():
		return false
	}
}

// Rebalance tells the lab that partitions are "assigned", "revoked" or "lost", and returns once the lab has made its commits.
func (in *Inbox) Rebalance(how string, partitions []Position) {
	c := change{Answer{Rebalance: how, Partitions: partitions}, make(chan struct{})}
	in.changes <- c
	<-c.told
}

func (in *Inbox) tell(c change) Answer {
	in.release = sync.OnceFunc(func() { close(c.told) })
	return c.answer
}

// Pause keeps records out of the polls.
func (in *Inbox) Pause(paused bool) { in.paused = paused }

// Poll answers a poll.
func (in *Inbox) Poll(r Request) (a Answer) {
	// nextWithin is for the library's goroutine to bring the next record of a batch that it already has.
	const nextWithin = 5 * time.Millisecond
	in.release()
	records, changes := in.records, in.changes
	if in.paused {
		records = nil
	}
	for wait := time.Duration(r.WaitMillis) * time.Millisecond; len(a.Records) < in.most; wait, changes = nextWithin, nil {
		select {
		case c := <-changes:
			return in.tell(c)
		case record := <-records:
			a.Records = append(a.Records, record)
		case <-time.After(wait):
			return a
		}
	}
	return a
}

// Close answers a close: with the next rebalance, or with nothing once the library has closed.
func (in *Inbox) Close(closed <-chan struct{}) Answer {
	in.release()
	select {
	case c := <-in.changes:
		return in.tell(c)
	case <-closed:
		return Answer{}
	}
}
