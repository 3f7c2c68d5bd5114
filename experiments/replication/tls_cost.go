package replication

import (
	"fmt"
	"time"

	"kafkalab/harness/broker"
	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var tlsCost = &lab.Experiment{
	Name:  "replication/tls-cost",
	Claim: "With TLS a broker cannot hand its files straight to the socket, so it spends more CPU on each gigabyte that consumers fetch.",
	Method: "One broker, with Java's optimising compiler, has a plaintext and a TLS listener. Consumers fetch the same 200 MB through each in turn: " +
		"once to warm up, then five times. The broker's CPU time is that of the cheapest turn, because the compiler's own work only ever adds.",
	Takes:    20 * time.Second,
	Needs:    lab.Needs{Groups: true, Quiet: true, OwnCluster: true},
	Writes:   lab.Writes{Topics: 1, Partitions: 1, Bytes: fetchedRecords * fetchedSize},
	Run:      runTLSCost,
	Judge:    judgeTLSCost,
	Revision: 1,
}

const (
	fetchedRecords = 400
	fetchedSize    = 500_000
	fetchTurns     = 5
)

func runTLSCost(t *lab.T) {
	t.Step("boot a broker with both listeners, and write 200 MB")
	t = broker.Boot(t, broker.Spec{TLS: true, Optimised: true})
	archive := topic.Create(t, topic.Spec{Partitions: 1})
	load.Send(t, archive, load.Spec{Count: fetchedRecords, Size: fetchedSize, Window: 20, Ranges: true})

	fetch := func(t *lab.T, name string) {
		group := worker.NewGroup(t, archive, worker.Spec{Consumer: client.Consumer{FetchBytes: 10_000_000}})
		before := broker.CPU(t)
		t.Within("the consumer has it all", group.Start(name).Processed(fetchedRecords))
		t.Measure("cpu_seconds", (broker.CPU(t) - before).Seconds())
		group.Stop()
	}
	t.Step("warm up")
	fetch(t.Case("warm-up"), "plaintext-0")
	fetch(broker.Encrypted(t.Case("warm-up")), "tls-0")
	for turn := 1; turn <= fetchTurns; turn++ {
		t.Step("fetch through each listener, %d of %d", turn, fetchTurns)
		fetch(t.Case("plaintext"), fmt.Sprint("plaintext-", turn))
		fetch(broker.Encrypted(t.Case("tls")), fmt.Sprint("tls-", turn))
	}
}

func judgeTLSCost(e *check.Evidence, v *check.Verdict) {
	v.Given("records acknowledged", check.Sends(e).Acked, fetchedRecords)
	cost := func(listener string) float64 {
		e := e.Case(listener)
		v.Given("records fetched: "+listener, e.Count(history.Process), fetchTurns*fetchedRecords)
		cheapest := e.Measure("cpu_seconds")
		for turn := range e.Events(history.Measure) {
			cheapest = min(cheapest, turn.Value)
		}
		perGB := cheapest / (fetchedRecords * fetchedSize) * 1e9
		v.Metric(listener+"_broker_cpu", check.Metric{Value: perGB, Unit: "CPU s/GB", Better: "lower"})
		return perGB
	}
	plain, encrypted := cost("plaintext"), cost("tls")
	v.ExpectThat("TLS against plaintext", encrypted > 1.2*plain, fmt.Sprintf("more than 1.2 times %.2f CPU s/GB", plain), encrypted)
}
