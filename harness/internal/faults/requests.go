package faults

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/lab"
	"kafkalab/harness/network"
)

// DropResponse lets the broker act on a client's next request, and closes the connection in place of the answer.
var DropResponse = &Kind{
	Name: "drop-response", Optional: []string{"who", "request", "victim"}, Roles: []Role{App, Load}, OnTraffic: true,
	Inject: func(t *lab.T, victim Victim, f Fault) func() {
		api := map[Request]network.API{Produce: network.Produce, Commit: network.API(kmsg.OffsetCommit)}[f.Request]
		network.DropNextResponse(t, victim.Link, api)
		return nil
	},
}

// Request is a kind of request that a client makes.
type Request string

// The requests whose response can be dropped.
const (
	Produce Request = "produce"
	Commit  Request = "commit"
)
