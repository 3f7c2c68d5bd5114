package delivery

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalab/harness/broker"
	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/network"
	"kafkalab/harness/topic"
)

var firstBatch = &lab.Experiment{
	Name:  "delivery/first-batch",
	Claim: "Once an idempotent producer has written one record, a retriable error loses nothing. Before that, the broker cannot see a gap, and the library decides.",
	Method: "A proxy holds a Produce while a second record is sent, for up to a second. The first then gets NOT_LEADER_OR_FOLLOWER, and the second is accepted. " +
		"Do so after a warm-up record; on the producer's very first batch; and on its first batch with the broker's own error, by moving the " +
		"partition away and back. A record that was reported delivered and is missing is a finding.",
	Cure: []lab.Remedy{{
		What: "Until a producer's first batch on a partition is acknowledged, send no second one.",
		Java: "max.in.flight.requests.per.connection=1", Librdkafka: "await the first record of each partition", FranzGo: "nothing: it waits for its first response from each broker",
	}},
	Needs:    lab.Needs{Link: true, Idempotence: true, Replicas: 2},
	Writes:   lab.Writes{Topics: 3, Partitions: 3, Bytes: 10},
	Run:      runFirstBatch,
	Judge:    judgeFirstBatch,
	Revision: 1,
}

// kerr has NOT_LEADER_OR_FOLLOWER under its older name.
var notLeaderOrFollower = kerr.NotLeaderForPartition.Code

var firstBatchCases = []string{"warm", "proxy_error", "broker_error"}

func runFirstBatch(t *lab.T) {
	one := load.Spec{Count: 1}
	home, away := broker.IDs(t)[0], broker.IDs(t)[1]
	for _, name := range firstBatchCases {
		t := t.Case(name)
		t.Step("fail one of two sends: %s", name)
		orders := topic.Create(t, topic.Spec{Partitions: 1, Replicas: 1})
		topic.Place(t, orders, home)
		link := network.NewLink(t)
		var settings client.Producer
		if name == "proxy_error" {
			settings.DeliveryTimeout = 15 * time.Second // Java's client sends the overtaken batch again until this has passed.
		}
		producer := load.NewProducer(link.Through(t), orders, settings)
		if name == "warm" {
			producer.Send(t, one)
		}

		failing, following := network.Catch(t, link, network.Produce, 1), network.Catch(t, link, network.Produce, 2)
		first := producer.Offer(t, one)
		t.Reach("the first send is held", failing.Caught)
		second := producer.Offer(t, one)
		if name == "warm" && !t.ClientHas(client.OneIdempotentRequest) {
			t.Reach("the second is in flight behind it", failing.Followed)
		} else {
			failing.AwaitFollower(time.Second) // A new producer may keep the second back until the first is answered.
		}
		if name == "broker_error" {
			// The second's answer makes librdkafka take the first off the new leader's queue, without a lock.
			// If it is connected to that leader, it may be sending from the queue, and aborts the process.
			failing.DisconnectOthers()
			topic.Place(t, orders, away)
			failing.Forward()
			t.Reach("the next request is held", following.Caught)
			topic.Place(t, orders, home)
		} else {
			failing.Refuse(notLeaderOrFollower)
		}
		following.Forward()
		first.Stop()
		second.Stop()
		topic.Read(t, orders, "final")
	}
}

func judgeFirstBatch(e *check.Evidence, v *check.Verdict) {
	for _, name := range firstBatchCases {
		var codes []int16
		for answered := range e.Case(name).Events(history.Fault) {
			codes = append(codes, answered.Code)
		}
		log, sends := check.Log(e.Case(name), "final"), check.Sends(e.Case(name))
		v.GivenThat("the first answer: "+name, len(codes) == 2 && codes[0] == notLeaderOrFollower, "error 6", codes)
		v.GivenAtLeast("records sent: "+name, sends.Total(), 2)
		v.Fact(name+"_log", log.Numbers())
		v.Fact(name+"_errors", sends.Failed())
		v.Fact(name+"_lost", len(log.Lost()))
		v.Expect(name+"_duplicated", len(log.Duplicated()), 0)

		lost, blame, refuser := log.Lost(), check.BlameClient, "proxy"
		if name == "broker_error" {
			refuser = "broker"
		}
		// A broker's acknowledgement has an offset. One that has none was made up by the library.
		for send := range e.Case(name).Events(history.Send) {
			if slices.Contains(lost, send.ID) && send.Offset >= 0 {
				blame = check.BlameUnknown
			}
		}
		if log.Complete && len(log.Present(history.Acked)) > 0 {
			v.Found(check.Stuck, max(sends.TimedOut-len(log.Present(history.Unknown)), 0), check.BlameUnknown,
				"After a Produce got NOT_LEADER_OR_FOLLOWER from the %s, %s could never write that record, though it wrote the next. It reported a timeout.", refuser, e.Client())
		}
		if log.Complete {
			v.Found(check.Lost, len(lost), blame, "After a Produce got NOT_LEADER_OR_FOLLOWER from the %s, the log lacks %d of the records that %s reported as delivered: record %v.",
				refuser, len(lost), e.Client(), lost)
		}
	}
	v.Expect("warm_log", check.Log(e.Case("warm"), "final").Numbers(), []int{0, 1, 2})
	v.ExpectAnomalies(check.Anomalies(e.Case("warm")), nil, nil)
}
