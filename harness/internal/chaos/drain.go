package chaos

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/await"
	"kafkalab/harness/internal/chaos/fates"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/driver"
)

// drain waits for the readers, and records whether what is still missing is lost.
//
// It is lost only if nobody will deliver it: the group has committed past it, the lab has read the
// output to its end, and that has stood still for a while. Anything less is lag.
func (r *run) drain() {
	watch := drainWatch{run: r, settle: scenario.DefaultSettle, changed: r.t.Now()}
	if r.App != nil {
		watch.settle = r.App.Settle
	}
	unproven := await.Until(r.t.Context(), r.Drain, watch.over)
	if errors.Is(unproven, errTailMissing) {
		unproven = nil
	}
	r.outlet.close()
	r.ledger.close()

	switch missing := r.ledger.missing(); {
	case missing.IsEmpty() && unproven != nil:
		r.caveat(fmt.Sprintf("Every acknowledged record arrived, but more copies may follow: %v.", unproven))
		unproven = nil
	case unproven != nil:
		unproven = fmt.Errorf("%d had not arrived after a drain of %v, and may yet: %w", missing.GetCardinality(), r.Drain, unproven)
	case !missing.IsEmpty():
		unproven = r.findInInput(missing)
	}
	drained := history.Event{Type: history.Mark, Name: fates.DrainedMark}
	if unproven != nil {
		drained.Error = unproven.Error()
	}
	r.t.Record(drained)
}

// errTailMissing makes the drain take its whole time. An app that commits first and
// writes in batches would look the same as one that lost its last records.
var errTailMissing = errors.New("the last records are missing")

type drainWatch struct {
	*run
	settle time.Duration
	// changed is when arrived last did.
	changed time.Duration
	arrived int
}

// over asks for the group's offsets before it looks at the output, so that the look covers all that was committed.
func (w *drainWatch) over(ctx context.Context) error {
	commits, lag := w.lag(ctx)
	if err := w.outlet.look(ctx); err != nil {
		return fmt.Errorf("the lab has not read to the end: %w", err)
	}
	sum, now := w.ledger.totals(), w.t.Now()
	if sum.arrived != w.arrived {
		w.arrived, w.changed = sum.arrived, now
	}
	// A drain that is shorter than the settling could never end in a verdict.
	settle := min(w.settle, w.Drain/2)
	switch {
	case sum.missing == 0 && (lag == nil || !commits):
		return nil
	case lag != nil:
		return lag
	case now-w.changed < settle:
		return errors.New("records are still arriving; raise drain")
	case w.App != nil && w.ledger.tailMissing():
		return errTailMissing
	}
	return nil
}

// lag is nil once the app's group has committed all of its input. An app that has never committed has lag that means nothing.
func (w *drainWatch) lag(ctx context.Context) (commits bool, lag error) {
	if w.App == nil {
		return false, nil
	}
	committed, err := w.rig.Admin.Committed(ctx, w.group, w.input.Name())
	if err != nil {
		return true, fmt.Errorf("the group's offsets are not known: %w", err)
	}
	if !moved(committed) {
		return false, errors.New("the app has committed nothing as $KAFKALAB_GROUP, and only commits show that it is done with a record")
	}
	if err := w.rig.Admin.Reached(ctx, w.input.Name(), committed); err != nil {
		return true, fmt.Errorf("the app still has lag: %w; raise drain, or look at its log", err)
	}
	return true, nil
}

// findInInput records which missing records the input topic has, to tell Kafka's losses from the app's.
// It fails if retention may have taken any.
func (r *run) findInInput(missing *roaring.Bitmap) (unproven error) {
	r.t.Step("look for the missing records in the input")
	stored := roaring.New()
	r.t.Reach("the input is read to its end", func(context.Context) error {
		ctx := r.t.Context() // A long topic needs more time than one look has.
		partitions, err := r.rig.Admin.Partitions(ctx, r.input.Name())
		for _, p := range partitions {
			start, errStart := r.rig.Admin.Start(ctx, p)
			_, errRead := r.rig.Admin.Read(ctx, p, func(record driver.Record) {
				if id := r.records.InValue(record.Value); id != scenario.NoID && missing.ContainsInt(int(id)) {
					stored.Add(uint32(id))
				}
			})
			if err = errors.Join(err, errStart, errRead); start > 0 {
				unproven = fmt.Errorf("retention deleted records, and %d never arrived; keep them longer, with retention.ms and retention.bytes in topic.config", missing.GetCardinality())
			}
		}
		return err
	})
	recordFate(r.t, fates.Stored, stored)
	return unproven
}
