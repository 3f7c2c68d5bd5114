package compaction

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var latestPerKey = &lab.Experiment{
	Name:  "compaction/latest-per-key",
	Claim: "Compaction keeps only each key's latest record, a tombstone included, at its original offset.",
	Method: "Write 100 updates for each of the keys k0 to k9, and a tombstone for k9. Wait out segment.ms (1 s), write one record " +
		"that rolls the segment, and read the log until the cleaner has been. The dirty ratio is 0.01, and delete.retention.ms 1 s.",
	Core:     true,
	Takes:    3 * time.Second,
	Writes:   lab.Writes{Topics: 1, Partitions: 1, Bytes: 5000},
	Run:      runLatestPerKey,
	Judge:    judgeLatestPerKey,
	Revision: 1,
	Labels:   map[string]string{"written": "records written", "remaining_offsets": "offsets left in the log", "tombstone_offsets": "offsets of tombstones", "keys_changed": "records whose key changed"},
}

func runLatestPerKey(t *lab.T) {
	t.Step("write 1,000 updates and a tombstone")
	table := createTable(t)
	load.Send(t, table, hundredUpdatesEach())
	load.Send(t, table, deleteK9())
	topic.Read(t, table, "before")

	t.Step("roll the segment")
	roll(t.Case("roll"), table)
	t.Mark("rolled")

	t.Step("wait for the cleaner")
	t.Within("the log is compacted", table.Compacted)
	t.Mark("compacted")
	topic.Read(t, table, "after")
}

func judgeLatestPerKey(e *check.Evidence, v *check.Verdict) {
	after := check.Log(e, "after")
	v.Given("sends that failed", check.Sends(e).Failed(), 0)
	v.GivenAtLeast("records read before the roll", len(check.Log(e, "before").Records), 1)

	var offsets, tombstones check.Numbers
	for _, r := range after.Records {
		if r.Key != nil && *r.Key == rollingKey {
			continue
		}
		offsets = append(offsets, r.Offset)
		if r.Tombstone {
			tombstones = append(tombstones, r.Offset)
		}
	}
	v.Expect("written", check.Sends(e.Case("")).Acked, 1001)
	v.Expect("remaining", len(offsets), 10)
	v.Expect("remaining_offsets", offsets, "990-998, 1000")
	v.Expect("tombstone_offsets", tombstones, "1000")
	v.Expect("misplaced", len(after.Misplaced()), 0)
	v.ExpectThat("keys_changed", len(after.Rekeyed()) == 0, "none", after.Rekeyed())

	v.Duration("compacted_after", e.Marked("compacted")-e.Marked("rolled"))
}
