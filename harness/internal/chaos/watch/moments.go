package watch

import (
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"
)

// moments is a set of ids, each with about the time when it was added.
type moments struct {
	list []moment
	// pruned is how many at the start of the list have lost their written ids.
	pruned int
}

type moment struct {
	at  time.Duration
	ids *roaring.Bitmap
}

// add forgets the older ids that have been written since, which are nearly all.
func (m *moments) add(now time.Duration, id uint32, written *roaring.Bitmap) {
	const interval, writtenWithin = 200 * time.Millisecond, time.Minute
	if len(m.list) == 0 || now-m.list[len(m.list)-1].at > interval {
		m.list = append(m.list, moment{now, roaring.New()})
	}
	m.list[len(m.list)-1].ids.Add(id)
	for now-m.list[m.pruned].at > writtenWithin {
		if m.list[m.pruned].ids.AndNot(written); m.list[m.pruned].ids.IsEmpty() {
			m.list = slices.Delete(m.list, m.pruned, m.pruned+1)
		} else {
			m.pruned++
		}
	}
}
