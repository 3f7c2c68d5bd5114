package group

import (
	"fmt"
	"math"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var lag = &lab.Experiment{
	Name:  "group/lag",
	Claim: "Lag grows by what arrives less what the group can do, and drains by the same sum once there are enough consumers.",
	Method: "One consumer does 20 ms of work a record, and gets twice what it can do for 4 s. Then there is a consumer for each partition, and the load goes on. " +
		"Each should clear its backlog, counted from acknowledgement, at its own speed less its partition's arrivals. " +
		"Predictions may be off by a quarter, and a time by another second.",
	Cure: []lab.Remedy{{What: "Add consumers, up to one for each partition, until the group can do well more than arrives: only the surplus drains the lag."}},
	Params: []lab.Param{
		partitionsParam(4, partitions),
		{Name: "work_ms", Meaning: "the work on each record", Default: 20, Min: 10, Max: 100},
	},
	Takes:    11 * time.Second,
	Needs:    lab.Needs{Groups: true, Quiet: true},
	Writes:   lab.Writes{Topics: 1, Partitions: 6, Bytes: 30_000},
	Run:      runLag,
	Judge:    judgeLag,
	Revision: 1,
	Labels:   map[string]string{"growth": "growth of the lag, in records a second", "drained_after": "time until the lag was gone"},
}

// overload is how many consumers' worth of work arrives.
const overload = 2

func runLag(t *lab.T) {
	n, spec := t.Param("partitions"), atLeastOnce()
	spec.Work = time.Duration(t.Param("work_ms")) * time.Millisecond
	spec.Consumer.Assignor = client.CooperativeSticky

	t.Step("overload one consumer")
	queue := topic.Create(t, topic.Spec{Partitions: n})
	group := worker.NewGroup(t, queue, spec)
	group.StartStable("first", 1)
	stream := trickle(t, queue, spec.Work/overload)
	t.Reach("it is reading", group.Processed(10))
	t.Mark("overloaded")
	began := t.Now()
	t.Elapse(200 * spec.Work)
	t.Mark("scaling")

	t.Step("add a consumer for each other partition")
	group.StartStable("added", n-1)
	t.Mark("scaled")
	// At worst a partition has all that ever came to it still to do.
	t.Elapse((t.Now()-began)*overload/time.Duration(n-overload) + 2*time.Second)
	stream.Stop()
	drain(t, group)
}

func judgeLag(e *check.Evidence, v *check.Verdict) {
	delivered, sends := check.Delivery(e), check.Sends(e)
	began, scaling, scaled := e.Marked("overloaded"), e.Marked("scaling"), e.Marked("scaled")
	v.GivenAtLeast("records acknowledged", sends.Acked, 1)
	v.Given("sends that failed", sends.Failed(), 0)
	v.Given("partitions revoked after scaling", len(check.Ownership(e).Interrupted(scaled, e.Marked("caught up"))), 0)
	v.Expect("lost", len(delivered.Lost()), 0)
	v.Count("lag_when_scaled", delivered.Lag(scaled))

	growth, predictedGrowth := float64(delivered.Lag(scaling)-delivered.Lag(began))/max(scaling-began, 1).Seconds(), (overload-1)*consumerSpeed(e)
	drained, soonest, latest := draining(e, check.Delivery(fromAcknowledgement(e)))
	asPredicted := math.Abs(growth-predictedGrowth) <= predictedGrowth/4
	if !asPredicted || drained < soonest || drained > latest {
		givenPromptBrokers(e, v)
		// On a busy machine, a consumer waits for the CPU beside its work.
		could := consumerSpeed(e) * (scaling - began).Seconds()
		v.GivenAtLeast("records that the first consumer got through", e.Between(began, scaling).Count(history.Process), int(could*7/8))
	}
	v.ExpectThat("growth", asPredicted, fmt.Sprintf("about %.0f records/s", predictedGrowth), growth)
	v.Metric("growth", check.Metric{Value: growth, Unit: "records/s", Better: "lower"})
	v.ExpectBetween("drained_after", drained, soonest, latest)
}

// draining is how long after the scaling the last partition first had no lag, and the bounds that its backlog and arrivals predict.
func draining(e *check.Evidence, delivered *check.Deliveries) (drained, soonest, latest time.Duration) {
	scaled, work := e.Marked("scaled"), time.Duration(float64(time.Second)/consumerSpeed(e))
	var predicted time.Duration
	for p := range int32(e.Param("partitions")) {
		// The time to do the backlog and all that arrives meanwhile.
		predicted = max(predicted, delivered.TimeToClear(scaled, work, p))
		drained = max(drained, delivered.Cleared(scaled, p)-scaled)
	}
	return drained, predicted*3/4 - time.Second, predicted*5/4 + time.Second
}

func consumerSpeed(e *check.Evidence) float64 { return 1000 / float64(max(e.Param("work_ms"), 1)) }

// fromAcknowledgement makes a record lag only once it is in the log. Counted from when it was due,
// a partition would never be without lag while sends take longer than the gap between two.
func fromAcknowledgement(e *check.Evidence) *check.Evidence {
	return check.NewEvidence(func(yield func(history.Event, error) bool) {
		for event := range e.Events(history.Send, history.Process) {
			event.Start = event.T
			if !yield(event, nil) {
				return
			}
		}
	}, nil)
}
