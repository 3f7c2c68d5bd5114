package audit

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
	"kafkalab/harness/network"
	"kafkalab/harness/topic"
)

const (
	replicas = 3
	minISR   = "min.insync.replicas"
	atRisk   = 100
)

var killsTheLeader = lab.Needs{Replicas: replicas, Faults: []lab.Fault{lab.Kill, lab.Cut}, Topology: lab.Split}

var leaderDies = hazard{
	role: driver.Producing,
	experiment: lab.Experiment{
		Name: "audit/leader-dies", Claim: "Records survive a leader that dies ahead of its followers.",
		Method: "Stop both followers' fetches, send 100 records, and kill -9 the leader while the followers still count as in sync.",
		Needs:  killsTheLeader, Writes: lab.Writes{Topics: 1, Partitions: 1, Bytes: 2000},
		Judge: func(e *check.Evidence, v *check.Verdict) { judgeLostLeader(e, v, replicas) },
	},
	run: func(t *lab.T, tr trial) { loseLeader(t, tr, replicas) },
	cures: func(tr trial) []cure {
		return []cure{{client: driver.Settings{"acks": "all"}}, idempotent(tr)}
	},
}

var tooFewReplicas = hazard{
	role: driver.Producing,
	experiment: lab.Experiment{
		Name: "audit/too-few-replicas", Claim: "Records survive the loss of a leader that was the only replica in sync.",
		Method: "Stop both followers' fetches until the leader is alone in the ISR, send 100 records, and kill -9 the leader. " +
			"If Kafka elects no follower by itself, elect one uncleanly, as an operator must once a disk is gone.",
		Needs: killsTheLeader, Writes: lab.Writes{Topics: 1, Partitions: 1, Bytes: 2000},
		Judge: func(e *check.Evidence, v *check.Verdict) { judgeLostLeader(e, v, 1) },
	},
	run: func(t *lab.T, tr trial) { loseLeader(t, tr, 1) },
	cures: func(tr trial) []cure {
		twoCopies := driver.Settings{minISR: fmt.Sprint(max(tr.topic.Number(minISR), 2))}
		return []cure{{client: driver.Settings{"acks": "all"}, topic: twoCopies}, {client: idempotent(tr).client, topic: twoCopies}}
	},
}

// confirmsAlone says whether the leader's copy is enough for an acknowledgement, with that many replicas in sync.
func confirmsAlone(s driver.Settings, inSync int) bool {
	return s["acks"] != "all" || inSync == 1 && s.Number(minISR) == 1
}

func loseLeader(t *lab.T, tr trial, inSync int) {
	t.Step("send one record")
	payments := topic.Create(t, topic.Spec{Partitions: 1, Replicas: replicas, Config: tr.topic})
	leader := topic.Leaders(t, payments)[0]
	followers := slices.DeleteFunc(topic.Watch(t, payments).Followers(), func(id int32) bool { return id == leader })
	partition := topic.WatchFrom(t, payments, followers[0])
	s := tr.newSending(t, payments)
	s.warmUp()

	t.Step("hold replication back, and send")
	var cuts []*network.Fault
	for _, follower := range followers {
		cuts = append(cuts, network.Cut(t, network.Between(fault.Broker(follower), fault.Broker(leader)).Only(network.Fetch)))
	}
	if inSync == 1 {
		s.offer(1) // A follower that lacks nothing never counts as lagging.
	}
	t.Reach(fmt.Sprint("the ISR is ", inSync), partition.ISR(inSync))
	switch stream := s.offer(atRisk); {
	case confirmsAlone(tr.effective.With(tr.topic), inSync):
		t.Reach("the sends have ended", stream.Ended(atRisk))
	case inSync == replicas:
		t.Reach("the leader has some of them", payments.Stored(2))
	default:
		t.Elapse(tr.effective.Millis("linger.ms") + time.Second) // The leader refuses them, and the client may keep that to itself.
	}

	t.Step("kill -9 the leader")
	fault.Kill(t, fault.Broker(leader))
	t.Reach("the partition has lost its leader", func(ctx context.Context) error {
		if partition.Offline(ctx) == nil {
			return nil
		}
		return partition.LedByOtherThan(leader)(ctx)
	})
	if partition.Offline(t.Context()) == nil {
		topic.ElectUncleanly(t, payments)
	}
	t.Reach("another broker leads", partition.LedByOtherThan(leader))
	for _, cut := range cuts {
		cut.Heal()
	}
	if tr.topic.Number(minISR) == replicas {
		fault.Start(t, fault.Broker(leader))
	}
	s.finish()
}

func judgeLostLeader(e *check.Evidence, v *check.Verdict, inSync int) {
	killed, settings := e.Require(history.Fault, "kill"), settingsIn(e)
	v.Given("replicas in sync at the kill", len(check.Replication(e).Between(0, killed.Start).Last().ISR), inSync)
	judgeLog(e, v, !confirmsAlone(settings, inSync) && isIdempotent(settings))
}
