package historyfile

import "kafkalab/harness/history"

// Ranges folds runs of sends or reads into single events, so that bulk load
// does not cost a line for each record. It is not safe for concurrent use.
type Ranges struct {
	Emit func(history.Event)
	open *history.Event
}

// Add takes the next event. One with a key, an error or no offset is never folded.
func (r *Ranges) Add(e history.Event) {
	if r.open != nil && foldable(e) && alike(e, *r.open) &&
		e.ID == r.open.ID+r.open.Records() && e.Offset == r.open.Offset+r.open.Records() {
		r.open.Count, r.open.T = r.open.Records()+1, e.T
		return
	}
	r.Flush()
	if foldable(e) {
		r.open = &e
	} else {
		r.Emit(e)
	}
}

// Flush emits the range that is still open.
func (r *Ranges) Flush() {
	if r.open != nil {
		r.Emit(*r.open)
		r.open = nil
	}
}

func foldable(e history.Event) bool {
	return (e.Type == history.Send || e.Type == history.Read) &&
		e.Key == nil && e.Error == "" && e.ID >= 0 && e.Offset >= 0 && !e.Tombstone
}

// alike says whether one line can speak for both events.
func alike(a, b history.Event) bool {
	return a.Type == b.Type && a.Topic == b.Topic && a.Partition == b.Partition && a.Txn == b.Txn && a.Status == b.Status
}
