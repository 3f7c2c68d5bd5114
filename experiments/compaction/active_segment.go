package compaction

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var activeSegment = &lab.Experiment{
	Name:  "compaction/active-segment",
	Claim: "The active segment is never cleaned, and an idle topic never rolls it, so every old value stays.",
	Method: "Write 100 updates for each of 10 keys to two compacted topics with segment.ms=1000. Only the control gets a later record, which rolls its " +
		"segment. Once the cleaner has been to the control, give it one more round, and read both.",
	Cure:     []lab.Remedy{{What: "Do not count on compaction to remove a value by a deadline. Lower segment.ms or set max.compaction.lag.ms, and keep the topic written to."}},
	Writes:   lab.Writes{Topics: 2, Partitions: 2, Bytes: 10_000},
	Run:      runActiveSegment,
	Judge:    judgeActiveSegment,
	Revision: 1,
}

func runActiveSegment(t *lab.T) {
	t.Step("write 1,000 updates to each of two topics")
	idle, rolled := t.Case("idle"), t.Case("rolled")
	idleTable, rolledTable := createTable(idle), createTable(rolled)
	load.Send(idle, idleTable, hundredUpdatesEach())
	load.Send(rolled, rolledTable, hundredUpdatesEach())

	t.Step("roll one, and wait for the cleaner")
	roll(rolled, rolledTable)
	t.Within("the control is compacted", rolledTable.Compacted)
	t.Elapse(min(t.Timer("log.cleaner.backoff.ms"), time.Minute))
	topic.Read(idle, idleTable, "after")
	topic.Read(rolled, rolledTable, "after")
}

func judgeActiveSegment(e *check.Evidence, v *check.Verdict) {
	written, idle, rolled := check.Sends(e.Case("idle")), check.Log(e.Case("idle"), "after"), check.Log(e.Case("rolled"), "after")
	v.Given("records acknowledged", check.Sends(e).Acked, 2*updates+1)
	v.GivenThat("the time that the updates took", written.Elapsed < segmentAge, "under segment.ms", written.Elapsed)

	v.Expect("remaining", len(idle.Records), updates)
	v.Expect("control_remaining", check.Numbers(rolled.Numbers()), "990-1000")
	v.ExpectAnomalies(check.Anomalies(e), nil, nil)
}
