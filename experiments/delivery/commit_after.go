package delivery

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/lab"
	"kafkalab/harness/worker"
)

var commitAfter = &lab.Experiment{
	Name:   "delivery/commit-after",
	Claim:  "A consumer killed between processing and committing loses nothing; its successor repeats the uncommitted records.",
	Method: crashing + "Both commit after each 10 records. delivery/commit-before is the control that loses records.",
	Cure:   []lab.Remedy{tolerateRepeats},
	Core:   true,
	Takes:  5 * time.Second,
	Needs:  lab.Needs{Groups: true},
	Writes: lab.Writes{Topics: 1, Partitions: 1, Bytes: 200},
	Run:    func(t *lab.T) { crashAndResume(t, worker.After(10)) },
	Judge:  judgeCommitAfter,
}

func judgeCommitAfter(e *check.Evidence, v *check.Verdict) {
	delivered := givenCrash(e, v)
	v.Given("the last commit before the kill", check.LastCommit(e, "first"), 30)

	v.Expect("resumed_at", delivered.FirstOffset("second"), 30)
	v.Expect("lost", len(delivered.Lost()), 0)
	v.Expect("duplicated", len(delivered.Duplicated()), 5)
	v.Expect("duplicated_records", delivered.Duplicated(), "30-34")
	v.Shown(check.Duplicate, len(delivered.Duplicated()), check.BlameApp, "After kill -9 of a consumer that commits last, the records %v were processed twice.", delivered.Duplicated())
}
