package group

import (
	"fmt"
	"slices"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/fault"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var protocols = &lab.Experiment{
	Name:  "group/protocols",
	Claim: "In a rolling restart, an eager rebalance takes every partition from its owner each time; cooperative-sticky and KIP-848 take only those that move.",
	Method: "Three groups read the same 100 records a second from 6 partitions, with the range, cooperative-sticky and KIP-848 uniform assignors, as confirmed " +
		"by the broker. In each, 3 consumers are stopped and replaced in turn. A pause is a time in which a partition's records waited and none was finished.",
	Cure:     []lab.Remedy{rebalanceIncrementally},
	Params:   []lab.Param{partitionsParam(2, partitions), consumersParam("the consumers in each group", 3)},
	Takes:    8 * time.Second,
	Needs:    lab.Needs{Groups: true, Quiet: true, APIs: []string{"DescribeGroups", "ConsumerGroupHeartbeat", "ConsumerGroupDescribe"}},
	RestsOn:  []string{"protocol/consumer-group-join"},
	Writes:   lab.Writes{Topics: 1, Partitions: 6, Bytes: 100_000},
	Run:      runProtocols,
	Judge:    judgeProtocols,
	Revision: 1,
	Labels: map[string]string{
		"revoked": "partitions taken from their owner", "revoked_without_moving": "partitions taken, and given back",
		"moved": "partitions that changed owner",
	},
}

var rebalancings = []struct {
	name     string
	assignor client.Assignor
	protocol string
}{{"eager", client.Range, "classic"}, {"cooperative", client.CooperativeSticky, "classic"}, {"kip848", client.Uniform, "consumer"}}

func runProtocols(t *lab.T) {
	t.Step("start a group for each protocol")
	queue := topic.Create(t, topic.Spec{Partitions: t.Param("partitions")})
	var groups []*worker.Group
	var members [][]*worker.Worker
	for _, r := range rebalancings {
		spec := atLeastOnce()
		spec.Name, spec.Consumer.Assignor = r.name, r.assignor
		group := worker.NewGroup(t, queue, spec)
		groups, members = append(groups, group), append(members, group.StartStable(r.name, t.Param("consumers")))
		group.RecordMembership()
	}
	stream := trickle(t, queue, 10*time.Millisecond)
	for _, group := range groups {
		t.Reach("the group is reading", group.Processed(50))
	}
	settle := func() {
		for _, group := range groups {
			t.Within("the group is stable", group.Stable)
		}
		t.Mark("stable")
	}

	settle()
	for i := range t.Param("consumers") {
		t.Step("restart consumer %d of each group", i+1)
		for g := range groups {
			fault.Stop(t, members[g][i])
		}
		settle()
		for g, group := range groups {
			group.Start(members[g][i].Name() + "-new")
		}
		settle()
	}
	stream.Stop()
	for _, group := range groups {
		drain(t, group)
	}
}

func judgeProtocols(e *check.Evidence, v *check.Verdict) {
	var stable []time.Duration
	for mark := range e.Events(history.Mark) {
		if mark.Name == "stable" {
			stable = append(stable, mark.T)
		}
	}
	n, rebalances := e.Param("partitions"), 2*e.Param("consumers")
	v.Given("rebalances", len(stable)-1, rebalances)
	v.Given("consumers stopped", e.Count(history.Fault), len(rebalancings)*e.Param("consumers"))
	v.GivenAtLeast("records acknowledged", check.Sends(e).Acked, 1)
	v.Given("evictions", check.Ownership(e).Evictions(), 0)
	v.Never("two_owners", check.Ownership(e).TwoOwners())

	for _, r := range rebalancings {
		e := e.Group(r.name)
		owners, delivered := check.Ownership(e), check.Delivery(e)
		e.Require(history.Membership, r.protocol)

		var revoked, moved int
		var unmovedUnowned time.Duration
		for i := 1; i < len(stable); i++ {
			revoked += len(owners.Interrupted(stable[i-1], stable[i]))
			moved += owners.Moved(stable[i-1], stable[i])
			unmovedUnowned = max(unmovedUnowned, stayedPut(owners, stable[i-1], stable[i]).LongestUnowned(stable[i-1], stable[i]))
		}
		if r.assignor == client.Range {
			v.Expect(r.name+"_revoked", revoked, rebalances*n)
		} else {
			v.Expect(r.name+"_revoked_without_moving", revoked-moved, 0)
			v.ExpectThat(r.name+"_moved", moved < rebalances*n, fmt.Sprint("fewer than ", rebalances*n), moved)
		}
		v.Expect(r.name+"_lost", len(delivered.Lost()), 0)
		v.Count(r.name+"_moved", moved)
		v.Count(r.name+"_duplicated", len(delivered.Duplicated()))

		var longest time.Duration
		for p := range int32(n) {
			longest = max(longest, delivered.LongestPause(p))
			v.Count(fmt.Sprintf("%s_partition_%d_pause_ms", r.name, p), int(delivered.LongestPause(p).Milliseconds()))
		}
		v.Duration(r.name+"_partition_pause", longest)
		v.Count(r.name+"_unmoved_unowned_ms", int(unmovedUnowned.Milliseconds()))
		v.Duration(r.name+"_group_pause", delivered.LongestPause())
	}
}

// stayedPut keeps the tenures of the partitions that had the same owner at two moments.
func stayedPut(owners check.Tenures, from, to time.Duration) check.Tenures {
	before, after := owners.At(from), owners.At(to)
	return slices.DeleteFunc(slices.Clone(owners), func(t check.Tenure) bool {
		return !slices.Contains(before[t.Actor], t.Partition) || !slices.Contains(after[t.Actor], t.Partition)
	})
}
