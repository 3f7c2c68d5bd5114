// This program is kafkalab with a catalogue of one experiment of your own.
// docs/guides/experiment.md walks through it.
package main

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/cli"
	"kafkalab/harness/fault"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

func main() { cli.Main(smallBatches) }

var smallBatches = &lab.Experiment{
	Name:   "mine/small-batches",
	Claim:  "A consumer that commits after every 4 records repeats fewer than 4 after a crash.",
	Method: "Of 20 records, process 11, get kill -9, and let a successor finish.",
	Core:   true,
	Needs:  lab.Needs{Groups: true},
	Writes: lab.Writes{Topics: 1, Partitions: 1, Bytes: 100},
	Run:    runSmallBatches,
	Judge:  judgeSmallBatches,
}

func runSmallBatches(t *lab.T) {
	t.Step("write 20 records")
	orders := topic.Create(t, topic.Spec{Partitions: 1})
	load.Send(t, orders, load.Spec{Count: 20})

	t.Step("process 11, then kill -9")
	spec := worker.Spec{Commit: worker.After(4)}
	spec.Consumer.SessionTimeout = 6 * time.Second
	group := worker.NewGroup(t, orders, spec)
	first := group.Start("first", worker.HoldAfter(11))
	t.Reach("first is holding", first.Holding)
	fault.Kill(t, first)

	t.Step("let a successor finish")
	group.Start("second")
	t.Within("the group catches up", group.CaughtUp)
	group.Stop()
}

func judgeSmallBatches(e *check.Evidence, v *check.Verdict) {
	delivered := check.Delivery(e)
	v.Given("records processed before the kill", delivered.ProcessedBy("first"), 11)
	v.Expect("lost", len(delivered.Lost()), 0)
	v.Expect("duplicated_records", delivered.Duplicated(), "8-10")
}
