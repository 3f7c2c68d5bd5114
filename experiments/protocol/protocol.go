// Package protocol has checks of a few requests each, with one right answer: Apache Kafka's.
//
// A check is one script, which is played twice: by Run against the target, which records
// every answer, and by Judge against that record. docs/reference/protocol.md says how to add one.
package protocol

import (
	"cmp"
	"slices"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
)

// All is the folder's experiments.
var All = slices.Concat(
	experiments(lab.Needs{}, negotiation, metadata, produce, fetch, listOffsets, topics),
	experiments(lab.Needs{Idempotence: true}, idempotence),
	experiments(lab.Needs{Groups: true}, offsets, classicGroups, consumerGroups),
	experiments(lab.Needs{Transactions: true}, transactions),
)

// protocolCheck is an experiment in short.
type protocolCheck struct {
	name, claim, method string
	// needs adds to those of its file, and underlies is lab.Experiment's.
	needs     func(*lab.Needs)
	underlies func(lab.Needs) bool
	// writes is nil for one topic of one partition.
	writes *lab.Writes
	play   func(*script)
}

const mostBytes = 16 << 10

var (
	nothing       = &lab.Writes{}
	twoPartitions = &lab.Writes{Topics: 1, Partitions: 2, Bytes: mostBytes}
)

func experiments(shared lab.Needs, files ...[]protocolCheck) (all []*lab.Experiment) {
	for _, c := range slices.Concat(files...) {
		needs := shared
		needs.NoClient = true
		if c.needs != nil {
			c.needs(&needs)
		}
		all = append(all, &lab.Experiment{
			Name: "protocol/" + c.name, Claim: c.claim, Method: c.method, Needs: needs, Underlies: c.underlies, Compat: true,
			Writes: *cmp.Or(c.writes, &lab.Writes{Topics: 1, Partitions: 1, Bytes: mostBytes}),
			Run:    func(t *lab.T) { (&script{t: t, verdict: new(check.Verdict)}).perform(c.play) },
			Judge: func(e *check.Evidence, v *check.Verdict) {
				(&script{recorded: slices.Collect(e.Events(history.Answer, history.Mark)), verdict: v}).perform(c.play)
			},
		})
	}
	return all
}
