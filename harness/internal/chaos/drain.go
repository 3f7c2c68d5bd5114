package chaos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/chaos/app"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/fates"
)

// drain waits for the readers, and records whether the counts are final.
func (r *trial) drain() {
	watch := drainWatch{settle: scenario.DefaultSettle, changed: r.t.Now()}
	if r.App != nil {
		watch.settle, watch.judgesCopies, watch.judgesAll = r.App.Settle, r.Expects(fates.Duplicated), r.rules != nil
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
	case unproven != nil && watch.judgesAll:
		unproven = fmt.Errorf("more output may follow, after a drain of %v: %w", r.Drain, unproven)
	case missing.IsEmpty() && unproven != nil && watch.judgesCopies:
		unproven = fmt.Errorf("every acknowledged record arrived, but more copies may follow: %w", unproven)
	case missing.IsEmpty() && unproven != nil:
		r.caveat(fmt.Sprintf("Every acknowledged record arrived, but more copies may follow: %v.", unproven))
		unproven = nil
	case unproven != nil:
		unproven = fmt.Errorf("%d had not arrived after a drain of %v, and may yet: %w", missing.GetCardinality(), r.Drain, unproven)
	}
	if unproven == nil {
		unproven = r.conclude(missing)
	}
	if r.App != nil && slices.ContainsFunc(r.env.Faults, takesRecords) {
		r.caveat("What the app put out counts once the lab has read it. To see whether Kafka kept it, run these faults with no app.")
	}
	if r.App != nil && r.App.Drops != nil && !r.feed.hasDropped {
		r.caveat("No record of the load is one that app.drops describes.")
	}
	drained := history.Event{Type: history.Mark, Name: fates.DrainedMark}
	if unproven != nil {
		drained = history.Event{Type: history.Unproven, Text: unproven.Error() + r.absentTopic()}
	}
	r.t.Record(drained)
}

// conclude records what became of the records, now that no more will come out. It fails if it cannot know.
func (r *trial) conclude(missing *roaring.Bitmap) error {
	// Then the input is the only place where a record is looked for.
	inputAlone := r.App == nil || !r.FollowsIDs()
	if !r.Load.Direct() && (inputAlone || !missing.IsEmpty()) {
		stored, trimmed := r.readInputs()
		switch {
		case trimmed && !missing.IsEmpty():
			return fmt.Errorf("retention deleted records, and %d never arrived; keep them longer, with retention.ms and retention.bytes in topic.config", missing.GetCardinality())
		case trimmed:
			r.caveat("Retention deleted records, so the lab cannot tell whether the log lost any that had been read.")
		case inputAlone:
			r.t.Mark(fates.LogReadMark)
		}
		missing.And(stored)
	}
	if r.App != nil && !missing.IsEmpty() {
		r.explain(missing)
	}
	for _, rule := range r.rules {
		if err := rule.conclude(); err != nil {
			return err
		}
	}
	return nil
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
	return drainView{totals: r.tracker.totals(), at: r.t.Now(), commits: commits, lag: lag, tailMissing: r.mayStillHold()}, nil
}

// mayStillHold says whether the app may yet put out a missing record, though it has said that it is done.
func (r *trial) mayStillHold() bool {
	switch {
	case r.App == nil:
		return false
	case r.watch != nil && r.watch.WentElsewhere(r.tracker.missing()):
		return true
	case !r.Load.Direct():
		return r.tracker.tailMissing()
	}
	// What a process acknowledged may be in its producer's buffer for as long as it lives.
	return !r.FollowsIDs() || slices.ContainsFunc(r.instances, func(i *app.Instance) bool {
		return r.tracker.missingSince(int32(i.Setting().Instance), slices.Max(append(i.Ends(), 0)))
	})
}

// drainWatch decides when the counts are final.
//
// A missing record is lost only if nobody will deliver it: the group has committed past it, and the
// output has stood still since then for a while. Anything less is lag. The last copy of a record takes the
// same proof, as an instance that has lost its partitions still puts out what it held.
type drainWatch struct {
	settle       time.Duration
	judgesCopies bool
	// judgesAll means that a rule sees every output, so that no count tells when the last has come.
	judgesAll bool

	last drainView
	// changed is when the readers were last seen to make progress.
	changed time.Duration
}

func (w *drainWatch) over(v drainView) error {
	caughtUp, toTheLast := v.lag == nil && w.last.lag != nil, w.judgesCopies || w.judgesAll
	if caughtUp || v.arrived != w.last.arrived || toTheLast && v.copies != w.last.copies || w.judgesAll && v.outputs != w.last.outputs {
		w.changed = v.at
	}
	w.last = v
	switch {
	case v.lag != nil && (v.commits || v.missing > 0 || w.judgesAll):
		return v.lag
	case v.missing == 0 && !toTheLast:
		return nil
	case v.at-w.changed < w.settle:
		return errUnsettled
	case v.tailMissing:
		return errTailMissing
	}
	return nil
}
