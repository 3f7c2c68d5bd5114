package compaction

import (
	"slices"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var replay = &lab.Experiment{
	Name:  "compaction/replay",
	Claim: "Reading removes nothing: a group that is rewound, to the start or to a time, gets the same records again, in the same order.",
	Method: "A group reads 100 records from one partition, of which the first 50 are dated ten minutes back. As the control it is restarted as it is, and " +
		"given 10 more. Then it is rewound to five minutes ago, and to the start.",
	Needs:  lab.Needs{Groups: true},
	Writes: lab.Writes{Topics: 1, Partitions: 1, Bytes: 300},
	Run:    runReplay,
	Judge:  judgeReplay,
	Labels: map[string]string{
		"restarted": "records after a plain restart", "from_time": "records after a rewind to a time",
		"from_start": "records after a rewind to the start", "same_order": "they come in the same order",
	},
}

func runReplay(t *lab.T) {
	log := topic.Create(t, topic.Spec{Partitions: 1})
	group := worker.NewGroup(t, log, worker.Spec{Commit: worker.After(100)})
	read := func(name string) {
		t.Step("read: %s", name)
		group.Start(name)
		t.Within("the group catches up", group.CaughtUp)
		group.Stop()
	}
	load.Send(t, log, load.Spec{Count: 50, Age: 10 * time.Minute})
	load.Send(t, log, load.Spec{Count: 50})
	read("first")

	load.Send(t, log, load.Spec{Count: 10})
	read("restarted")

	group.Rewind(time.Now().Add(-5 * time.Minute))
	read("from_time")

	group.Rewind(time.Time{})
	read("from_start")
}

func judgeReplay(e *check.Evidence, v *check.Verdict) {
	v.Given("records acknowledged", check.Sends(e).Acked, 110)
	readBy := func(name string) (ids check.Numbers) {
		for r := range e.Actor(name).Events(history.Process) {
			ids = append(ids, r.ID)
		}
		return ids
	}
	original := append(readBy("first"), readBy("restarted")...)
	v.Expect("restarted", readBy("restarted"), "100-109")
	v.Expect("from_time", readBy("from_time"), "50-109")
	v.Expect("from_start", readBy("from_start"), "0-109")
	v.Expect("same_order", slices.Equal(readBy("from_start"), original) && slices.Equal(readBy("from_time"), original[min(50, len(original)):]), true)
	v.ExpectAnomalies(check.Anomalies(e), nil, nil)
}
