package compaction

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var nullKey = &lab.Experiment{
	Name:     "compaction/null-key",
	Claim:    "A compacted topic refuses a record with no key, with INVALID_RECORD.",
	Method:   "Send one record with no key to a compacted topic. As the controls, send one with a key, and one with an empty key.",
	Cure:     []lab.Remedy{{What: "Give every record of a compacted topic a key."}},
	Writes:   lab.Writes{Topics: 1, Partitions: 1, Bytes: 10},
	Run:      runNullKey,
	Judge:    judgeNullKey,
	Revision: 1,
	Labels:   map[string]string{"controls_acked": "records with a key that were acknowledged"},
}

func runNullKey(t *lab.T) {
	t.Step("send with a key, an empty key and none")
	table := topic.Create(t, topic.Spec{Partitions: 1, Config: map[string]string{"cleanup.policy": "compact"}})
	producer := load.NewProducer(t, table, client.Producer{})
	producer.Send(t.Case("controls"), load.Spec{Count: 2, Key: load.Cycle("k0", ""), Window: 1})
	producer.Send(t.Case("null"), load.Spec{Count: 1})
	topic.Read(t, table, "final")
}

func judgeNullKey(e *check.Evidence, v *check.Verdict) {
	log := check.Log(e, "final")
	v.Given("sends that ended", check.Sends(e).Total(), 3)

	v.Expect("controls_acked", check.Sends(e.Case("controls")).Acked, 2)
	v.Expect("error_code", check.Sends(e.Case("null")).Code, kerr.InvalidRecord.Code)
	v.Expect("refused_but_written", len(log.Present(history.Rejected)), 0)
	v.Expect("remaining", len(log.Records), 2)
}
