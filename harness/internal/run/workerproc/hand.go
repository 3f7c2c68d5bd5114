package workerproc

import (
	"sync"

	"kafkalab/harness/internal/kafka/driver"
)

// hand is the records that were polled and not yet processed. It is safe for concurrent use.
type hand struct {
	mu      sync.Mutex
	records []driver.Record
}

func (h *hand) add(records []driver.Record) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.records = append(h.records, records...)
}

func (h *hand) all() []driver.Record {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.records
}

func (h *hand) size() int { return len(h.all()) }

func (h *hand) take() (r driver.Record, ok bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.records) == 0 {
		return r, false
	}
	// Clearing the slot frees the value, which matters under a memory limit.
	r, h.records[0], h.records = h.records[0], driver.Record{}, h.records[1:]
	return r, true
}

func (h *hand) drop(places ...driver.Place) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.records = driver.Without(h.records, places)
}
