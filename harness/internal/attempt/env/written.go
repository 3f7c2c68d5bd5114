package env

import (
	"cmp"
	"sync"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/kafka/driver"
)

// Written is what the attempt's own clients know of its logs, to hold the target's answers against. It is safe for concurrent use.
type Written struct {
	mu   sync.Mutex
	ends map[driver.Place]int64
	// open has the producers, or the groups of relays, whose last transaction has not been told to be over.
	open map[string]bool
}

// Note takes an event of the history.
func (w *Written) Note(e history.Event) {
	if e.Type != history.Send && e.Type != history.Transaction {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ends == nil {
		w.ends, w.open = map[driver.Place]int64{}, map[string]bool{}
	}
	if at := (driver.Place{Topic: e.Topic, Partition: e.Partition}); e.Type == history.Send && e.Status == history.Acked && e.Offset >= 0 {
		w.ends[at] = max(w.ends[at], e.Offset+e.Records())
	}
	// A group's relays share one transactional id, so each ends what the one before it left open.
	if owner := cmp.Or(e.Group, e.Actor); e.Type == history.Transaction && (e.Status == history.Acked || driver.IsFenced(e.Code)) {
		delete(w.open, owner)
	} else if e.Txn != "" {
		w.open[owner] = true
	}
}

// End is where a partition must end at least, unless it has lost records. The place names its topic by label.
func (w *Written) End(at driver.Place) int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.ends[at]
}

// MayBeOpen says whether a transaction may rightly still be open.
func (w *Written) MayBeOpen() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.open) > 0
}
