package replication

import (
	"fmt"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var batching = &lab.Experiment{
	Name:  "replication/batching",
	Claim: "Awaiting each send caps a producer at one record for each linger; letting it batch is more than ten times as fast, with the same acks=all.",
	Method: "With acks=all and linger 5 ms, send records of 200 bytes in three ways: 2,000 awaited one by one; " +
		"20,000 awaited 1,000 at a time; and 20,000 at once. Another 20,000 go first, to warm up.",
	Cure: []lab.Remedy{{
		What: "Send without waiting, and collect the answers afterwards.",
		Java: "send(record, callback), then flush()", Librdkafka: "produce, with delivery reports, then flush", FranzGo: "Produce with a promise, then Flush",
	}},
	Core:     true,
	Takes:    19 * time.Second,
	Needs:    lab.Needs{Replicas: replicas, Quiet: true, TakesTurns: true},
	Writes:   lab.Writes{Topics: 1, Partitions: 1, Bytes: 12_400_000},
	Run:      runBatching,
	Judge:    judgeBatching,
	Revision: 1,
	Labels:   map[string]string{"rate": "records a second"},
}

type sendingWay struct {
	name          string
	count, window int
}

var (
	oneByOne    = sendingWay{"one_by_one", 2000, 1}
	batchedWays = []sendingWay{{"by_thousands", 20_000, 1000}, {"at_once", 20_000, 0}}
)

func runBatching(t *lab.T) {
	t.Step("warm up")
	events := replicatedForSpeed(t)
	producer := load.NewProducer(t, events, client.Producer{Linger: linger})
	producer.Send(t.Case("warm-up"), load.Spec{Count: 20_000, Size: recordSize, Window: 1000, Ranges: true})

	send := func(way sendingWay) {
		t.Step("send %d records: %s", way.count, way.name)
		producer.Send(t.Case(way.name), load.Spec{Count: way.count, Size: recordSize, Window: way.window, Histogram: way.name, Ranges: true})
	}
	t.Background(func() { send(oneByOne) }) // It is 2,000 lingers.
	for _, way := range batchedWays {
		send(way)
	}
	topic.Read(t, events, "final")
}

func judgeBatching(e *check.Evidence, v *check.Verdict) {
	v.Expect("errors", check.Sends(e).Failed(), 0)
	expectIntact(e, v)

	rate := func(way sendingWay) float64 {
		sends := check.Sends(e.Case(way.name))
		v.Given("sends for "+way.name, sends.Total(), way.count)
		v.Rate(way.name+"_rate", sends.Rate())
		return sends.Rate()
	}
	awaited, ceiling := rate(oneByOne), float64(time.Second/linger)
	v.ExpectThat(oneByOne.name+"_rate", awaited <= ceiling, fmt.Sprintf("at most %.0f/s", ceiling), fmt.Sprintf("%.0f/s", awaited))
	for _, way := range batchedWays {
		batched := rate(way)
		v.ExpectThat(way.name+"_rate", batched > 10*awaited, fmt.Sprintf("more than %.0f/s", 10*awaited), fmt.Sprintf("%.0f/s", batched))
	}
}
