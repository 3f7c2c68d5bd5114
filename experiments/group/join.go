package group

import (
	"fmt"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var join = &lab.Experiment{
	Name:  "group/join",
	Claim: "A consumer joins a busy group without loss: only the partitions that move to it are taken from their owners, and pause.",
	Method: "Two cooperative-sticky consumers read 6 partitions at 100 records a second, and a third joins. At least 600 records " +
		"are sent, and the load goes on until the rebalance has ended. A pause is a time in which records waited and none was finished.",
	Cure:   []lab.Remedy{rebalanceIncrementally},
	Core:   true,
	Takes:  8 * time.Second,
	Needs:  lab.Needs{Groups: true},
	Writes: lab.Writes{Topics: 1, Partitions: 6, Bytes: 20_000},
	Run:    runJoin,
	Judge:  judgeJoin,
	Labels: map[string]string{"partitions_moved": "partitions that changed owner", "partitions_revoked": "partitions taken from their owner"},
}

func runJoin(t *lab.T) {
	t.Step("start two consumers")
	queue := topic.Create(t, topic.Spec{Partitions: partitions})
	spec := atLeastOnce()
	spec.Consumer.Assignor = client.CooperativeSticky
	group := worker.NewGroup(t, queue, spec)
	founders := group.StartStable("founder", 2)

	t.Step("send 100 records a second")
	stream := load.NewProducer(t, queue, client.Producer{}).Start(t, orders(10*time.Millisecond))
	for _, founder := range founders {
		t.Reach(founder.Name()+" is reading", founder.Processed(50))
	}

	t.Step("a third joins")
	t.Mark("joining")
	newcomer := group.Start("newcomer")
	t.Within("the group is stable again", group.Stable)
	t.Within("the newcomer is reading", newcomer.Processed(20))

	t.Step("finish the load")
	stream.Stop()
	drain(t, group)
}

func judgeJoin(e *check.Evidence, v *check.Verdict) {
	owners, delivered := check.Ownership(e), check.Delivery(e)
	joining, caughtUp := e.Marked("joining"), e.Marked("caught up")
	moved := owners.At(caughtUp)["newcomer"]
	v.GivenAtLeast("records acknowledged", check.Sends(e).Acked, records)
	v.Given("evictions", owners.Evictions(), 0)

	v.Never("two_owners", owners.TwoOwners())
	v.Expect("lost", len(delivered.Lost()), 0)
	v.Expect("partitions_moved", len(moved), 2)
	v.Expect("partitions_revoked", len(owners.Interrupted(joining, caughtUp)), len(moved))
	// A commit that a rebalance refuses repeats its records, which is legal.
	v.Count("duplicated", len(delivered.Duplicated()))

	// A cooperative rebalance has two rounds, and members hear of each by heartbeat.
	// The pauses add the time to work off a backlog, which is the machine's doing.
	expectUnowned(e, v, owners.LongestUnowned(joining, caughtUp), 0, 2*e.Timer("heartbeat.interval.ms")+margin)
	var movedPause time.Duration
	for _, p := range moved {
		movedPause = max(movedPause, delivered.LongestPause(p))
	}
	v.Duration("moved_pause", movedPause)
	v.Duration("group_pause", delivered.LongestPause())
	// Counts, not metrics: which partitions move differs from run to run.
	for p := range int32(partitions) {
		v.Count(fmt.Sprintf("partition_%d_pause_ms", p), int(delivered.LongestPause(p).Milliseconds()))
	}
}
