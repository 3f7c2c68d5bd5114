package operations

import (
	"time"

	"kafkalab/harness/broker"
	"kafkalab/harness/check"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var powerCut = &lab.Experiment{
	Name:  "operations/power-cut",
	Claim: "With acks=all, a power cut of one broker loses nothing. A cut of all of them loses acknowledged records, unless each was flushed.",
	Method: "Two partitions have 3 replicas, and one of them flush.messages=1. Write 100 records to each, cut their leader's power, and read. " +
		"Write 100 more, cut the power of all three brokers at once, and read again. A cut drops what the broker had not synced, from a seeded point on.",
	Cure: []lab.Remedy{
		{What: "Put the replicas where they do not share their power, and tell Kafka with broker.rack."},
		{What: "Or set flush.messages=1 on the topic, at the price that operations/flush-cost measures."},
	},
	Takes:  25 * time.Second,
	Needs:  lab.Needs{Replicas: replicas, Faults: []lab.Fault{lab.PowerCut}},
	Writes: lab.Writes{Topics: 2, Partitions: 2, Bytes: 80_000},
	Run:    runPowerCut,
	Judge:  judgePowerCut,
	Labels: map[string]string{"one_cut_lost": "records lost in a cut of one broker", "all_cut_lost": "records lost in a cut of all"},
}

func runPowerCut(t *lab.T) {
	usual, control, ids := t.Case("unflushed"), t.Case("flushed"), broker.IDs(t)[:replicas]
	unflushed, flushed := placed(usual, nil, ids...), placed(control, map[string]string{"flush.messages": "1"}, ids...)
	writeAndCut := func(pass string, ids ...int32) {
		load.Send(usual, unflushed, hundred)
		load.Send(control, flushed, hundred)
		var victims []fault.Broker
		for _, id := range ids {
			victims = append(victims, fault.Broker(id))
		}
		fault.PowerCut(t.Case(pass), victims...)
		for _, victim := range victims {
			fault.Start(t, victim)
		}
		t.Within("the cluster is whole again", fault.Healed)
		topic.Watch(usual, unflushed) // It waits for every replica to be in sync.
		topic.Read(usual, unflushed, pass)
		topic.Read(control, flushed, pass)
		t.Mark(pass)
	}
	t.Step("cut the leader's power")
	writeAndCut("one", ids[0])
	t.Step("cut every broker's power")
	writeAndCut("final", ids...)
}

func judgePowerCut(e *check.Evidence, v *check.Verdict) {
	usual := e.Case("unflushed")
	v.Given("records acknowledged", check.Sends(e).Acked, 4*atRisk)
	v.GivenAtLeast("bytes that the leader lost", int(e.Case("one").Require(history.Fault, "power-cut").Count), 1)

	v.Expect("one_cut_lost", len(check.Log(usual.Between(0, e.Marked("one")), "one").Lost()), 0)
	lost := check.Log(usual, "final").Lost()
	v.ExpectAtLeast("all_cut_lost", len(lost), 1)
	v.Shown(check.Lost, len(lost), check.BlameSettings, "After a power cut of every broker, the log lacks the records %v, which acks=all had confirmed.", lost)
	expectUnharmed(e, v, "flushed")
}
