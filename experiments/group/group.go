// Package group holds the experiments on consumer groups. Each consumer is a process.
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

// All is the folder's experiments.
var All = []*lab.Experiment{
	scaling, join, kill, fanOut, leave, lag, protocols, assignors, staticMembership, initialDelay,
	slowHandler, poisonPill, memoryStorm, zombie, lateJoin, flakyNetwork, coordinatorKill, oneProcess, offsetExpiry, share,
}

// The workload that these experiments share.
const (
	partitions = 6
	records    = 600
	work       = 10 * time.Millisecond
)

func partitionsParam(least, usual int) lab.Param {
	return lab.Param{Name: "partitions", Meaning: "the partitions to share out", Default: usual, Min: least, Max: 60}
}

// Each consumer is a process of some 30 MB.
func consumersParam(meaning string, usual int) lab.Param {
	return lab.Param{Name: "consumers", Meaning: meaning, Default: usual, Min: 2, Max: 64}
}

// margin is what a rebalance may take beyond its timers: joining, syncing,
// fetching offsets and the first fetch, on a loaded machine.
const margin = 3 * time.Second

// givenPromptBrokers is for a time that missed its bounds, which assume brokers
// that answer promptly. The load shows whether they did: on a starved machine,
// such a time says nothing about the claim.
func givenPromptBrokers(e *check.Evidence, v *check.Verdict) {
	const prompt = margin / 3
	v.Given(fmt.Sprint("every send ended within ", prompt), check.Sends(e).Slowest <= prompt, true)
}

// expectUnowned bounds the time for which a partition had no owner.
func expectUnowned(e *check.Evidence, v *check.Verdict, unowned, least, most time.Duration) {
	if unowned < least || unowned > most {
		givenPromptBrokers(e, v)
	}
	v.ExpectBetween("unowned", unowned, least, most)
}

// orders is the records k0 to k599, sent at once or at a rate.
func orders(every time.Duration) load.Spec {
	return load.Spec{Count: records, Key: load.Numbered("k"), Every: every}
}

// atLeastOnce commits after processing, so that no experiment here should lose a record.
func atLeastOnce() worker.Spec { return worker.Spec{Work: work, Commit: worker.After(100)} }

// trickle sends keyed records at a rate, until it is stopped.
func trickle(t *lab.T, to *topic.Topic, every time.Duration) *load.Stream {
	return load.NewProducer(t, to, client.Producer{}).Start(t, load.Spec{Key: load.Numbered("k"), Every: every})
}

// drain waits until the group has committed everything, and stops it.
func drain(t *lab.T, group *worker.Group) {
	t.Within("the group catches up", group.CaughtUp)
	t.Mark("caught up")
	group.Stop()
}
