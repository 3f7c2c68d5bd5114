package group

import (
	"fmt"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
	"kafkalab/harness/network"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var flakyNetwork = &lab.Experiment{
	Name:  "group/flaky-network",
	Claim: "With a short session, every drop of a member's link is a rebalance. With a session that is longer than the drops, there is none.",
	Method: "Two groups of 2 consumers read the same 50 records a second, with sessions of 6 s (2 s with fast timers) and of 45 s. One member of each is behind " +
		"a proxy, which is cut 3 times, each time until the short session has expired.",
	Cure:     []lab.Remedy{outlastPauses},
	Params:   []lab.Param{{Name: "drops", Meaning: "how often the link drops", Default: 3, Min: 1, Max: 50}},
	Takes:    16 * time.Second,
	Needs:    lab.Needs{Groups: true, Link: true},
	Writes:   lab.Writes{Topics: 1, Partitions: 6, Bytes: 50_000},
	Run:      runFlakyNetwork,
	Judge:    judgeFlakyNetwork,
	Revision: 1,
	Labels: map[string]string{
		"drops_with_rebalance": "drops of the link that led to a rebalance", "partitions_revoked": "partitions taken from their owner",
	},
}

func runFlakyNetwork(t *lab.T) {
	t.Step("start both groups")
	queue, link := topic.Create(t, topic.Spec{Partitions: partitions}), network.NewLink(t)
	start := func(name string, consumer client.Consumer) (group *worker.Group, steady, flaky *worker.Worker) {
		spec := atLeastOnce()
		spec.Name, spec.Consumer = name, consumer
		group = worker.NewGroup(t, queue, spec)
		steady, flaky = group.Start(name+"-steady"), group.Start(name+"-flaky", worker.Via(link.Through(t)))
		t.Reach("the group is stable", group.Stable)
		return group, steady, flaky
	}
	short, steady, _ := start("short", client.Consumer{SessionTimeout: 6 * time.Second})
	long, _, patient := start("long", client.Consumer{Heartbeat: 15 * time.Second})
	stream := trickle(t, queue, 20*time.Millisecond)
	t.Reach("the link carries records", patient.Processed(1))
	t.Mark("stable")

	for i := range t.Param("drops") {
		t.Step("drop the link, %d of %d", i+1, t.Param("drops"))
		cut := network.Cut(t, link.Traffic())
		t.Within("the steady member has every partition", steady.Owns(partitions))
		cut.Heal()
		t.Within("the flaky member is back", short.Stable)
	}
	stream.Stop()
	t.Within("the long session's group catches up", long.CaughtUp)
	drain(t, short)
	long.Stop()
}

func judgeFlakyNetwork(e *check.Evidence, v *check.Verdict) {
	short, long := e.Group("short"), e.Group("long")
	from, to := e.Marked("stable"), e.Marked("caught up")
	var longest time.Duration
	rebalanced := 0
	for drop := range e.Events(history.Fault) {
		longest = max(longest, drop.Took())
		if len(check.Ownership(short.Actor("short-steady")).Interrupted(drop.Start, drop.T)) > 0 {
			rebalanced++
		}
	}
	safe := long.Timer("session.timeout.ms") - long.Timer("heartbeat.interval.ms") - margin
	v.Given("drops", e.Count(history.Fault), e.Param("drops"))
	v.GivenAtLeast("records acknowledged", check.Sends(e).Acked, 1)
	v.GivenAtLeast("partitions assigned under the long session", len(check.Ownership(long)), partitions)
	v.GivenThat("the longest drop", longest < safe, fmt.Sprint("under ", safe), longest)
	v.Duration("longest_drop", longest)

	v.Expect("short_drops_with_rebalance", rebalanced, e.Param("drops"))
	v.Expect("long_partitions_revoked", len(check.Ownership(long).Interrupted(from, to)), 0)
	v.Expect("short_lost", len(check.Delivery(short).Lost()), 0)
	v.Expect("long_lost", len(check.Delivery(long).Lost()), 0)
	v.Count("short_duplicated", len(check.Delivery(short).Duplicated()))
	v.Expect("long_duplicated", len(check.Delivery(long).Duplicated()), 0)
}
