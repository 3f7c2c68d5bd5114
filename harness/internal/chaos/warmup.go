package chaos

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/evidence/fates"
)

// warmUp sends records that are not judged, until the readers are at work. That tells an app
// which never reads from one that loses records, and keeps its start out of every latency.
func (r *trial) warmUp() {
	patience := r.env.Patience()
	if r.App != nil {
		patience = r.App.Startup
	}
	var lastRound time.Duration
	err := await.Until(r.t.Context(), patience, func(ctx context.Context) error {
		unready := r.atWork(ctx)
		if now := r.t.Now(); unready != nil && (lastRound == 0 || now > lastRound+time.Second) {
			lastRound = now
			r.feed.sendRound()
		}
		return unready
	})
	switch {
	case err == nil:
		r.awaitBacklog()
	case r.tracker.totals().arrived == 0:
		(*attempt.Attempt)(r.t).Abort(attempt.Ending{Status: history.Unreached, Reason: r.diagnose(patience, err)})
	default:
		r.caveat(fmt.Sprintf("The load began though, after %v, %v.", patience, err))
	}
	r.ready.Store(true)
}

// awaitBacklog lets the app finish the warm-up. An early fault would otherwise cost only records that are not judged.
func (r *trial) awaitBacklog() {
	if r.App == nil {
		return
	}
	watch := drainWatch{settle: r.App.Settle, changed: r.t.Now()}
	err := await.Until(r.t.Context(), r.App.Startup, func(ctx context.Context) error {
		if err := r.arrivals.look(ctx); err != nil && !r.Streams() {
			return err
		}
		arrived := r.tracker.totals().arrived
		return watch.over(drainView{totals: totals{arrived: arrived, missing: int(r.feed.sent.Load()-scenario.FirstID) - arrived}, at: r.t.Now()})
	})
	if err != nil {
		r.caveat(fmt.Sprintf("The load began though, after %v, the app was not through with the warm-up, whose records are not judged.", r.App.Startup))
	}
}

// atWork holds when records come through from every partition that has some, and every instance has joined the group.
func (r *trial) atWork(ctx context.Context) error {
	if err := r.arrivals.look(ctx); err != nil && !r.Streams() {
		return err
	}
	if err := r.tracker.everyPartitionArrived(); err != nil || r.App == nil {
		return err
	}
	group, err := r.env.Admin.Group(ctx, r.group)
	switch members := len(group.Members); {
	case err != nil:
		return err
	case members > 0 && (members < r.App.Instances || group.State != "Stable"):
		return fmt.Errorf("the group is %s, with %s for %s", group.State, english.Plural(members, "member", ""), english.Plural(r.App.Instances, "instance", ""))
	}
	return nil
}

// diagnose says why no record came through.
func (r *trial) diagnose(patience time.Duration, unready error) string {
	ctx, cancel := context.WithTimeout(r.t.Context(), 10*time.Second)
	defer cancel()
	totals := r.tracker.totals()
	if r.App == nil || totals.acked == 0 {
		return fmt.Sprintf("no record came through within %v: %v. The first send error is: %s", patience, unready, r.tracker.firstExample(fates.Failed, fates.Unknown))
	}
	group, _ := r.env.Admin.Group(ctx, r.group)
	var cause string
	switch {
	case totals.unmatched > 0:
		cause = fmt.Sprintf("the app's output has no id that the lab sent, such as: %s. Say where the id is, with app.output", r.tracker.firstExample(fates.Unmatched))
	case !r.Streams() && !errors.Is(unready, errNothingArrived):
		cause = unready.Error()
	case r.hasCommitted(ctx):
		cause = "the app reads and commits, but nothing reaches its output. It must write to $KAFKALAB_OUTPUT, unless app.output names a command"
	case len(group.Members) > 0:
		cause = "the app joined its group, but never read: it has committed nothing and written nothing"
	default:
		cause = "the app never read: it did not join its group. It must read $KAFKALAB_INPUT from $KAFKALAB_BOOTSTRAP, as $KAFKALAB_GROUP"
		if c := r.env.Cluster.Connection(); c.TLS != nil || c.SASL != nil {
			cause += ", and connect with " + c.Protocol() + " by its own settings, as the lab does not pass on --config"
		}
	}
	return fmt.Sprintf("no record came through within %v (app.startup), so nothing was tested: %s. %s", patience, cause, r.instances[0].LastWords())
}

// hasCommitted says whether the group's offsets have moved from where the lab set them.
func (r *trial) hasCommitted(ctx context.Context) bool {
	committed, _ := r.env.Admin.Committed(ctx, r.group, r.input.Name())
	return moved(committed)
}

func moved(committed map[int32]int64) bool {
	for _, offset := range committed {
		if offset > 0 {
			return true
		}
	}
	return false
}
