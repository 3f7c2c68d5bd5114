package delivery

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/worker"
)

var autoCommit = &lab.Experiment{
	Name:   "delivery/auto-commit",
	Claim:  "With auto-commit, a consumer killed before the 5 s timer fires has committed nothing; its successor repeats all its work.",
	Method: crashing + "Both leave commits to the library's own 5 s timer. If that fires before the kill, the attempt is inconclusive.",
	Cure:   []lab.Remedy{tolerateRepeats},
	Core:   true,
	Takes:  8 * time.Second,
	Needs:  lab.Needs{Groups: true},
	Writes: lab.Writes{Topics: 1, Partitions: 1, Bytes: 200},
	Run:    func(t *lab.T) { crashAndResume(t, worker.Commit{}) },
	Judge:  judgeAutoCommit,
}

func judgeAutoCommit(e *check.Evidence, v *check.Verdict) {
	delivered := givenCrash(e, v)
	committed := e.Require(history.Committed, "at the crash")
	v.Given("the offset committed before the kill (-1 is none)", committed.Offset, -1)

	v.Expect("resumed_at", delivered.FirstOffset("second"), 0)
	v.Expect("lost", len(delivered.Lost()), 0)
	v.Expect("duplicated", len(delivered.Duplicated()), crashAfter)
	v.Expect("duplicated_records", delivered.Duplicated(), "0-34")
	v.Shown(check.Duplicate, len(delivered.Duplicated()), check.BlameSettings, "After kill -9 before the first auto-commit, the records %v were processed twice.", delivered.Duplicated())
}
