package delivery

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/lab"
	"kafkalab/harness/worker"
)

var commitBefore = &lab.Experiment{
	Name:   "delivery/commit-before",
	Claim:  "A consumer killed between committing and processing loses the records in between, and repeats none.",
	Method: crashing + "Both commit each 10 records before processing them. delivery/commit-after shows the fix.",
	Cure:   []lab.Remedy{commitAfterProcessing},
	Core:   true,
	Takes:  5 * time.Second,
	Needs:  lab.Needs{Groups: true},
	Writes: lab.Writes{Topics: 1, Partitions: 1, Bytes: 200},
	Run:    func(t *lab.T) { crashAndResume(t, worker.Before(10)) },
	Judge:  judgeCommitBefore,
}

func judgeCommitBefore(e *check.Evidence, v *check.Verdict) {
	delivered := givenCrash(e, v)
	v.Given("the last commit before the kill", check.LastCommit(e, "first"), 40)

	v.Expect("resumed_at", delivered.FirstOffset("second"), 40)
	v.Expect("lost", len(delivered.Lost()), 5)
	v.Expect("lost_records", delivered.Lost(), "35-39")
	v.Expect("duplicated", len(delivered.Duplicated()), 0)
	v.Shown(check.Lost, len(delivered.Lost()), check.BlameApp, "After kill -9 of a consumer that commits first, nobody processed the records %v.", delivered.Lost())
}
