package chaos

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/chaos/app"
	"kafkalab/harness/internal/chaos/watch"
	"kafkalab/harness/internal/evidence/fates"
)

// explain records why the app did not put out some records that it was given.
func (r *trial) explain(missing *roaring.Bitmap) {
	var ends []time.Duration
	for _, instance := range r.instances {
		ends = append(ends, instance.Ends()...)
	}
	faultNear := func(id uint32, moment time.Duration) bool {
		// Unless its commit was seen, a record may have waited in a backlog for any later fault.
		due, moment := r.tracker.due(int64(id)), cmp.Or(moment, r.t.Now())
		near := func(end time.Duration) bool { return due-fates.Margin < end && end <= max(due, moment)+fates.Margin }
		return slices.ContainsFunc(ends, near) || r.tracker.faultNear(due, max(due, moment))
	}
	var causes []watch.Cause
	if r.watch != nil {
		tooEarly := fates.CommittedEarly
		if r.Load.Direct() {
			tooEarly = fates.AnsweredEarly
		}
		causes = r.watch.Explain(missing, tooEarly, faultNear)
	}
	far := roaring.New()
	for id := range roaring.Values(missing) {
		if !faultNear(id, 0) {
			far.Add(id)
		}
	}
	if !far.IsEmpty() {
		causes = append(causes, watch.Cause{Name: fates.NoFaultNear, IDs: far})
	}
	for _, c := range mergeUnexplained(causes) {
		r.recordCause(c)
	}
	if r.watch == nil && r.App.Outputs != nil && far.GetCardinality() < missing.GetCardinality() {
		r.caveat("The lab did not see the app's requests, and so cannot say why. Where there is no TLS, app.watch: true lets it.")
	}
}

// mergeUnexplained makes one of all causes that are fates.NoFaultNear. That points to a filter, which is no one instance's doing.
func mergeUnexplained(causes []watch.Cause) (list []watch.Cause) {
	for _, c := range causes {
		if at := slices.IndexFunc(list, func(other watch.Cause) bool { return other.Name == c.Name }); at >= 0 && c.Name == fates.NoFaultNear {
			list[at].IDs.Or(c.IDs)
		} else {
			list = append(list, c)
		}
	}
	return list
}

func (r *trial) recordCause(c watch.Cause) {
	first := int64(c.IDs.Minimum())
	e := history.Event{Type: history.Cause, Name: c.Name, Actor: c.Instance, ID: first, Count: int64(c.IDs.GetCardinality()), Start: max(c.At, r.tracker.due(first))}
	if c.Detail != "" {
		e.Key = new(r.program.Scrub(r.withPlaceholder(c.Detail)))
	}
	if at := slices.Index(r.Instances(), c.Instance); at >= 0 {
		// Its last words before it ended, if it did so soon after, or else what it said next.
		instance, until := r.instances[at], e.Start+time.Second
		ends := instance.Ends()
		if end := slices.IndexFunc(ends, func(end time.Duration) bool { return e.Start <= end && end < e.Start+fates.Margin }); end >= 0 {
			until = ends[end]
		}
		e.Text = instance.LogAt(until)
	}
	r.t.Record(e)
}

// lastEnded is the instance whose process was the last to end before a moment, or nil.
func (r *trial) lastEnded(moment time.Duration) (last *app.Instance, at time.Duration) {
	for _, i := range r.instances {
		for _, end := range i.Ends() {
			if at < end && end <= moment {
				last, at = i, end
			}
		}
	}
	return last, at
}

// absentTopic is empty unless the app may be waiting for a topic that nobody has made. Then it is a full stop and a sentence, to append to a reason.
func (r *trial) absentTopic() string {
	if r.watch == nil {
		return ""
	}
	absent := r.watch.Absent()
	if len(absent) == 0 {
		return ""
	}
	return fmt.Sprintf(". The app asked for the topic %s, which is not there; the lab makes those in app.outputs", r.program.Scrub(r.withPlaceholder(absent[0])))
}
