package delivery

import (
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/broker"
	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/network"
	"kafkalab/harness/topic"
)

var droppedResponses = &lab.Experiment{
	Name:  "delivery/dropped-responses",
	Claim: "A producer under load outlives lost responses. Whether it keeps every record, once and in order, is up to the library.",
	Method: "Send 200 records a second with one key. Three times, a proxy lets a Produce reach the broker, and closes the connection in place of its response. " +
		"Do so without idempotence and with one request in flight, which may repeat records, and with idempotence where the library has it. " +
		"Any other harm is a finding.",
	Cure:   []lab.Remedy{{What: "Use an idempotent producer, of a library that has no finding here."}},
	Needs:  lab.Needs{Link: true},
	Writes: lab.Writes{Topics: 2, Partitions: 2, Bytes: 400_000},
	Run:    runDroppedResponses,
	Judge:  judgeDroppedResponses,
	Labels: map[string]string{"last_acked": "a record sent afterwards was acknowledged"},
}

const drops = 3

func runDroppedResponses(t *lab.T) {
	dropUnderLoad(t.Case("one_in_flight"), client.Producer{NoIdempotence: true, OneInFlight: true})
	if t.ClientHas(client.Idempotence) && broker.APIVersion(t, kmsg.InitProducerID.Int16()) >= 0 {
		dropUnderLoad(t.Case("idempotent"), client.Producer{})
	}
}

func dropUnderLoad(t *lab.T, settings client.Producer) {
	t.Step("lose three responses under load")
	account := load.Spec{Count: 1, Key: load.Cycle("account")}
	orders, link := topic.Create(t, topic.Spec{Partitions: 1}), network.NewLink(t)
	producer := load.NewProducer(link.Through(t), orders, settings)
	producer.Send(t, account) // A producer's very first batch is left to delivery/first-batch.
	stream := producer.Start(t, load.Spec{Key: account.Key, Every: 5 * time.Millisecond})
	for range drops {
		trap := network.Catch(t, link, network.Produce, 1)
		trap.AwaitFollower(100 * time.Millisecond)
		trap.DropResponse()
		t.Within("sends go on", stream.MoreEnded(100))
	}
	stream.Stop()
	t.Mark("last")
	producer.Send(t, account)
	topic.Read(t, orders, "final")
}

func judgeDroppedResponses(e *check.Evidence, v *check.Verdict) {
	for _, name := range []string{"one_in_flight", "idempotent"} {
		e := e.Case(name)
		if name == "idempotent" && e.Count(history.Step) == 0 {
			continue // The library or the target has no idempotence.
		}
		v.Given("responses dropped: "+name, e.Count(history.Fault), drops)
		v.Expect(name+"_last_acked", check.Sends(e.Between(e.Marked("last"), check.Forever)).Acked, 1)
		log, with := check.Log(e, "final"), e.Client()+" with one request in flight"
		if name == "idempotent" {
			with = "idempotent " + e.Client()
			// Whether the library changed a sequence number, or the broker overlooked one, is not in the history.
			v.Found(check.Duplicate, len(log.Duplicated()), check.BlameUnknown, "After dropped responses, %s has the records %v in the log twice.", with, log.Duplicated())
		} else {
			v.ExpectAtLeast(name+"_duplicated", len(log.Duplicated())+check.Sends(e).Failed(), 1)
			v.Shown(check.Duplicate, len(log.Duplicated()), check.BlameSettings, "After dropped responses, a producer without idempotence has the records %v in the log twice.", log.Duplicated())
		}
		// A broker that keeps each record where it acknowledged it has reordered nothing.
		blame := check.BlameClient
		if len(log.Misplaced()) > 0 || name == "idempotent" {
			blame = check.BlameUnknown
		}
		v.Found(check.KeyReordered, len(log.Reordered()), blame, "After dropped responses, %s has %d records in the log behind later ones.", with, len(log.Reordered()))
		if log.Complete {
			v.Found(check.Lost, len(log.Lost()), check.BlameUnknown, "After dropped responses, the log lacks the records %v, which %s reported as delivered.", log.Lost(), with)
		}
		v.Count(name+"_errors", check.Sends(e).Failed())
	}
}
