package order

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/network"
	"kafkalab/harness/topic"
)

var retryReorders = &lab.Experiment{
	Name:  "order/retry-reorders",
	Claim: "Without idempotence, a retry puts a key's records out of order; with it, never. Whether one request in flight is enough, the library decides.",
	Method: "Send record 0 to warm up. A proxy holds the Produce of record 1 while record 2 is sent, and then refuses it with NOT_ENOUGH_REPLICAS. " +
		"Do so without idempotence, with it, and without it but with one request in flight, where the refusal comes after a second.",
	Cure: []lab.Remedy{{
		What: "Make the producer idempotent. The broker then refuses a batch that arrives out of turn.",
		Java: "enable.idempotence=true, its default", Librdkafka: "enable.idempotence=true", FranzGo: "its default; do not use DisableIdempotentWrite()",
	}},
	Needs:    lab.Needs{Link: true, Idempotence: true},
	Writes:   lab.Writes{Topics: 3, Partitions: 3, Bytes: 100},
	Run:      runRetryReorders,
	Judge:    judgeRetryReorders,
	Revision: 1,
}

var retriers = []struct {
	name     string
	settings client.Producer
}{
	{"plain", client.Producer{NoIdempotence: true}},
	{"idempotent", client.Producer{}},
	{"one_in_flight", client.Producer{NoIdempotence: true, OneInFlight: true}},
}

func runRetryReorders(t *lab.T) {
	if t.ClientHas(client.OneRequest) {
		t.Skip("the library never has two requests in flight for a partition")
	}
	one := load.Spec{Count: 1, Key: load.Cycle("account")}
	for _, r := range retriers {
		t := t.Case(r.name)
		t.Step("refuse one of two sends: %s", r.name)
		events, link := topic.Create(t, topic.Spec{Partitions: 1}), network.NewLink(t)
		producer := load.NewProducer(link.Through(t), events, r.settings)
		producer.Send(t, one)

		trap := network.Catch(t, link, network.Produce, 1)
		first := producer.Offer(t, one)
		t.Reach("the first send is held", trap.Caught)
		second := producer.Offer(t, one)
		if r.settings.OneInFlight || !r.settings.NoIdempotence && t.ClientHas(client.OneIdempotentRequest) {
			t.Elapse(time.Second) // The second waits inside the library, where nothing shows it.
		} else {
			t.Reach("the second is in flight behind it", trap.Followed)
		}
		trap.Refuse(kerr.NotEnoughReplicas.Code)
		first.Stop()
		second.Stop()
		topic.Read(t, events, "final")
	}
}

func judgeRetryReorders(e *check.Evidence, v *check.Verdict) {
	v.Given("requests refused", e.Count(history.Fault), len(retriers))
	v.Expect("errors", check.Sends(e).Failed(), 0)
	logOf := func(name string) *check.Contents {
		log := check.Log(e.Case(name), "final")
		v.Fact(name+"_log", log.Numbers())
		return log
	}
	plain, idempotent, single := logOf("plain"), logOf("idempotent"), logOf("one_in_flight")
	v.Expect("plain_out_of_order", !slices.IsSorted(plain.Numbers()), true)
	v.Expect("idempotent_out_of_order", !slices.IsSorted(idempotent.Numbers()), false)
	v.Fact("one_in_flight_out_of_order", !slices.IsSorted(single.Numbers()))
	// A broker that gets one request at a time, and keeps each record where it acknowledged it, has reordered nothing.
	if overtaken := len(single.Reordered()); len(single.Misplaced()) == 0 {
		v.Found(check.KeyReordered, overtaken, check.BlameClient,
			"After a Produce was refused with NOT_ENOUGH_REPLICAS, %s wrote %d record behind a later one with the same key, though limited to one request in flight.", e.Client(), overtaken)
	}
	v.Expect("idempotent_log", idempotent.Numbers(), []int{0, 1, 2})
	v.Shown(check.KeyReordered, len(plain.Reordered()), check.BlameSettings, "After a refused Produce, a producer without idempotence wrote one key's records in the order %v.", plain.Numbers())
	// franz-go sends the second record again too, behind the first.
	v.ExpectAnomalies(check.Anomalies(e), []check.Anomaly{check.KeyReordered}, []check.Anomaly{check.SendBackwards, check.Duplicate})
}
