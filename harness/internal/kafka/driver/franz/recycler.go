package franz

import (
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sys/cpu"

	"kafkalab/harness/internal/kafka/traffic"
)

const chunkRecords = 256

// recycler returns sent records to the one goroutine that fills them. They go back a chunk at a time:
// with a sync.Pool, taking each record from the other goroutine was a seventh of a producer's cost.
type recycler struct {
	valueSize   int
	full, empty chan []*kgo.Record
	// Only get uses taking, and only put uses filling. franz-go calls the promises, and so put, one at a time.
	// The padding keeps the two off one cache line.
	taking  []*kgo.Record
	_       cpu.CacheLinePad
	filling []*kgo.Record
}

func newRecycler(valueSize int) *recycler {
	const chunks = traffic.WindowRecords/chunkRecords + 2
	return &recycler{valueSize: valueSize, full: make(chan []*kgo.Record, chunks), empty: make(chan []*kgo.Record, chunks)}
}

func (r *recycler) get() *kgo.Record {
	if len(r.taking) == 0 {
		select {
		case chunk := <-r.full:
			offer(r.empty, r.taking)
			r.taking = chunk
		default:
			return &kgo.Record{Value: make([]byte, 0, r.valueSize)}
		}
	}
	last := len(r.taking) - 1
	record := r.taking[last]
	r.taking = r.taking[:last]
	return record
}

func (r *recycler) put(record *kgo.Record) {
	const chunkBytes = 1 << 20
	if cap(record.Value) > 4*r.valueSize {
		record.Value = nil // Or each would in time be as large as the longest sample.
	}
	r.filling = append(r.filling, record)
	if len(r.filling) == chunkRecords || len(r.filling)*r.valueSize >= chunkBytes {
		offer(r.full, r.filling)
		select {
		case r.filling = <-r.empty:
		default:
			r.filling = nil
		}
	}
}

func offer(to chan<- []*kgo.Record, chunk []*kgo.Record) {
	select {
	case to <- chunk:
	default:
	}
}
