package replication

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

// follower-stop and follower-kill differ in nothing but the signal, so each is the other's control.
const (
	probeInterval = 100 * time.Millisecond
	probing       = "A producer with acks=all sends every 100 ms to a partition with 3 replicas and min.insync.replicas=2. " +
		"A follower that is not the active controller gets "
)

func loseFollower(t *lab.T, signal func(*lab.T, fault.Victim)) {
	needDetectionTimers(t)
	t.Step("send every 100 ms")
	payments := replicated(t, 2)
	partition := topic.Watch(t, payments)
	producer := load.NewProducer(t, payments, client.Producer{Linger: linger})
	producer.Send(t.Case("warm-up"), load.Spec{Count: 5, Size: recordSize, Window: 1})
	probe := producer.Start(t, load.Spec{Every: probeInterval, Size: recordSize, Histogram: "send"})
	t.Reach("the probe is running", probe.Ended(5))

	t.Step("signal a follower, and wait for the ISR to shrink")
	signal(t, fault.Follower(t, partition))
	t.Within("the ISR is 2", partition.ISR(2))
	t.Within("sends go on", probe.MoreEnded(10))
	probe.Stop()

	t.Step("read back")
	fault.ActiveController(t)
	topic.Read(t, payments, "final")
}

// judgeFollowerLoss states what holds for either signal. It returns how long the ISR took to shrink,
// how long the signal's command took, and the slowest send. The signal arrived at some moment
// of that command, so an upper bound on shrink must allow for signalling.
func judgeFollowerLoss(e *check.Evidence, v *check.Verdict, signal lab.Fault) (shrink, signalling, slowest time.Duration) {
	signalled := e.Require(history.Fault, string(signal))
	states := check.Replication(e).Between(signalled.Start, check.Forever)
	shrunk, seen := states.FirstWithISR(2)
	sends := check.Sends(e.Case(""))
	v.Given("the ISR shrank after the signal", seen && shrunk > signalled.Start, true)
	e.Between(shrunk, check.Forever).Require(history.Send, "")
	v.Given("active controllers", check.Controllers(e), 1)
	v.Given("leaders", states.Leaders(), 1)

	v.Expect("errors", sends.Failed(), 0)
	expectIntact(e, v)
	return shrunk - signalled.Start, signalled.Took(), sends.Slowest
}
