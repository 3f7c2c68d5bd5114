package order

import (
	"slices"

	"kafkalab/harness/check"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var perKey = &lab.Experiment{
	Name:  "order/per-key",
	Claim: "Each key stays on one partition, in order; the topic as a whole has no order.",
	Method: "Send four events for each of the keys A, B, C and D, interleaved, to 3 partitions with murmur2. " +
		"Read the topic back one partition after the other.",
	Core:     true,
	Writes:   lab.Writes{Topics: 1, Partitions: 3, Bytes: 100},
	Run:      runPerKey,
	Judge:    judgePerKey,
	Revision: 1,
	Labels: map[string]string{
		"split_keys": "keys on more than one partition", "keys_changed": "records whose key changed",
		"keys_beside_a": "keys that share A's partition", "total_order": "the whole topic is in the order of the sends",
	},
}

func runPerKey(t *lab.T) {
	t.Step("write four events for each of four keys")
	events := topic.Create(t, topic.Spec{Partitions: 3})
	load.Send(t, events, load.Spec{Count: 16, Key: load.Cycle("A", "B", "C", "D")})

	t.Step("read partition by partition")
	topic.Read(t, events, "final")
}

func judgePerKey(e *check.Evidence, v *check.Verdict) {
	placed, log := check.Placement(e), check.Log(e, "final")
	v.Given("records acknowledged", check.Sends(e).Acked, 16)

	v.Never("split_keys", placed.Split())
	v.Never("reordered", log.Reordered())
	v.Expect("lost", len(log.Lost()), 0)
	v.Expect("duplicated", len(log.Duplicated()), 0)
	v.Expect("misplaced", len(log.Misplaced()), 0)
	v.Expect("keys_changed", len(log.Rekeyed()), 0)
	v.Expect("partitions_used", placed.PartitionsUsed(), 2)
	v.Expect("keys_beside_a", slices.DeleteFunc([]string{"B", "C", "D"}, func(key string) bool {
		return !slices.Equal(placed.Of(key), placed.Of("A"))
	}), []string{"B", "C"})
	v.Expect("total_order", log.InSendOrder(), false)
}
