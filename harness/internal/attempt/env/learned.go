package env

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/kafka/driver"
)

// learned is what takes a try to find out. One attempt pays for that, and the others need not wait again.
type learned struct {
	transactions sync.Mutex
	// triedTransactions is set once noTransactions is known.
	triedTransactions bool
	noTransactions    error

	// libraries has, by name, an empty Lack for each library that has connected, and the reason for each that cannot.
	libraries sync.Map
	// selfMade is nil until known, and then the partitions of a topic that creates itself: 0 if none does.
	selfMade atomic.Pointer[int]
}

// TryTransactions returns nil if the target gives out a transactional producer's id, and else mostly a Lack.
func (c *OpenCluster) TryTransactions(ctx context.Context) error {
	if lack := c.LacksAPIs(kmsg.InitProducerID, kmsg.AddPartitionsToTxn, kmsg.EndTxn); lack != "" {
		return lack
	}
	c.transactions.Lock()
	defer c.transactions.Unlock()
	if c.triedTransactions {
		return c.noTransactions
	}
	var refusal error
	err := await.Until(ctx, c.Patience(), func(ctx context.Context) error {
		err := c.Admin.TryTransactions(ctx, c.qualified("inspection"))
		if driver.IsRefusal(err) {
			refusal = cmp.Or(c.Denial(err), error(Lack("the target refuses a transactional producer: "+err.Error())))
			return nil
		}
		return err
	})
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil && !await.IsFinal(err) && c.Target.Attached:
		err = Lack(fmt.Sprintf("the target's transaction coordinator did not become ready in %v: %v", c.Patience(), err))
	case err != nil && !await.IsFinal(err):
		return fmt.Errorf("the transaction coordinator did not become ready: %w", err)
	}
	c.triedTransactions, c.noTransactions = true, errors.Join(err, refusal)
	return c.noTransactions
}

// LacksLibrary is empty unless a library has turned out unable to connect.
func (c *OpenCluster) LacksLibrary(name string) Lack {
	lack, _ := c.libraries.Load(name)
	known, _ := lack.(Lack)
	return known
}

// HasConnected says whether a library has ever connected.
func (c *OpenCluster) HasConnected(name string) bool {
	lack, known := c.libraries.Load(name)
	return known && lack == Lack("")
}

// NoteLibrary keeps the first thing that is learned of a library: an empty Lack if it connects.
func (c *OpenCluster) NoteLibrary(name string, lack Lack) { c.libraries.LoadOrStore(name, lack) }
