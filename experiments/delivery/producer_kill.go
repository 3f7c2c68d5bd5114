package delivery

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/network"
	"kafkalab/harness/topic"
)

var producerKill = &lab.Experiment{
	Name:  "delivery/producer-kill",
	Claim: "A producer that is killed loses what it has not had an answer to, and nothing that was acknowledged.",
	Method: "A producer in a process of its own sends 100 records and awaits them. A proxy then holds its next Produce, it is handed 100 more, " +
		"and gets kill -9. The first hundred are the control.",
	Cure: []lab.Remedy{{
		What: "Treat a record as sent only once it is acknowledged, and flush before the process exits.",
		Java: "send(record, callback), and flush()", Librdkafka: "delivery reports, and flush", FranzGo: "Produce with a promise, and Flush",
	}},
	Needs:  lab.Needs{Link: true},
	Writes: lab.Writes{Topics: 1, Partitions: 1, Bytes: 600},
	Run:    runProducerKill,
	Judge:  judgeProducerKill,
	Labels: map[string]string{"open_sends": "sends with no answer at the kill", "log": "records in the log"},
}

func runProducerKill(t *lab.T) {
	t.Step("send 100 records, and await them")
	orders, link := topic.Create(t, topic.Spec{Partitions: 1}), network.NewLink(t)
	producer := load.NewProcess(link.Through(t), orders, client.Producer{Linger: 5 * time.Millisecond})
	producer.Send(t.Case("awaited"), load.Spec{Count: records})

	t.Step("hand over 100 more, then kill -9")
	held := network.Catch(t, link, network.Produce, 1)
	open := producer.Offer(t.Case("open"), load.Spec{Count: records})
	t.Reach("a request is held", held.Caught)
	t.Reach("the producer has them all", open.Begun(records))
	fault.Kill(t, producer)
	open.Stop()
	topic.Read(t, orders, "final")
}

func judgeProducerKill(e *check.Evidence, v *check.Verdict) {
	e.Require(history.Fault, "kill")
	v.Given("records acknowledged before", check.Sends(e.Case("awaited")).Acked, records)
	v.Given("sends begun afterwards", e.Case("open").Count(history.SendStart), records)
	log := check.Log(e, "final")
	v.Expect("open_sends", check.Sends(e.Case("open")).Unknown, records)
	v.Expect("lost", len(log.Lost()), 0)
	v.Expect("log", check.Numbers(log.Numbers()), "0-99")
}
