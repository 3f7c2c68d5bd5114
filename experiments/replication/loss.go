package replication

import (
	"fmt"

	"kafkalab/harness/broker"
	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/network"
	"kafkalab/harness/topic"
)

// What the experiments that lose records share.

// atRisk is how many records are sent at the wrong moment.
const atRisk = 100

var hundred = load.Spec{Count: atRisk, Size: recordSize}

// truncation is what the checker finds when a new leader writes over acknowledged records.
var truncation = []check.Anomaly{check.Lost, check.ConflictingOffset}

var waitForAllReplicas = lab.Remedy{
	What: "Wait for every replica in sync, on a topic with 3 replicas and min.insync.replicas=2.",
	Java: "acks=all", Librdkafka: "acks=all", FranzGo: "RequiredAcks(AllISRAcks())",
}

// warmProducer has sent one record, and so is connected to the leader before a fault begins.
func warmProducer(t *lab.T, to *topic.Topic, settings client.Producer) *load.Producer {
	settings.Linger = linger
	producer := load.NewProducer(t, to, settings)
	producer.Send(t.Case("warm-up"), onePayment)
	return producer
}

// starve stops a follower's fetches from its leader, and leaves its heartbeats alone.
func starve(t *lab.T, follower, leader int32) *network.Fault {
	return network.Cut(t, network.Between(fault.Broker(follower), fault.Broker(leader)).Only(network.Fetch))
}

// lostOf is how many records that one case had acknowledged are missing from the final read.
func lostOf(e *check.Evidence, sender string) int {
	own := e.Where(func(event history.Event) bool { return event.Type != history.Send || event.Case == sender })
	return len(check.Log(own, "final").Lost())
}

// expectTruncation allows no loss of what was sent once the new leader led.
func expectTruncation(e *check.Evidence, v *check.Verdict) {
	lost := lostOf(e, "afterwards")
	v.ExpectThat("afterwards_lost", lost == 0, "0", lost)
	v.ExpectAnomalies(check.Anomalies(e), truncation, nil)
}

// pair is a partition on just two brokers. The third stays alive, to tell what becomes of it.
type pair struct {
	*topic.Topic
	*topic.Watcher
	leader, follower fault.Broker
}

func newPair(t *lab.T, minISR int) pair {
	ids := broker.IDs(t)
	payments := topic.Create(t, topic.Spec{Partitions: 1, Replicas: 2, Config: map[string]string{
		"min.insync.replicas": fmt.Sprint(minISR), "unclean.leader.election.enable": "false",
	}})
	topic.Place(t, payments, ids[0], ids[1])
	return pair{payments, topic.WatchFrom(t, payments, ids[2]), fault.Broker(ids[0]), fault.Broker(ids[1])}
}
