package audit

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/dustin/go-humanize/english"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

const backlog = 100

// A consumer has got to the end when it holds at a last record, which is of the case "end" and is not judged.
// Its commits cannot tell that, as its timer may be minutes long.
var handlers = map[string]lab.Handler{"audit": func(call *lab.Call) error {
	if from, err := strconv.ParseInt(call.Args["hold from"], 10, 64); err == nil && call.ID >= from {
		call.Hold()
	}
	return nil
}}

func holdFrom(id int) worker.Option { return worker.Arg("hold from", id) }

// safeProducer is the lab's own, so that only the consumer is on trial.
func safeProducer(t *lab.T, to *topic.Topic, settings client.Producer) *load.Producer {
	settings.Linger = 5 * time.Millisecond
	return load.NewProducerOf(t, driver.Franz, to, settings)
}

// newGroup has the usual loop: poll, process each record, and commit unless the library does. It starts at the log's beginning.
func (tr trial) newGroup(t *lab.T, from *topic.Topic, work time.Duration) *worker.Group {
	spec := worker.Spec{Handler: "audit", Work: work}
	if tr.effective["enable.auto.commit"] != "true" {
		spec.Commit = worker.After(1)
	}
	if tr.effective["enable.auto.offset.store"] == "false" {
		spec.Consumer.AutoCommit = client.Marked
	}
	spec.Consumer.ReadCommitted = tr.effective["isolation.level"] == "read_committed" // For the history.
	group := worker.NewGroup(tr.client(t), from, spec)
	group.Rewind(time.Time{})
	return group
}

// delivery follows the records that are judged.
func delivery(e *check.Evidence) *check.Deliveries {
	last := int64(math.MaxInt64)
	for send := range e.Case("end").Events(history.Send) {
		last = min(last, send.ID)
	}
	return check.Delivery(e.Where(func(event history.Event) bool { return event.ID < last }))
}

func expectNoneLost(v *check.Verdict, delivered *check.Deliveries, blame check.Party) {
	lost := delivered.Lost()
	v.ExpectThat("lost", len(lost) == 0, "none", lost)
	v.Found(check.Lost, len(lost), blame, "Nobody processed %s: %v.", english.Plural(len(lost), "record", ""), lost)
	v.Count("processed", len(delivered.Processed()))
}

// ranToEnd is false for an attempt that was cut short, in which every record still to come would look lost.
func ranToEnd(e *check.Evidence) bool { return e.Require(history.Mark, "end").Type == history.Mark }

// warnIfLong comes before a wait for one of the user's timers.
func warnIfLong(t *lab.T, timer string, d time.Duration) {
	if d > 90*time.Second {
		attempt.Env(t).Note(fmt.Sprintf("%s takes %v, because it waits out your %s", attempt.Env(t).Experiment, d.Round(time.Second), timer))
	}
}
