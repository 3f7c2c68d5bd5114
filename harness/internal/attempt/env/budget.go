package env

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"kafkalab/harness/internal/base/home"
	"kafkalab/harness/internal/cluster"
)

// Budget caps the bytes of keys and values that a run sends. It is safe for concurrent use.
type Budget struct {
	Limit int64
	// OfDisk means that the limit is on what is there at once, so that an attempt's bytes come back with the deletion of its topics.
	OfDisk   bool
	spent    atomic.Int64
	exceeded atomic.Bool
}

// DefaultLimit is 5 GB on someone else's cluster. On a bundled one it is a
// quarter of the free disk: three replicas, and room to spare.
func DefaultLimit(target cluster.Target) (uint64, error) {
	if target.Attached {
		return 5 * humanize.GByte, nil
	}
	if target.FreeBytes > 0 {
		return target.FreeBytes / 4, nil
	}
	dir, err := home.Dir()
	if err != nil {
		return 0, err
	}
	free, err := home.FreeBytes(dir)
	return free / 4, err
}

// Spend must succeed before the bytes are sent.
func (b *Budget) Spend(bytes int64) error {
	if b.spent.Add(bytes) > b.Limit || b.exceeded.Load() {
		b.exceeded.Store(true)
		return fmt.Errorf("the run reached its limit of %s; raise --max-bytes, or run less", humanize.Bytes(uint64(b.Limit)))
	}
	return nil
}

// DeletionDelay is log.segment.delete.delay.ms: how long a deleted topic's files stay on the disk.
const DeletionDelay = time.Minute

// Return is for the bytes of an attempt that has ended.
func (b *Budget) Return(bytes int64) {
	if b.OfDisk {
		time.AfterFunc(DeletionDelay, func() { b.spent.Add(-bytes) })
	}
}

// Exceeded says whether any Spend has failed.
func (b *Budget) Exceeded() error { return b.Spend(0) }

// Spend is Budget.Spend, and counts the bytes as this attempt's.
func (e *Env) Spend(bytes int64) error {
	err := e.Budget.Spend(bytes)
	if err == nil {
		e.Bytes.Add(bytes)
	}
	return err
}
