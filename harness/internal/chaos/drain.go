package chaos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/kafka/driver"
)

// drain waits for the readers, and records whether the counts are final.
func (r *trial) drain() {
	watch := drainWatch{settle: scenario.DefaultSettle, changed: r.t.Now()}
	if r.App != nil {
		watch.settle, watch.judgesCopies = r.App.Settle, r.Expects(fates.Duplicated)
	}
	over := func(ctx context.Context) error {
		view, err := r.view(ctx)
		if err != nil {
			return err
		}
		return watch.over(view)
	}
	unproven := await.Until(r.t.Context(), r.Drain, over)
	if errors.Is(unproven, errUnsettled) {
		// A short drain must not shorten the proof.
		unproven = await.Until(r.t.Context(), watch.settle, over)
	}
	if errors.Is(unproven, errTailMissing) {
		unproven = nil
	}
	r.arrivals.close()
	r.tracker.close()

	missing := r.tracker.missing()
	switch {
	case missing.IsEmpty() && unproven != nil && watch.judgesCopies:
		unproven = fmt.Errorf("every acknowledged record arrived, but more copies may follow: %w", unproven)
	case missing.IsEmpty() && unproven != nil:
		r.caveat(fmt.Sprintf("Every acknowledged record arrived, but more copies may follow: %v.", unproven))
		unproven = nil
	case unproven != nil:
		unproven = fmt.Errorf("%d had not arrived after a drain of %v, and may yet: %w", missing.GetCardinality(), r.Drain, unproven)
	}
	if unproven == nil && (r.App == nil || !missing.IsEmpty()) {
		switch trimmed := r.readInput(); {
		case trimmed && !missing.IsEmpty():
			unproven = fmt.Errorf("retention deleted records, and %d never arrived; keep them longer, with retention.ms and retention.bytes in topic.config", missing.GetCardinality())
		case trimmed:
			r.caveat("Retention deleted records, so the lab cannot tell whether the log lost any that had been read.")
		case r.App == nil:
			r.t.Mark(fates.LogReadMark)
		}
	}
	if r.App != nil && slices.ContainsFunc(r.env.Faults, takesRecords) {
		r.caveat("What the app put out counts once the lab has read it. To see whether Kafka kept it, run these faults with no app.")
	}
	drained := history.Event{Type: history.Mark, Name: fates.DrainedMark}
	if unproven != nil {
		drained = history.Event{Type: history.Unproven, Text: unproven.Error()}
	}
	r.t.Record(drained)
}

func takesRecords(action cluster.Action) bool {
	return slices.Contains([]cluster.Action{cluster.PowerCut, cluster.WipeDisk, cluster.CorruptLog, cluster.SkewClock}, action)
}

var (
	errUnsettled = errors.New("the output has not stood still for long enough; raise drain")
	// errTailMissing makes the drain take its whole time. An app that commits first and
	// writes in batches would look the same as one that lost its last records.
	errTailMissing = errors.New("the last records are missing")
)

// drainView is the readers at one moment, with the output read to its end.
type drainView struct {
	totals
	at                   time.Duration
	commits, tailMissing bool
	lag                  error
}

// view asks for the group's offsets before it looks at the output, so that the look covers all that was committed.
func (r *trial) view(ctx context.Context) (drainView, error) {
	commits, lag := r.lag(ctx)
	if err := r.arrivals.look(ctx); err != nil {
		return drainView{}, fmt.Errorf("the lab has not read to the end: %w", err)
	}
	return drainView{totals: r.tracker.totals(), at: r.t.Now(), commits: commits, lag: lag, tailMissing: r.App != nil && r.tracker.tailMissing()}, nil
}

// drainWatch decides when the counts are final.
//
// A missing record is lost only if nobody will deliver it: the group has committed past it, and the
// output has stood still since then for a while. Anything less is lag. The last copy of a record takes the
// same proof, as an instance that has lost its partitions still puts out what it held.
type drainWatch struct {
	settle       time.Duration
	judgesCopies bool

	last drainView
	// changed is when the readers were last seen to get on.
	changed time.Duration
}

func (w *drainWatch) over(v drainView) error {
	caughtUp := v.lag == nil && w.last.lag != nil
	if caughtUp || v.arrived != w.last.arrived || w.judgesCopies && v.copies != w.last.copies {
		w.changed = v.at
	}
	w.last = v
	switch {
	case v.lag != nil && (v.commits || v.missing > 0):
		return v.lag
	case v.missing == 0 && !w.judgesCopies:
		return nil
	case v.at-w.changed < w.settle:
		return errUnsettled
	case v.tailMissing:
		return errTailMissing
	}
	return nil
}

// lag is nil once the app's group has committed all of its input. An app that has never committed has lag that means nothing.
func (r *trial) lag(ctx context.Context) (commits bool, lag error) {
	if r.App == nil {
		return false, nil
	}
	committed, err := r.env.Admin.Committed(ctx, r.group, r.input.Name())
	if err != nil {
		return true, fmt.Errorf("the group's offsets are not known: %w", err)
	}
	if !moved(committed) {
		return false, errors.New("the app has committed nothing as $KAFKALAB_GROUP, and only commits show that it is done with a record")
	}
	if err := r.env.Admin.Reached(ctx, r.input.Name(), committed); err != nil {
		return true, fmt.Errorf("the app still has lag: %w; raise drain, or look at its log", err)
	}
	return true, nil
}

// readInput takes a final pass, to find what Kafka has lost. Trimmed means that retention may have taken some records.
func (r *trial) readInput() (trimmed bool) {
	r.t.Step("read the input again")
	ranges, next := newRangeWriter(r.t), map[int32]int64{}
	r.t.Reach("the input is read to its end", func(context.Context) error {
		ctx := r.t.Context() // A long topic needs more time than one look has.
		partitions, err := r.env.Admin.Partitions(ctx, r.input.Name())
		for _, p := range partitions {
			w, errWindow := r.env.Admin.Readable(ctx, p)
			trimmed = trimmed || w.Next > 0
			// Another try goes on where the last one stopped, as a pass must not go back.
			for w.Next = max(w.Next, next[p.Number]); errWindow == nil && w.Next < w.End; {
				_, errWindow = r.env.Admin.Advance(ctx, &w, func(record driver.Record) {
					if id := r.records.InValue(record.Value); id >= r.tracker.first {
						ranges.add(history.Event{T: r.t.Now(), Type: history.Read, Name: fates.FinalPass, Topic: r.input.Label(), Partition: p.Number, Offset: record.Offset, ID: id})
					}
				})
			}
			next[p.Number], err = w.Next, errors.Join(err, errWindow)
		}
		return err
	})
	ranges.flush()
	for partition, end := range next {
		r.t.Record(history.Event{Type: history.ReadEnd, Name: fates.FinalPass, Topic: r.input.Label(), Partition: partition, Offset: end})
	}
	return trimmed && r.mayExpire()
}

// mayExpire is false if no record of the input is old enough for retention, and its size has no limit.
func (r *trial) mayExpire() bool {
	told, _ := r.env.TopicSettings(r.t.Context(), r.input.Name()) // What is not known may be short.
	settings := driver.Settings(told)
	kept := settings.Number("retention.ms")
	return settings["retention.bytes"] != "-1" || kept >= 0 && int64(kept) <= r.t.Now().Milliseconds()
}
