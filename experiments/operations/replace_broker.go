package operations

import (
	"time"

	"kafkalab/harness/broker"
	"kafkalab/harness/check"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
)

var replaceBroker = &lab.Experiment{
	Name:   "operations/replace-broker",
	Claim:  "A new broker gets no partitions by itself. Draining an old one onto it, under load, loses and repeats nothing.",
	Method: "Six partitions with 3 replicas get 100 records a second. Add a broker, and count its replicas. Then move every replica off another, stop that one for good, and count again.",
	Cure:   []lab.Remedy{{What: "Reassign partitions to a new broker, and off an old one before it goes. That includes Kafka's own topics."}},
	Takes:  20 * time.Second,
	Needs:  lab.Needs{Replicas: replicas, Idempotence: true, Faults: []lab.Fault{lab.AddBroker, lab.RemoveBroker}, Topology: lab.Split},
	Writes: lab.Writes{Topics: 1, Partitions: drainedPartitions, Bytes: 2_000_000},
	Run:    runReplaceBroker,
	Judge:  judgeReplaceBroker,
	Labels: map[string]string{
		"replicas_on_joining":  "replicas that the new broker got by itself",
		"replicas_left_behind": "replicas left on the old broker",
	},
}

const drainedPartitions = 6

func runReplaceBroker(t *lab.T) {
	t = t.Case("load")
	t.Step("send 100 records a second")
	old := broker.IDs(t)[0]
	orders := topic.Create(t, topic.Spec{Partitions: drainedPartitions, Replicas: replicas, Config: map[string]string{"min.insync.replicas": "2"}})
	t.Measure("replicas_to_move", float64(topic.ReplicasOn(t, orders, old)))
	stream := steadily(t, orders)

	t.Step("add a broker")
	added := int32(fault.AddBroker(t))
	t.Within("sends go on", stream.MoreEnded(200))
	t.Measure("replicas_on_joining", float64(topic.ReplicasOn(t, orders, added)))

	t.Step("drain an old one, and remove it")
	fault.RemoveBroker(t, fault.Broker(old))
	t.Within("the cluster is whole without it", fault.Healed)
	t.Within("sends go on", stream.MoreEnded(50))
	t.Measure("replicas_left_behind", float64(topic.ReplicasOn(t, orders, old)))
	stream.Stop()
	topic.Read(t, orders, "final")
}

func judgeReplaceBroker(e *check.Evidence, v *check.Verdict) {
	drain := e.Require(history.Fault, "remove-broker")
	v.GivenAtLeast("replicas on the old broker", int(e.Measure("replicas_to_move")), 1)
	v.Expect("replicas_on_joining", e.Measure("replicas_on_joining"), 0)
	v.Expect("replicas_left_behind", e.Measure("replicas_left_behind"), 0)
	expectUnharmed(e, v, "load")
	v.Duration("drain", drain.Took())
	v.Duration("slowest_send", check.Sends(e.Between(drain.Start, check.Forever)).Slowest)
}
