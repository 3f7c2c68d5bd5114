package replication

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

var highWatermark = &lab.Experiment{
	Name:  "replication/high-watermark",
	Claim: "A consumer sees nothing above the high watermark: a record that acks=1 has confirmed stays invisible until every replica in sync has it.",
	Method: "A consumer reads 100 records, as the control. A proxy then holds back one follower's fetches, and 100 more are sent with acks=1. " +
		"The consumer goes on fetching for a second before the follower is let through.",
	Takes:    5 * time.Second,
	Needs:    lab.Needs{Replicas: replicas, Groups: true, Faults: []lab.Fault{lab.Cut}, Topology: lab.Split},
	Writes:   lab.Writes{Topics: 1, Partitions: 1, Bytes: 40_000},
	Run:      runHighWatermark,
	Judge:    judgeHighWatermark,
	Revision: 1,
	Labels: map[string]string{
		"high_watermark_while_held": "high watermark while a follower was held", "processed_while_held": "records processed meanwhile",
		"processed_in_the_end": "records processed in the end",
	},
}

func runHighWatermark(t *lab.T) {
	t.Step("read with every follower fetching")
	payments := replicated(t, 2)
	partition := topic.Watch(t, payments)
	group := worker.NewGroup(t, payments, worker.Spec{})
	reader := group.Start("reader")
	producer := load.NewProducer(t, payments, client.Producer{Acks: client.AcksLeader, Linger: linger})
	producer.Send(t, hundred)
	t.Reach("the consumer has read them", reader.Processed(atRisk))

	t.Step("hold one follower back, and send with acks=1")
	cut := starve(t, partition.Followers()[0], partition.Leader())
	producer.Send(t, hundred)
	t.Elapse(time.Second)
	topic.Peek(t, payments, "held")

	t.Step("let it through")
	t.Mark("healing")
	cut.Heal()
	t.Within("the consumer has read the rest", reader.Processed(2*atRisk))
	group.Stop()
	topic.Read(t, payments, "final")
}

func judgeHighWatermark(e *check.Evidence, v *check.Verdict) {
	held := e.Between(0, e.Marked("healing"))
	end := held.Require(history.ReadEnd, "held")
	e.Require(history.Fault, "cut")
	v.Given("records acknowledged before healing", check.Sends(held).Acked, 2*atRisk)
	v.Given("the smallest ISR", check.Replication(e).SmallestISR(), replicas)

	v.Expect("high_watermark_while_held", end.Offset, atRisk)
	v.Expect("processed_while_held", len(check.Delivery(held).Processed()), atRisk)
	v.Expect("processed_in_the_end", len(check.Delivery(e).Processed()), 2*atRisk)
	expectIntact(e, v)
}
