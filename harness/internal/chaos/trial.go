package chaos

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/chaos/app"
	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/chaos/serde"
	"kafkalab/harness/internal/chaos/watch"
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

	// inputs are in the order of AllInputs, and output is nil unless there is an app.
	inputs []*topic.Topic
	output *topic.Topic
	group  string
	// names is what the placeholders stand for.
	names    map[string]string
	registry *serde.Registry
	// outputs has the topics that the lab reads, by name.
	outputs map[string]*output

	tracker   *tracker
	feed      *feed
	arrivals  arrivals
	rules     []rule
	instances []*app.Instance
	// watch is nil unless the app's requests pass a proxy that sees them.
	watch *watch.Watch
	// links has the proxy in front of a client, by its name, if any fault needs one.
	links map[string]*network.Link

	// ready is set once records come through. Until then, an app that exits has failed to start.
	ready atomic.Bool
	// began is when the load did, in nanoseconds, and zero until then.
	began atomic.Int64
}

func perform(t *lab.T, s *scenario.Scenario) {
	r := &trial{Scenario: s, t: t, env: attempt.Env(t), links: map[string]*network.Link{}}
	r.records = scenario.NewRecords(s, r.env.Seed)
	r.program = app.Program{App: s.App, Scrub: s.Scrubber(), When: r.when}
	for _, limit := range s.Expect {
		t.Measure(fates.LimitPrefix+limit.Name, limit.Most)
	}

	schedule.Prepare(t, s.Faults)

	t.Step("make the topics")
	r.makeTopics()
	r.openRegistry()
	r.tracker = newTracker(t, s, r.records, r.program.Scrub, r.inputs[0].Label())
	r.rules, r.watch = r.newRules(), r.newWatch()
	r.feed = r.newFeed()
	r.arrivals = r.openArrivals()
	r.feed.fillTables()
	r.startApp()

	t.Step("warm up, until records come through")
	r.warmUp()

	t.Step("send the load, and inflict the faults")
	r.tracker.begin(r.feed.endWarmUp())
	r.began.Store(int64(r.tracker.began))
	t.Go(r.tracker.recordProgress)
	r.runTimeline()

	t.Step("heal")
	if len(r.env.Faults) > 0 {
		t.Reach("the cluster is whole again", fault.Healed)
	}
	r.feed.awaitReceipts()
	r.tracker.end(r.feed.sent.Load())

	t.Step("wait for the readers to catch up")
	r.drain()
}

// routed returns the T for a client to connect with: through a link of its own, if a fault on its role needs one.
func (r *trial) routed(role faults.Role, name string) *lab.T {
	if !slices.ContainsFunc(r.Faults, func(f faults.Fault) bool { return f.Who == role && f.Linked() }) {
		return r.t
	}
	r.links[name] = network.NewLink(r.t)
	return r.links[name].Through(r.t)
}

func (r *trial) caveat(sentence string) {
	r.t.Record(history.Event{Type: history.Caveat, Text: sentence})
}

// when spells the present time, counted from the load's start as in a scenario's text and pictures.
func (r *trial) when() string {
	began := time.Duration(r.began.Load())
	if began == 0 {
		return "before the load"
	}
	return fmt.Sprintf("%.1f s into the load", (r.t.Now() - began).Seconds())
}
