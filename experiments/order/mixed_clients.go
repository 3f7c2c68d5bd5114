package order

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var mixedClients = &lab.Experiment{
	Name:  "order/mixed-clients",
	Claim: "When both libraries write one key with their default partitioners, its events are processed out of order, with no error anywhere.",
	Method: "franz-go and librdkafka take turns to write 10 events of one key to 2 partitions. Each partition has its own consumer, and that of " +
		"partition 0 takes 300 ms a record. The control does the same with murmur2 in both libraries.",
	Cure:     []lab.Remedy{onePartitioner},
	Takes:    7 * time.Second,
	Needs:    lab.Needs{Groups: true, BothClients: true},
	Writes:   lab.Writes{Topics: 2, Partitions: 4, Bytes: 300},
	Run:      runMixedClients,
	Handlers: map[string]lab.Handler{"slow-on-0": slowOnPartitionZero},
	Judge:    judgeMixedClients,
	Labels:   map[string]string{"partitions": "partitions that the one key is on", "client_errors": "errors that the clients reported"},
}

const (
	// splitKey is odd under one hash and even under the other.
	splitKey    = "order-1"
	mixedEvents = 10
)

func slowOnPartitionZero(call *lab.Call) error {
	if call.Partition == 0 {
		time.Sleep(300 * time.Millisecond)
	}
	return nil
}

func runMixedClients(t *lab.T) {
	for _, partitioner := range []client.Partitioner{client.LibraryDefault, client.Murmur2} {
		t := t.Case(string(partitioner))
		t.Step("write in turns, with the partitioner %s", partitioner)
		events := topic.Create(t, topic.Spec{Partitions: 2})
		group := worker.NewGroup(t, events, worker.Spec{Handler: "slow-on-0", Commit: worker.After(1)})
		group.StartStable(string(partitioner), 2)
		services := []*load.Producer{
			load.NewProducerOf(t, "franz-go", events, client.Producer{Partitioner: partitioner}),
			load.NewProducerOf(t, "librdkafka", events, client.Producer{Partitioner: partitioner}),
		}
		for i := range mixedEvents {
			services[i%2].Send(t, load.Spec{Count: 1, Key: load.Cycle(splitKey)})
		}
		t.Within("the group catches up", group.CaughtUp)
		group.Stop()
	}
}

func judgeMixedClients(e *check.Evidence, v *check.Verdict) {
	mixed, agreed := e.Case(string(client.LibraryDefault)), e.Case(string(client.Murmur2))
	v.Given("records acknowledged", check.Sends(e).Acked, 2*mixedEvents)

	v.Expect("default_partitions", len(check.Placement(mixed).Of(splitKey)), 2)
	v.ExpectAtLeast("default_out_of_order", len(check.Overtaken(mixed)), 1)
	v.Shown(check.KeyReordered, len(check.Overtaken(mixed)), check.BlameSettings, "With each library's default partitioner, the records %v of one key were processed behind later ones.", check.Overtaken(mixed))
	v.Expect("client_errors", e.Count(history.ClientError), 0)
	v.Expect("murmur2_partitions", len(check.Placement(agreed).Of(splitKey)), 1)
	v.Expect("murmur2_out_of_order", len(check.Overtaken(agreed)), 0)
	v.Expect("lost", len(check.Delivery(e).Lost()), 0)
	v.ExpectAnomalies(check.Anomalies(e), nil, nil)
}
