package delivery

import (
	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/network"
	"kafkalab/harness/topic"
)

var idempotentProducer = &lab.Experiment{
	Name:  "delivery/idempotent-producer",
	Claim: "When a Produce response is lost, the retry writes the record twice, unless the producer is idempotent.",
	Method: "Send three records, one at a time. A proxy lets the second Produce reach the broker, and closes the connection in place of its response. " +
		"Do so without idempotence, and with it.",
	Cure: []lab.Remedy{{
		What: "Make the producer idempotent. The broker then knows a repeated batch by its sequence number.",
		Java: "enable.idempotence=true, its default", Librdkafka: "enable.idempotence=true", FranzGo: "its default; do not use DisableIdempotentWrite()",
	}},
	Compat:   true,
	Needs:    lab.Needs{Link: true, Idempotence: true},
	Writes:   lab.Writes{Topics: 2, Partitions: 2, Bytes: 10},
	Run:      runIdempotentProducer,
	Judge:    judgeIdempotentProducer,
	Revision: 1,
}

func runIdempotentProducer(t *lab.T) {
	for _, name := range []string{"plain", "idempotent"} {
		t := t.Case(name)
		t.Step("lose the second response: %s", name)
		orders, link := topic.Create(t, topic.Spec{Partitions: 1}), network.NewLink(t)
		producer := load.NewProducer(link.Through(t), orders, client.Producer{NoIdempotence: name == "plain"})
		trap := network.Catch(t, link, network.Produce, 2)
		sending := producer.Offer(t, load.Spec{Count: 3, Window: 1})
		trap.DropResponse()
		sending.Stop()
		topic.Read(t, orders, "final")
	}
}

func judgeIdempotentProducer(e *check.Evidence, v *check.Verdict) {
	logOf := func(name string) *check.Contents {
		v.Given("the code in the dropped response: "+name, e.Case(name).Require(history.Fault, "drop-response").Code, 0)
		return check.Log(e.Case(name), "final")
	}
	plain, idempotent := logOf("plain"), logOf("idempotent")
	v.Expect("errors", check.Sends(e).Failed(), 0)
	v.Expect("plain_log", plain.Numbers(), []int{0, 1, 1, 2})
	v.Expect("idempotent_log", idempotent.Numbers(), []int{0, 1, 2})
	v.Expect("plain_duplicated", len(plain.Duplicated()), 1)
	v.Shown(check.Duplicate, len(plain.Duplicated()), check.BlameSettings, "After a dropped response, a producer without idempotence wrote the record %v twice.", plain.Duplicated())
	v.Expect("idempotent_duplicated", len(idempotent.Duplicated()), 0)
	v.ExpectAnomalies(check.Anomalies(e), []check.Anomaly{check.Duplicate}, nil)
}
