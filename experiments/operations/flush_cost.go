package operations

import (
	"fmt"
	"time"

	"kafkalab/harness/broker"
	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
)

var flushCost = &lab.Experiment{
	Name:  "operations/flush-cost",
	Claim: "With flush.messages=1, each acknowledgement waits for the disks of the leader and its followers, and so takes longer.",
	Method: "Two partitions have 3 replicas on the same brokers, and one of them flush.messages=1. In 5 rounds, send 100 records to each with acks=all, " +
		"one at a time. How much longer depends on the disk.",
	Takes:  8 * time.Second,
	Needs:  lab.Needs{Replicas: replicas, Quiet: true},
	Writes: lab.Writes{Topics: 2, Partitions: 2, Bytes: 200_000},
	Run:    runFlushCost,
	Judge:  judgeFlushCost,
	Labels: map[string]string{
		"flushed_p50": "median latency with flushing",
	},
}

const flushRounds = 5

func runFlushCost(t *lab.T) {
	t.Step("send to each topic in turn")
	var sends []func()
	for _, name := range []string{"unflushed", "flushed"} {
		t, config := t.Case(name), map[string]string{}
		if name == "flushed" {
			config["flush.messages"] = "1"
		}
		producer := load.NewProducer(t, placed(t, config, broker.IDs(t)[:replicas]...), client.Producer{})
		sends = append(sends, func() { producer.Send(t, load.Spec{Count: atRisk, Size: recordSize, Window: 1, Histogram: name}) })
	}
	for range flushRounds {
		for _, send := range sends {
			send()
		}
	}
}

func judgeFlushCost(e *check.Evidence, v *check.Verdict) {
	v.Given("records acknowledged", check.Sends(e).Acked, 2*flushRounds*atRisk)
	unflushed, flushed := e.Latency("unflushed").Percentile(50), e.Latency("flushed").Percentile(50)
	v.Duration("unflushed_p50", unflushed)
	v.Duration("flushed_p50", flushed)
	v.ExpectThat("flushed_p50", flushed > unflushed, fmt.Sprint("above the ", unflushed, " without flushing"), flushed)
}
