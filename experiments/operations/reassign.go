package operations

import (
	"fmt"
	"time"

	"kafkalab/harness/broker"
	"kafkalab/harness/check"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

var reassign = &lab.Experiment{
	Name:  "operations/reassign",
	Claim: "A partition moves to another broker under load, and no record is lost or repeated. A throttle holds the copying to its rate, after a first burst.",
	Method: "Two partitions have 8 MB each, and get 100 records a second. Move each one's leader to a new broker: first with no throttle, " +
		"and then at 500 kB a second. Kafka averages that rate over 11 s, so it lets that long a burst through.",
	Cure:   []lab.Remedy{{What: "Give kafka-reassign-partitions a --throttle that is well above the rate at which the partitions grow, and remove it with --verify."}},
	Takes:  25 * time.Second,
	Needs:  lab.Needs{Replicas: replicas, Idempotence: true, Faults: []lab.Fault{lab.AddBroker}},
	Writes: lab.Writes{Topics: 2, Partitions: 2, Bytes: 2*backlogBytes + 3_000_000},
	Run:    runReassign,
	Judge:  judgeReassign,
	Labels: map[string]string{
		"throttled_move": "time of the throttled move",
	},
}

const (
	backlogBytes = 8_000_000
	throttleRate = 500_000
	// quotaWindow is replication.quota.window.num seconds, and fetchBytes replica.fetch.max.bytes, by which a follower may overshoot.
	quotaWindow = 11 * time.Second
	fetchBytes  = 1 << 20
)

func runReassign(t *lab.T) {
	t.Step("add a broker")
	ids := broker.IDs(t)[:replicas]
	added := int32(fault.AddBroker(t))
	broker.Set(t, "follower.replication.throttled.rate", fmt.Sprint(throttleRate))

	for _, name := range []string{"unthrottled", "throttled"} {
		t.Step("move a partition, %s", name)
		t := t.Case(name)
		config := map[string]string{}
		if name == "throttled" {
			config["follower.replication.throttled.replicas"] = fmt.Sprint("0:", added)
		}
		orders := placed(t, config, ids...)
		load.Send(t, orders, load.Spec{Count: backlogBytes / 100_000, Size: 100_000, Window: 1})
		stream := steadily(t, orders)
		t.Mark("moving")
		topic.Place(t, orders, added, ids[1], ids[2])
		t.Mark("moved")
		t.Within("sends go on", stream.MoreEnded(20))
		stream.Stop()
		topic.Read(t, orders, "final")
	}
}

func judgeReassign(e *check.Evidence, v *check.Verdict) {
	e.Require(history.Fault, "add-broker")
	took := func(name string) time.Duration {
		expectUnharmed(e, v, name)
		e := e.Case(name)
		move := e.Marked("moved") - e.Marked("moving")
		v.Duration(name+"_move", move)
		v.Duration(name+"_slowest_send", check.Sends(e.Between(e.Marked("moving"), check.Forever)).Slowest)
		return move
	}
	free, throttled := took("unthrottled"), took("throttled")
	least := max(free, (backlogBytes-fetchBytes)*time.Second/throttleRate-quotaWindow)
	v.ExpectThat("throttled_move", throttled > least, fmt.Sprint("longer than ", least.Round(time.Millisecond)), throttled)
}
