package group

import (
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
	"kafkalab/harness/worker"
)

var fanOut = &lab.Experiment{
	Name:   "group/fan-out",
	Claim:  "Each group gets every record of a topic, while the members of one group divide them.",
	Method: "Two groups, of two consumers each, read the same 600 records from 6 partitions.",
	Core:   true,
	Takes:  5 * time.Second,
	Needs:  lab.Needs{Groups: true},
	Writes: lab.Writes{Topics: 1, Partitions: 6, Bytes: 5000},
	Run:    runFanOut,
	Judge:  judgeFanOut,
	Labels: map[string]string{"received": "records received", "members_working": "members that got records"},
}

var subscribers = []string{"billing", "shipping"}

func runFanOut(t *lab.T) {
	t.Step("start two groups")
	queue := topic.Create(t, topic.Spec{Partitions: partitions})
	var groups []*worker.Group
	for _, name := range subscribers {
		spec := atLeastOnce()
		spec.Name = name
		group := worker.NewGroup(t, queue, spec)
		group.StartStable(name, 2)
		groups = append(groups, group)
	}

	t.Step("both read 600 records")
	load.Send(t, queue, orders(0))
	for _, group := range groups {
		drain(t, group)
	}
}

func judgeFanOut(e *check.Evidence, v *check.Verdict) {
	owners := check.Ownership(e)
	v.Given("records acknowledged", check.Sends(e).Acked, records)
	v.Given("evictions", owners.Evictions(), 0)

	v.Never("two_owners", owners.TwoOwners())
	for _, name := range subscribers {
		delivered := check.Delivery(e.Group(name))
		v.Expect(name+"_received", len(delivered.Processed()), records)
		v.Expect(name+"_duplicated", len(delivered.Duplicated()), 0)
		v.Expect(name+"_members_working", len(delivered.Workers()), 2)
	}
}
