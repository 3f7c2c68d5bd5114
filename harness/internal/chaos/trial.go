package chaos

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/chaos/app"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/cluster/cleanup"
	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/faults"
	"kafkalab/harness/internal/faults/schedule"
	"kafkalab/harness/lab"
	"kafkalab/harness/network"
	"kafkalab/harness/topic"
)

// trial is one attempt at a scenario.
type trial struct {
	*scenario.Scenario
	t       *lab.T
	env     *env.Env
	records *scenario.Records
	program app.Program

	// output is nil unless there is an app.
	input, output *topic.Topic
	group         string
	tracker       *tracker
	feed          *feed
	arrivals      arrivals
	instances     []*app.Instance
	// links has the proxy in front of a client, by its name, if any fault needs one.
	links map[string]*network.Link

	// ready is set once records come through. Until then, an app that exits has failed to start.
	ready atomic.Bool
	// began is when the load did, in nanoseconds, and zero until then.
	began atomic.Int64
}

func perform(t *lab.T, s *scenario.Scenario) {
	r := &trial{Scenario: s, t: t, env: attempt.Env(t), links: map[string]*network.Link{}}
	r.records = scenario.NewRecords(s.Load, r.env.Seed)
	r.program = app.Program{App: s.App, Scrub: s.Scrubber(), When: r.when}
	for _, limit := range s.Expect {
		t.Measure(fates.LimitPrefix+limit.Name, limit.Most)
	}

	schedule.Prepare(t, s.Faults)

	t.Step("make the topics")
	r.makeTopics()
	r.tracker = newTracker(t, s, r.records, r.program.Scrub, r.input.Label())
	r.feed = r.newFeed()
	r.arrivals = r.openArrivals()
	r.startApp()

	t.Step("warm up, until records come through")
	r.warmUp()

	t.Step("send the load, and inflict the faults")
	r.tracker.begin(r.feed.sent.Load())
	r.began.Store(int64(r.tracker.began))
	t.Go(r.tracker.recordProgress)
	r.runTimeline()

	t.Step("heal")
	if len(r.env.Faults) > 0 {
		t.Reach("the cluster is whole again", fault.Healed)
	}
	r.feed.awaitReceipts()

	t.Step("wait for the readers to catch up")
	r.drain()
}

func (r *trial) makeTopics() {
	// Whatever the cluster's default, only a fault may take a record away.
	spec := topic.Spec{
		Partitions: r.Topic.Partitions, Replicas: r.Topic.Replicas, Config: r.Topic.Config,
		Wishes: map[string]string{"cleanup.policy": "delete", "retention.ms": "-1"},
	}
	if r.input = topic.Create(r.t, spec); r.App != nil {
		r.output = topic.Create(r.t, spec)
	}
	var err error
	r.group, err = r.env.Name(cleanup.Group, r.env.Label("group"))
	r.t.Must(err)

	for _, name := range []string{r.group, r.input.Name()} {
		r.t.Must(r.env.ClaimDerived(name))
	}
	if r.output != nil {
		r.t.Must(r.env.ClaimDerived(r.output.Name()))
	}
	// A service in production has offsets. Without them, auto.offset.reset=latest would skip what was sent before it joined.
	start := map[int32]int64{}
	for partition := range int32(r.Topic.Partitions) {
		start[partition] = 0
	}
	r.t.Reach("the group has offsets to start from", func(ctx context.Context) error {
		return r.env.Admin.SetCommitted(ctx, r.group, r.input.Name(), start)
	})
}

// routed returns the T for a client to connect with: through a link of its own, if a fault on its role needs one.
func (r *trial) routed(role faults.Role, name string) *lab.T {
	for _, f := range r.Faults {
		if f.Who == role && f.Linked() {
			r.links[name] = network.NewLink(r.t)
			return r.links[name].Through(r.t)
		}
	}
	return r.t
}

func (r *trial) caveat(sentence string) {
	r.t.Record(history.Event{Type: history.Caveat, Text: sentence})
}

// when is now, on the one clock that a scenario's text and pictures use.
func (r *trial) when() string {
	began := time.Duration(r.began.Load())
	if began == 0 {
		return "before the load"
	}
	return fmt.Sprintf("%.1f s into the load", (r.t.Now() - began).Seconds())
}
