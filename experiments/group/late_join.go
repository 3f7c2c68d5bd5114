package group

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/network"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var lateJoin = &lab.Experiment{
	Name: "group/late-join",
	Claim: "A cooperative member whose JoinGroup comes after its session has ended is refused, and joins anew. " +
		"Kafka then takes its commits again, so only the library can keep it from committing for a partition that it has lost.",
	Method: "One consumer reads 50 records a second from one partition, and commits after each poll. A second joins, and a proxy holds the first one's JoinGroup " +
		"until the second has the partition and has committed. The session is 6 s (2 s with fast timers). A commit that the first one gets through while the second owns the partition is a finding.",
	Cure: []lab.Remedy{{
		What: "Use a library that gives its partitions up as lost when a JoinGroup gets UNKNOWN_MEMBER_ID.", FranzGo: "version 1.22.4 or later",
	}},
	Takes:  8 * time.Second,
	Needs:  lab.Needs{Groups: true, Link: true},
	Writes: lab.Writes{Topics: 1, Partitions: 1, Bytes: 20_000},
	Run:    runLateJoin,
	Judge:  judgeLateJoin,
	Labels: map[string]string{"join_answer": "the error code for the late JoinGroup"},
}

func runLateJoin(t *lab.T) {
	t.Step("start a consumer")
	queue := topic.Create(t, topic.Spec{Partitions: 1})
	link := network.NewLink(t)
	group := worker.NewGroup(t, queue, worker.Spec{
		Commit: worker.After(1), Consumer: client.Consumer{Assignor: client.CooperativeSticky, SessionTimeout: 6 * time.Second},
	})
	late, successor := group.Start("late", worker.Via(link.Through(t))), group.Prepare("successor")
	stream := trickle(t, queue, 20*time.Millisecond)
	t.Reach("it has committed", late.Reported(1, history.Commit))

	t.Step("hold its JoinGroup until a second has taken over")
	join := network.Catch(t, link, network.API(kmsg.JoinGroup), 1)
	successor.Join()
	t.Reach("the JoinGroup is held", join.Caught)
	t.Within("the successor commits", successor.Reported(2, history.Commit))

	t.Step("let it through")
	join.Forward()
	t.Within("the first gives the partition up", func(ctx context.Context) error {
		if late.Reported(1, history.Lose)(ctx) == nil {
			return nil
		}
		return late.Reported(1, history.Revoke)(ctx)
	})
	t.Within("the group is stable again", group.Stable)
	stream.Stop()
	drain(t, group)
}

func judgeLateJoin(e *check.Evidence, v *check.Verdict) {
	join := e.Require(history.Fault, "hold")
	tookOver := e.Actor("successor").Require(history.Assign, "")
	v.GivenAtLeast("records acknowledged", check.Sends(e).Acked, 1)
	v.Given("the successor had the partition before the JoinGroup arrived", tookOver.T < join.T, true)
	v.Given("evictions of the successor", check.Ownership(e.Actor("successor")).Evictions(), 0)

	v.Expect("join_answer", join.Code, kerr.UnknownMemberID.Code)
	v.Expect("lost", len(check.Delivery(e).Lost()), 0)

	var stale []int64
	for event := range e.Actor("late").Events(history.Assign, history.Commit) {
		if event.Type == history.Assign && event.T > tookOver.T && len(event.Partitions) > 0 {
			break // The partition is its own again.
		}
		if event.Type == history.Commit && event.T > join.T && event.Error == "" {
			stale = append(stale, event.Offset)
		}
	}
	v.Found(check.TwoOwners, len(stale), check.BlameClient,
		"After its JoinGroup got UNKNOWN_MEMBER_ID, %s still committed the offsets %v, for a partition that another member owned.", e.Client(), stale)
}
