package driver

import (
	"context"
	"time"
)

// Producer sends records.
type Producer interface {
	// Connect learns a topic's leaders, so that the first send does not pay for that.
	// With a transactional id, it also fences every earlier producer of that id.
	Connect(ctx context.Context, topic string) error
	// Send calls done exactly once, on any goroutine. It blocks only while the
	// library's buffer is full. The partitioner chooses the partition.
	Send(ctx context.Context, r Record, done func(Receipt))
	// Begin opens a transaction, and End commits or aborts it.
	Begin() error
	End(ctx context.Context, commit bool) Receipt
	// Settings is what the library was given, in its own words and without secrets.
	Settings() map[string]string
	// Close fails the sends that have not ended.
	Close()
}

// Process is also implemented by a producer that has a process of its own.
type Process interface {
	// Kill returns once every open send has ended, as unknown.
	Kill()
	Pause(context.Context) error
	Resume(context.Context) error
	// CPU is the processor time that it has used.
	CPU() (time.Duration, error)
}
