package chaos

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/kafka/driver"
)

// warmUp sends records that are not judged, until the readers are at work. That tells an app
// which never reads from one that loses records, and keeps its start out of every latency.
func (r *trial) warmUp() {
	patience := r.env.Patience()
	if r.App != nil {
		patience = r.App.Startup
	}
	if r.App != nil && r.App.NewGroup {
		r.awaitNewGroup()
		return
	}
	err := await.Until(r.t.Context(), patience, func(ctx context.Context) error {
		unready := r.atWork(ctx)
		if unready != nil {
			r.feed.sendRound()
		}
		return unready
	})
	switch {
	case err == nil:
		r.awaitBacklog()
	case r.tracker.totals().arrived == 0 && (r.FollowsIDs() || r.showsWork(r.t.Context()) != nil):
		r.giveUp(r.diagnose(patience, err))
	default:
		r.caveat(fmt.Sprintf("The load began though, after %v, %v.", patience, err))
	}
	r.ready.Store(true)
}

func (r *trial) giveUp(reason string) {
	(*attempt.Attempt)(r.t).Abort(attempt.Ending{Status: history.Unreached, Reason: reason})
}

// awaitNewGroup sends nothing: the app would commit it, and its group would be new no longer.
func (r *trial) awaitNewGroup() {
	err := await.Until(r.t.Context(), r.App.Startup, func(ctx context.Context) error {
		if group, err := r.env.Admin.Group(ctx, r.group); err != nil || len(group.Members) == 0 {
			return errors.New("it did not join its group. It must read $KAFKALAB_INPUT from $KAFKALAB_BOOTSTRAP, as $KAFKALAB_GROUP")
		}
		// Until it has asked for a partition's records, it has not chosen where to begin.
		for partition := int32(0); r.watch != nil && int(partition) < r.Topic.Partitions; partition++ {
			if !r.watch.Fetches(driver.Place{Topic: r.inputs[0].Name(), Partition: partition}) {
				return fmt.Errorf("it joined its group, but does not fetch partition %d of $KAFKALAB_INPUT", partition)
			}
		}
		return r.groupHasFormed(ctx)
	})
	if err != nil {
		r.giveUp(fmt.Sprintf("the app was not reading within %v (app.startup), so nothing was tested: %v. %s", r.App.Startup, err, r.instances[0].LastWords()))
	}
	r.ready.Store(true)
}

// awaitBacklog lets the app finish the warm-up. An early fault would otherwise cost only records that are not judged.
func (r *trial) awaitBacklog() {
	if r.App == nil {
		return
	}
	r.feed.awaitReceipts()
	watch := drainWatch{settle: r.App.Settle, changed: r.t.Now()}
	err := await.Until(r.t.Context(), r.App.Startup, func(ctx context.Context) error {
		if err := r.arrivals.look(ctx); err != nil && r.App.Query != nil {
			return err
		}
		return watch.over(drainView{totals: r.tracker.totals(), at: r.t.Now()})
	})
	if err != nil {
		r.caveat(fmt.Sprintf("The load began though, after %v, the app was not through with the warm-up, whose records are not judged.", r.App.Startup))
	}
}

// atWork holds when records come through from every partition that has some, and every instance has joined the group.
func (r *trial) atWork(ctx context.Context) error {
	if err := r.arrivals.look(ctx); err != nil && r.App != nil && r.App.Query != nil {
		return err
	}
	if err := r.showsWork(ctx); err != nil || r.App == nil {
		return err
	}
	return r.groupHasFormed(ctx)
}

// showsWork holds when records come through. Where no ids are looked for, any output, answer or commit will do.
func (r *trial) showsWork(ctx context.Context) error {
	if r.FollowsIDs() {
		return r.tracker.everyPartitionArrived()
	}
	if state, judged := r.rules[0].(*stateRule); judged {
		return state.unreadable()
	}
	if totals := r.tracker.totals(); totals.outputs > 0 || r.Load.Direct() && totals.acked > 0 || r.hasCommitted(ctx) {
		return nil
	}
	return errNothingArrived
}

// groupHasFormed also holds for an app that has no group.
func (r *trial) groupHasFormed(ctx context.Context) error {
	group, err := r.env.Admin.Group(ctx, r.group)
	switch members := len(group.Members); {
	case errors.Is(err, kerr.GroupIDNotFound) || r.env.LacksAPIs(kmsg.DescribeGroups) != "":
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
		reason := fmt.Sprintf("no record came through within %v: %v. The first send error is: %s", patience, unready, r.tracker.firstExample(fates.Failed, fates.Unknown))
		if r.Load.Direct() {
			reason += ". The app must take its load on $KAFKALAB_PORT. " + r.instances[0].LastWords()
		}
		return reason
	}
	group, _ := r.env.Admin.Group(ctx, r.group)
	var cause string
	switch {
	case r.App.State != nil && !r.FollowsIDs() && !errors.Is(unready, errNothingArrived):
		cause = unready.Error()
	case totals.unmatched > 0:
		cause = fmt.Sprintf("the app's output has no id that the lab sent, such as: %s. Say where the id is, with app.output; or, if the output is an aggregate, describe it with app.state or app.check", r.tracker.firstExample(fates.Unmatched))
	case r.App.Query != nil && !errors.Is(unready, errNothingArrived):
		cause = unready.Error()
	case r.Load.Direct():
		cause = "the app acknowledges its load, but nothing reaches its output. It must write to $KAFKALAB_OUTPUT, at $KAFKALAB_BOOTSTRAP"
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
	return fmt.Sprintf("no record came through within %v (app.startup), so nothing was tested: %s. %s", patience, cause+r.absentTopic(), r.instances[0].LastWords())
}
