package audit

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
	"kafkalab/harness/network"
)

// Kafka's error codes, both of which a client may retry.
const (
	notLeaderOrFollower = 6
	notEnoughReplicas   = 19
)

var (
	onALink   = lab.Needs{Link: true}
	fewWrites = lab.Writes{Topics: 1, Partitions: 1, Bytes: 100_000}
)

var lostResponse = hazard{
	role: driver.Producing,
	experiment: lab.Experiment{
		Name: "audit/lost-response", Claim: "Records are written once, and in order, when a response is lost.",
		Method: "Send 100 records a second with one key. Twice, a proxy lets a Produce reach the broker, and closes the connection in place of its response.",
		Needs:  onALink, Writes: fewWrites, Judge: judgeRetries("drop-response"),
	},
	run:   loseResponses,
	cures: func(tr trial) []cure { return []cure{idempotent(tr)} },
}

var refusedBatch = hazard{
	role: driver.Producing,
	experiment: lab.Experiment{
		Name: "audit/refused-batch", Claim: "Records keep their order when a batch is refused and sent again.",
		Method: "After one record, a proxy holds a Produce while another is sent, answers the first with NOT_ENOUGH_REPLICAS, and lets the second through.",
		Needs:  onALink, Writes: fewWrites, Judge: judgeRetries("refuse"),
	},
	run:   func(t *lab.T, tr trial) { refuseOneOfTwo(t, tr, true, notEnoughReplicas) },
	cures: func(tr trial) []cure { return []cure{idempotent(tr), {client: driver.Settings{inFlight: "1"}}} },
}

var firstBatch = hazard{
	role: driver.Producing,
	experiment: lab.Experiment{
		Name: "audit/first-batch", Claim: "A producer's very first batch is not lost in silence, nor reordered, when it is refused.",
		Method: "A proxy holds the first Produce while a second is sent, answers the first with NOT_LEADER_OR_FOLLOWER, and lets the second through. " +
			"The broker knows nothing of the producer yet, so it cannot see the gap (KAFKA-15591).",
		Needs: onALink, Writes: fewWrites, Judge: judgeRetries("refuse"),
	},
	run: func(t *lab.T, tr trial) { refuseOneOfTwo(t, tr, false, notLeaderOrFollower) },
	cures: func(tr trial) []cure {
		safe := idempotent(tr).client
		return []cure{
			{client: safe.With(driver.Settings{inFlight: "1"})},
			{client: safe, awaitsFirst: true, code: "in the application, wait for the answer to each partition's first record before sending a second"},
		}
	},
}

func (tr trial) throughALink(t *lab.T) (*sending, *network.Link) {
	if tr.effective["acks"] == "0" {
		t.Skip("with acks=0 a broker never answers, so there is no answer to lose or to refuse")
	}
	link := network.NewLink(t)
	return tr.newSending(link.Through(t), tr.newTopic(t)), link
}

func loseResponses(t *lab.T, tr trial) {
	t.Step("send, and lose two responses")
	s, link := tr.throughALink(t)
	s.warmUp()
	steadily := ofOneKey(0)
	steadily.Every = 10 * time.Millisecond
	stream := s.producer.Start(t, steadily)
	s.streams = append(s.streams, stream)
	for range 2 {
		trap := network.Catch(t, link, network.Produce, 1)
		trap.AwaitFollower(200 * time.Millisecond)
		trap.DropResponse()
		t.Within("sends go on", stream.MoreEnded(20))
	}
	s.finish()
}

func refuseOneOfTwo(t *lab.T, tr trial, warm bool, code int16) {
	t.Step("refuse one of two sends")
	s, link := tr.throughALink(t)
	if warm {
		s.warmUp()
	}
	trap := network.Catch(t, link, network.Produce, 1)
	first := s.offer(1)
	t.Reach("the first send is held", trap.Caught)
	if tr.awaitsFirst {
		trap.Refuse(code)
		first.Stop()
		s.offer(1)
	} else {
		s.offer(1)
		trap.AwaitFollower(tr.effective.Millis("linger.ms") + 2*time.Second)
		trap.Refuse(code)
	}
	s.finish()
}

func judgeRetries(fault string) func(*check.Evidence, *check.Verdict) {
	return func(e *check.Evidence, v *check.Verdict) {
		e.Require(history.Fault, fault)
		judgeLog(e, v, isIdempotent(settingsIn(e)))
	}
}
