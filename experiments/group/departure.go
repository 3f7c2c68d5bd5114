package group

import (
	"slices"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

// kill and leave differ in nothing but the signal and the session, so each is the other's control.

var departureParams = []lab.Param{partitionsParam(2, partitions), consumersParam("the consumers at the start", 3)}

func loseMember(t *lab.T, session time.Duration, signal func(*lab.T, fault.Victim)) {
	t.Step("start %d consumers", t.Param("consumers"))
	queue := topic.Create(t, topic.Spec{Partitions: t.Param("partitions")})
	spec := atLeastOnce()
	spec.Consumer.SessionTimeout = session
	group := worker.NewGroup(t, queue, spec)
	victim := withMostPartitions(group.StartStable("consumer", t.Param("consumers")))

	t.Step("send 50 records a second")
	stream := load.NewProducer(t, queue, client.Producer{}).Start(t, orders(20*time.Millisecond))
	t.Reach("the group is reading", group.Processed(135))
	t.Reach("the victim is reading", victim.Processed(1))

	t.Step("signal one, and wait for the others to take over")
	signal(t, victim)
	t.Within("the survivors own every partition", group.Stable)
	t.Mark("taken over")

	t.Step("finish the load")
	stream.Stop()
	drain(t, group)
}

// withMostPartitions is the first of the workers with the most partitions.
func withMostPartitions(workers []*worker.Worker) *worker.Worker {
	return slices.MaxFunc(workers, func(a, b *worker.Worker) int { return len(a.Partitions()) - len(b.Partitions()) })
}

// judgeDeparture states what holds for either signal. It returns the longest time
// for which a partition had no owner, and the worst wait on the victim's partitions.
func judgeDeparture(e *check.Evidence, v *check.Verdict, signal lab.Fault) (unowned, worstWait time.Duration) {
	owners, delivered := check.Ownership(e), check.Delivery(e)
	signalled := e.Require(history.Fault, string(signal))
	orphans := owners.At(signalled.Start - 1)[signalled.Actor]
	v.GivenAtLeast("records acknowledged", check.Sends(e).Acked, records)
	v.Given("partitions that the victim owned", len(orphans), largestShare(e.Param("partitions"), e.Param("consumers")))
	v.Given("evictions of the survivors", owners.Evictions(), 0)

	v.Never("two_owners", owners.TwoOwners())
	v.Expect("lost", len(delivered.Lost()), 0)
	v.Count("duplicated", len(delivered.Duplicated()))
	worstWait = delivered.Waits(orphans...).Max()
	v.Duration("worst_wait", worstWait)
	v.Duration("median_wait", delivered.Waits().Percentile(50))
	return owners.LongestUnowned(signalled.Start, e.Marked("taken over")), worstWait
}
