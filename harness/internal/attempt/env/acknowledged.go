package env

import (
	"sync"

	"kafkalab/harness/internal/kafka/driver"
)

// Acknowledged has the highest offset that a send was acknowledged at, in each partition. It is safe for concurrent use.
type Acknowledged struct {
	mu   sync.Mutex
	ends map[driver.Place]int64
}

// Add takes the offset of an acknowledged send. The place names its topic by label.
func (a *Acknowledged) Add(at driver.Place, offset int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ends == nil {
		a.ends = map[driver.Place]int64{}
	}
	a.ends[at] = max(a.ends[at], offset+1)
}

// End is where a partition must end at least, unless it has lost records.
func (a *Acknowledged) End(at driver.Place) int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.ends[at]
}
