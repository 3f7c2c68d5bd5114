package faults

import (
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/lab"
	"kafkalab/harness/network"
)

// The faults on single requests, of a client or between brokers.
var (
	// DropResponse lets the broker act on the request, and closes the connection in place of the answer.
	DropResponse = onRequest("drop-response", nil, func(t *lab.T, victim Victim, f Fault) {
		if f.OnBrokers() {
			victim.catch(t, f).DropResponse()
		} else {
			network.DropNextResponse(t, victim.Link, f.Request.api())
		}
	})
	// DropRequest answers with silence, and then closes the connection.
	DropRequest = onRequest("drop-request", []string{"by"}, func(t *lab.T, victim Victim, f Fault) { victim.catch(t, f).Drop(f.By) })
	// RefuseRequest answers with an error code in the broker's place.
	RefuseRequest = onRequest("refuse-request", []string{"code"}, func(t *lab.T, victim Victim, f Fault) { victim.catch(t, f).Refuse(f.Code) })
	// DelayRequest closes the sender's connection, so that it goes on over another, and lets the request arrive behind its successor.
	DelayRequest = onRequest("delay-request", []string{"by"}, func(t *lab.T, victim Victim, f Fault) {
		trap := victim.catch(t, f)
		trap.Disconnect()
		trap.AwaitSuccessor(sendsAgainWithin)
		t.Elapse(f.By)
		trap.Forward()
	})
)

// sendsAgainWithin allows for a back-off and a new connection. Some requests are never sent again.
const sendsAgainWithin = 2 * time.Second

func onRequest(name string, required []string, strike func(*lab.T, Victim, Fault)) *Kind {
	return &Kind{
		Name: name, Does: "strike a request between brokers", Required: required, Optional: []string{"who", "request", "victim", "times"},
		Roles: []Role{App, Load, Brokers}, OnTraffic: true, OnRequest: true, Lacks: cluster.Target.LacksPeerProxy,
		Inject: func(t *lab.T, victim Victim, f Fault) func() {
			strike(t, victim, f)
			return nil
		},
	}
}

func (v Victim) catch(t *lab.T, f Fault) *network.Trap {
	if f.OnBrokers() {
		return network.CatchBetweenBrokers(t, f.Request.api())
	}
	return network.Catch(t, v.Link, f.Request.api(), 1)
}

// Request is a kind of request: one of the constants, or an API's name as Kafka spells it.
type Request string

// The requests that have a plain name.
const (
	Produce Request = "produce"
	Commit  Request = "commit"
)

// RequestNamed takes a name in any letter case.
func RequestNamed(name string) (_ Request, known bool) {
	if plain := Request(strings.ToLower(name)); plain == Produce || plain == Commit {
		return plain, true
	}
	if key, known := APINamed(name); known && key.Request() != nil {
		return Request(key.Name()), true
	}
	return "", false
}

func (r Request) api() network.API {
	if r == Commit {
		return network.API(kmsg.OffsetCommit)
	}
	key, _ := APINamed(string(r))
	return network.API(key)
}

// APINamed takes Kafka's name for an API, in any letter case.
func APINamed(name string) (_ kmsg.Key, known bool) {
	for key := range kmsg.Key(kmsg.MaxKey + 1) {
		if strings.EqualFold(key.Name(), name) {
			return key, true
		}
	}
	return 0, false
}
