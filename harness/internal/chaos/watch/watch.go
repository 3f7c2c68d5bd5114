// Package watch follows an app's own requests through a proxy, to tell why a record did not come out, and to aim faults.
package watch

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/faults"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/proxy"
)

// Watch is what all instances have asked of the brokers. Its sets of ids are compressed, so it grows with lag and with what goes wrong. It is safe for concurrent use.
type Watch struct {
	now func() time.Duration
	// identify gives the id in a record that the app writes, or a negative one. Listed means that its topic is one of the outputs. It may be nil.
	identify func(*kgo.Record) (id int64, listed bool)

	mu        sync.Mutex
	instances []*Instance
	topics    map[[16]byte]string
	// absent is true of a topic that was not there when the app last asked.
	absent map[string]bool
	// uncommitted has each input partition's records that no commit has passed, in order.
	uncommitted map[driver.Place][]position
	committed   map[driver.Place]bool
	fetched     map[driver.Place]bool
	// written has the ids whose output a broker has confirmed, and passed those that the app was done with before that.
	written, passed *roaring.Bitmap
	// endsEarly means that some output was written after the app was done with its record.
	endsEarly bool
}

type position struct {
	offset int64
	id     uint32
}

// Instance is one instance of the app, over all its restarts. The watch's lock guards it.
type Instance struct {
	*Watch
	name   string
	states faults.Recent
	// sent has the ids that were in a Produce to an output, and the other sets what became of them.
	sent, transactional, durable *roaring.Bitmap
	// weak is by the acks, and elsewhere by a topic that is no output.
	weak, elsewhere map[string]*roaring.Bitmap
	// open has the ids in each transaction that has not ended.
	open map[producer]*roaring.Bitmap
	// ends has the answers to its questions for the end of a partition.
	ends map[driver.Place]int64
	// reading has the partitions that it has fetched since it last joined its group.
	reading       map[driver.Place]bool
	done, skipped moments
}

type producer struct {
	id    int64
	epoch int16
}

// New makes a watch. Without identify, it only tells states.
func New(now func() time.Duration, identify func(*kgo.Record) (id int64, listed bool)) *Watch {
	return &Watch{
		now: now, identify: identify, topics: map[[16]byte]string{}, absent: map[string]bool{}, written: roaring.New(), passed: roaring.New(),
		uncommitted: map[driver.Place][]position{}, committed: map[driver.Place]bool{}, fetched: map[driver.Place]bool{},
	}
}

// Add watches the next instance, whose requests pass a proxy. Fetches are the most frequent, and matter only to a group that has no commits.
func (w *Watch) Add(name string, p *proxy.Proxy, withFetches bool) {
	i := w.add(name)
	keys := []kmsg.Key{kmsg.Metadata, kmsg.Produce, kmsg.OffsetCommit, kmsg.TxnOffsetCommit, kmsg.EndTxn, kmsg.JoinGroup, kmsg.ConsumerGroupHeartbeat}
	if withFetches {
		keys = append(keys, kmsg.Fetch, kmsg.ListOffsets)
	}
	for _, key := range keys {
		p.Rewrite(key, i.see)
	}
}

func (w *Watch) add(name string) *Instance {
	i := &Instance{
		Watch: w, name: name, sent: roaring.New(), transactional: roaring.New(), durable: roaring.New(),
		weak: map[string]*roaring.Bitmap{}, elsewhere: map[string]*roaring.Bitmap{}, open: map[producer]*roaring.Bitmap{}, ends: map[driver.Place]int64{},
		reading: map[driver.Place]bool{},
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.instances = append(w.instances, i)
	return i
}

// mostUncommitted bounds a partition's share of memory, for an app that never commits.
const mostUncommitted = 1 << 18

// Stored is told where an input has a record.
func (w *Watch) Stored(id int64, place driver.Place, offset int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.identify != nil && offset >= 0 && len(w.uncommitted[place]) < mostUncommitted {
		w.uncommitted[place] = append(w.uncommitted[place], position{offset, uint32(id)})
	}
}

// Answered is told that the n-th instance, from 1, has acknowledged a record that was sent to it.
func (w *Watch) Answered(id int64, n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.identify != nil {
		w.instances[n-1].finish(uint32(id))
	}
}

// finish notes that the instance has committed a record, or answered for it.
func (i *Instance) finish(id uint32) {
	if !i.written.Contains(id) {
		i.passed.Add(id)
		i.done.add(i.now(), id, i.written)
	}
}

// States lists the states that an instance is in now. For a name that is no instance's, it lists those of all.
func (w *Watch) States(name string) (all []faults.State) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, i := range w.instances {
		if i.name == name {
			return i.states.Now()
		}
		all = append(all, i.states.Now()...)
	}
	return all
}

// Fetches says whether the app has asked for a partition's records.
func (w *Watch) Fetches(place driver.Place) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.fetched[place]
}

// Absent lists the topics that the app has asked for in vain.
func (w *Watch) Absent() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(w.absent)), func(topic string) bool { return !w.absent[topic] })
}
