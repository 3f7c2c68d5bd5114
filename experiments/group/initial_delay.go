package group

import (
	"cmp"
	"fmt"
	"time"

	"kafkalab/harness/broker"
	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var initialDelay = &lab.Experiment{
	Name:  "group/initial-delay",
	Claim: "With an initial rebalance delay, members that start one after another are shared out once. With none, the group rebalances as they come.",
	Method: "Four consumers start half a second apart: on the run's cluster, whose group.initial.rebalance.delay.ms is 0, " +
		"and on a broker with Kafka's default of 3 s. The rebalances are those that the first consumer goes through.",
	Cure:   []lab.Remedy{{What: "Leave the broker's group.initial.rebalance.delay.ms at 3000, or raise it to the time that a deployment takes to start."}},
	Params: []lab.Param{consumersParam("the consumers that start", 4)},
	Takes:  16 * time.Second,
	Needs:  lab.Needs{Groups: true, OwnCluster: true},
	Writes: lab.Writes{Topics: 2, Partitions: 12},
	Run:    runInitialDelay,
	Judge:  judgeInitialDelay,
	Labels: map[string]string{"rebalances": "rebalances"},
}

const (
	delayTimer = "group.initial.rebalance.delay.ms"
	usualDelay = 3 * time.Second
)

func runInitialDelay(t *lab.T) {
	if delay := t.Timer(delayTimer); delay != 0 {
		t.Skip("its control needs %s=0, and the cluster has %v", delayTimer, delay)
	}
	startOneByOne(t.Case("no_delay"), "eager")
	t.Step("boot a broker with a delay of 3 s")
	startOneByOne(broker.Boot(t.Case("delay"), broker.Spec{Settings: map[string]string{delayTimer: fmt.Sprint(usualDelay.Milliseconds())}}), "patient")
}

func startOneByOne(t *lab.T, prefix string) {
	t.Step("start the %s consumers one after another", prefix)
	// Every consumer gets a partition, so that each assignment is reported.
	group := worker.NewGroup(t, topic.Create(t, topic.Spec{Partitions: max(partitions, t.Param("consumers"))}), worker.Spec{})
	var consumers []*worker.Worker
	for i := range t.Param("consumers") {
		consumers = append(consumers, group.Prepare(fmt.Sprintf("%s-%d", prefix, i+1)))
	}
	for _, consumer := range consumers {
		consumer.Join()
		t.Reach("it has asked to join", group.Joined)
		t.Mark("joined")
		t.Elapse(time.Second / 2)
	}
	t.Within("the group is stable", group.Stable)
	t.Mark("stable")
	group.Stop()
}

func judgeInitialDelay(e *check.Evidence, v *check.Verdict) {
	rebalances := func(name, first string) int {
		e := e.Case(name)
		v.Duration(name+"_stable_after", e.Marked("stable")-e.Marked("joined"))
		return e.Between(0, e.Marked("stable")).Actor(first).Count(history.Assign)
	}
	// The coordinator waits for another delay as long as someone has joined during the last.
	var gap, last time.Duration
	for joined := range e.Case("delay").Events(history.Mark) {
		if joined.Name == "joined" {
			gap, last = max(gap, joined.T-cmp.Or(last, joined.T)), joined.T
		}
	}
	v.Given("the delay", e.Case("delay").Timer(delayTimer), usualDelay)
	v.GivenThat("the longest time between two joins", gap < usualDelay-time.Second/2, "well within the delay", gap)

	v.ExpectAtLeast("no_delay_rebalances", rebalances("no_delay", "eager-1"), 2)
	v.Expect("delay_rebalances", rebalances("delay", "patient-1"), 1)
}
