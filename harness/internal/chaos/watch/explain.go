package watch

import (
	"maps"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"kafkalab/harness/internal/evidence/fates"
)

// Cause is what became of some records.
type Cause struct {
	// Name is one of the causes in package fates.
	Name, Instance string
	// Detail is a topic, or the acks.
	Detail string
	IDs    *roaring.Bitmap
	// At is when the instance let go of the first, or zero if that was not seen.
	At time.Duration
}

// Explain gives a cause for as many of some missing records as it can, and takes those out of the set.
// Early names the cause for an app that was done too soon. FaultNear says whether a fault came between a record's due time and a moment.
func (w *Watch) Explain(missing *roaring.Bitmap, early string, faultNear func(id uint32, moment time.Duration) bool) (causes []Cause) {
	w.mu.Lock()
	defer w.mu.Unlock()
	take := func(c Cause) {
		if c.IDs = roaring.And(c.IDs, missing); c.IDs.IsEmpty() {
			return
		}
		missing.AndNot(c.IDs)
		if at := slices.IndexFunc(causes, func(o Cause) bool { return o.Name == c.Name && o.Instance == c.Instance && o.Detail == c.Detail }); at >= 0 {
			causes[at].IDs.Or(c.IDs)
		} else {
			causes = append(causes, c)
		}
	}
	// A record may have met several instances. What got furthest counts.
	for _, step := range []func(*Instance){
		func(i *Instance) { take(Cause{Name: fates.LostByBrokers, Instance: i.name, IDs: i.durable}) },
		func(i *Instance) { takeEach(i.weak, Cause{Name: fates.Truncated, Instance: i.name}, take) },
		func(i *Instance) { take(Cause{Name: fates.Aborted, Instance: i.name, IDs: i.transactional}) },
		func(i *Instance) {
			for _, m := range i.skipped.list {
				take(Cause{Name: fates.Skipped, Instance: i.name, IDs: m.ids, At: m.at})
			}
		},
		func(i *Instance) {
			for _, m := range i.done.list {
				take(Cause{Name: early, Instance: i.name, IDs: roaring.And(m.ids, i.sent), At: m.at})
			}
		},
		func(i *Instance) { takeEach(i.elsewhere, Cause{Name: fates.Elsewhere, Instance: i.name}, take) },
		func(i *Instance) {
			for _, m := range i.done.list {
				switch left := roaring.And(m.ids, missing); {
				case left.IsEmpty():
				case !faultNear(left.Minimum(), m.at):
					take(Cause{Name: fates.NoFaultNear, Instance: i.name, IDs: left, At: m.at})
				case w.endsEarly:
					take(Cause{Name: early, Instance: i.name, IDs: left, At: m.at})
				default:
					take(Cause{Name: fates.NeverSent, Instance: i.name, IDs: left, At: m.at})
				}
			}
		},
	} {
		for _, i := range w.instances {
			step(i)
		}
	}
	return causes
}

func takeEach(sets map[string]*roaring.Bitmap, c Cause, take func(Cause)) {
	for _, detail := range slices.Sorted(maps.Keys(sets)) {
		c.Detail, c.IDs = detail, sets[detail]
		take(c)
	}
}

// WentElsewhere says whether the app wrote any of some records to a topic that is no output, as one that retries them later does.
func (w *Watch) WentElsewhere(ids *roaring.Bitmap) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.instances, func(i *Instance) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(i.elsewhere)), ids.Intersects)
	})
}
