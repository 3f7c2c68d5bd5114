package group

import (
	"maps"
	"slices"
	"time"

	"kafkalab/harness/broker"
	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var assignors = &lab.Experiment{
	Name:  "group/assignors",
	Claim: "Over several topics, range piles partitions onto the first members, while round-robin and sticky spread them. When a member leaves, sticky moves only its partitions.",
	Method: "Consumers, by default one more than there are partitions, share 3 topics under each assignor, and then the owner of the first partition leaves. Where the brokers " +
		"have racks, a consumer in each rack also shares 2 partitions a rack, of one replica each, with and without client.rack.",
	Cure: []lab.Remedy{rebalanceIncrementally, {
		What: "Tell each consumer its rack, so that it gets partitions that have a replica there (KIP-881).",
		Java: "client.rack", Librdkafka: "client.rack", FranzGo: "Rack and BalanceRacks()",
	}},
	Params: []lab.Param{partitionsParam(assignedTopics, 30), consumersParam("the consumers in the group", 31)},
	Takes:  9 * time.Second,
	// It has so many processes that it would starve its neighbours.
	Needs:  lab.Needs{Groups: true, Quiet: true},
	Writes: lab.Writes{Topics: 4, Partitions: 36},
	Run:    runAssignors,
	Judge:  judgeAssignors,
	Labels: map[string]string{
		"largest_share": "most partitions on one member", "idle_consumers": "members with no partition",
		"moved": "partitions that changed owner", "moved_needlessly": "partitions that moved without need",
		"remote_partitions": "partitions read from another rack",
	},
}

const assignedTopics = 3

var assignorNames = []struct {
	name     string
	assignor client.Assignor
}{{"range", client.Range}, {"round_robin", client.RoundRobin}, {"sticky", client.CooperativeSticky}}

func runAssignors(t *lab.T) {
	var topics []*topic.Topic
	for _, n := range slices.Backward(evenShares(t.Param("partitions"), assignedTopics)) {
		topics = append(topics, topic.Create(t, topic.Spec{Partitions: n}))
	}
	for _, a := range assignorNames {
		t := t.Case(a.name)
		t.Step("share out with %s", a.assignor)
		group := worker.NewGroup(t, topics[0], worker.Spec{Also: topics[1:], Consumer: client.Consumer{Assignor: a.assignor}})
		members := group.StartStable(a.name, t.Param("consumers"))
		t.Mark("shared out")
		first := slices.IndexFunc(members, func(w *worker.Worker) bool { return slices.Contains(w.Partitions(), 0) })
		fault.Stop(t, members[max(first, 0)])
		t.Within("the group is stable again", group.Stable)
		t.Mark("shared out again")
		group.Stop()
	}
	assignByRack(t, broker.Racks(t))
}

func assignByRack(t *lab.T, racks map[int32]string) {
	brokerIn := map[string]int32{}
	for id, rack := range racks {
		brokerIn[rack] = id
	}
	names := slices.Sorted(maps.Keys(brokerIn))
	if len(names) < 2 || !t.ClientHas(client.RackAwareAssignment) {
		return
	}
	t.Step("share out by rack")
	queue := topic.Create(t, topic.Spec{Partitions: 2 * len(names), Replicas: 1})
	topic.Deal(t, queue, slices.Sorted(maps.Values(brokerIn)))
	leaders := topic.Leaders(t, queue)
	for _, name := range []string{"rack_blind", "rack_aware"} {
		t := t.Case(name)
		group, members := worker.NewGroup(t, queue, worker.Spec{}), map[string]*worker.Worker{}
		for _, rack := range names {
			told := ""
			if name == "rack_aware" {
				told = rack
			}
			members[rack] = group.Start(name+"-"+rack, worker.Rack(told))
		}
		t.Reach("the group is stable", group.Stable)
		remote := 0
		for rack, member := range members {
			remote += len(slices.DeleteFunc(member.Partitions(), func(p int32) bool { return racks[leaders[p]] == rack }))
		}
		t.Measure("remote_partitions", float64(remote))
		group.Stop()
	}
}

func judgeAssignors(e *check.Evidence, v *check.Verdict) {
	total, consumers := e.Param("partitions"), e.Param("consumers")
	v.Given("evictions", check.Ownership(e).Evictions(), 0)
	v.Never("two_owners", check.Ownership(e).TwoOwners())

	for _, a := range assignorNames {
		e := e.Case(a.name)
		owners, before := check.Ownership(e), e.Marked("shared out")
		v.GivenAtLeast("partitions assigned: "+a.name, len(owners), 1)
		held := shares(owners.At(before))
		most, idle := largestShare(total, consumers), max(consumers-total, 0)
		if a.assignor == client.Range {
			// Range deals out each topic by itself, always from the same member on.
			most, idle = 0, max(consumers-largestShare(total, assignedTopics), 0)
			for _, n := range evenShares(total, assignedTopics) {
				most += largestShare(n, consumers)
			}
		}
		v.Expect(a.name+"_largest_share", slices.Max(append(held, 0)), most)
		v.Expect(a.name+"_idle_consumers", consumers-len(held), idle)

		left := e.Require(history.Fault, "stop")
		orphans, moved := len(owners.At(before)[left.Actor]), owners.Moved(before, e.Marked("shared out again"))
		v.Count(a.name+"_moved", moved)
		switch widest := largestShare(total, assignedTopics); {
		case a.assignor == client.CooperativeSticky:
			v.Expect(a.name+"_moved_needlessly", moved-orphans, 0)
		case consumers > widest && widest > 1:
			// Each member moves up a place. In a smaller group, that may happen to give it what it had.
			v.ExpectAtLeast(a.name+"_moved", moved, orphans+1)
		}
	}

	if aware := e.Case("rack_aware"); aware.Count(history.Measure) > 0 {
		v.ExpectAtLeast("rack_blind_remote_partitions", int(e.Case("rack_blind").Measure("remote_partitions")), 1)
		v.Expect("rack_aware_remote_partitions", aware.Measure("remote_partitions"), 0)
	}
}
