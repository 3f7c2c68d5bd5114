package group

import (
	"fmt"
	"slices"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var staticMembership = &lab.Experiment{
	Name:  "group/static-membership",
	Claim: "A member with a group.instance.id that restarts within its session gets its partitions back, and no other member notices. Without one, all of them are interrupted.",
	Method: "Two groups of 3 consumers read the same 50 records a second from 6 partitions, under the range assignor. " +
		"In each, every consumer is stopped and started again in turn. One group's members have instance ids.",
	Cure: []lab.Remedy{{
		What: "Give each consumer an id that outlives its process, and a session that is longer than a restart.",
		Java: "group.instance.id", Librdkafka: "group.instance.id", FranzGo: "InstanceID",
	}},
	Params:   []lab.Param{partitionsParam(2, partitions), consumersParam("the consumers in each group", 3)},
	Takes:    10 * time.Second,
	Needs:    lab.Needs{Groups: true},
	Writes:   lab.Writes{Topics: 1, Partitions: 6, Bytes: 50_000},
	Run:      runStaticMembership,
	Judge:    judgeStaticMembership,
	Revision: 1,
	Labels:   map[string]string{"others_interrupted": "partitions taken from other members"},
}

func runStaticMembership(t *lab.T) {
	queue := topic.Create(t, topic.Spec{Partitions: t.Param("partitions")})
	stream := trickle(t, queue, 20*time.Millisecond)
	var groups []*worker.Group
	for _, kind := range []string{"dynamic", "static"} {
		t.Step("restart each %s member", kind)
		spec := atLeastOnce()
		spec.Name = kind
		group := worker.NewGroup(t, queue, spec)
		start := func(i int, suffix string) *worker.Worker {
			name := fmt.Sprintf("%s-%d", kind, i+1)
			if kind == "static" {
				return group.Start(name+suffix, worker.Static(name))
			}
			return group.Start(name + suffix)
		}
		var members []*worker.Worker
		for i := range t.Param("consumers") {
			members = append(members, start(i, ""))
		}
		t.Reach("the group is stable", group.Stable)
		for i, member := range members {
			fault.Stop(t.Case(kind), member)
			start(i, "-new")
			t.Within("the group is stable again", group.Stable)
		}
		t.Mark(kind + " restarted")
		groups = append(groups, group)
	}
	stream.Stop()
	for _, group := range groups {
		drain(t, group)
	}
}

func judgeStaticMembership(e *check.Evidence, v *check.Verdict) {
	v.GivenAtLeast("records acknowledged", check.Sends(e).Acked, 1)
	v.Given("evictions", check.Ownership(e).Evictions(), 0)
	v.Never("two_owners", check.Ownership(e).TwoOwners())

	// bystanders counts the partitions that were taken from a member while another restarted.
	bystanders := func(kind string) (interrupted int) {
		stops, owners := slices.Collect(e.Case(kind).Events(history.Fault)), check.Ownership(e.Group(kind))
		v.Given("restarts: "+kind, len(stops), e.Param("consumers"))
		v.GivenAtLeast("partitions assigned: "+kind, len(owners), e.Param("partitions"))
		until := e.Marked(kind + " restarted")
		for _, stop := range slices.Backward(stops) {
			others := slices.DeleteFunc(slices.Clone(owners), func(t check.Tenure) bool { return t.Actor == stop.Actor })
			interrupted += len(others.Interrupted(stop.Start, until))
			until = stop.Start
		}
		v.Expect(kind+"_lost", len(check.Delivery(e.Group(kind)).Lost()), 0)
		return interrupted
	}
	n, restarts := e.Param("partitions"), e.Param("consumers")
	v.ExpectAtLeast("dynamic_others_interrupted", bystanders("dynamic"), restarts*(n-largestShare(n, restarts)))
	v.Expect("static_others_interrupted", bystanders("static"), 0)
}
