// Package network has the steps that break traffic: between brokers, or between
// them and chosen clients, for a while or at one exact request.
//
// Each fault goes into the history with the proof that it took effect. One that
// struck nothing makes the attempt inconclusive.
package network

import (
	"context"

	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/proxy"
	"kafkalab/harness/lab"
)

// Link is a way to the brokers that the attempt can break. Only the clients
// that are given it use it, so other experiments may share the cluster.
type Link struct {
	name       string
	proxy      *proxy.Proxy
	connection driver.Connection
}

// CanLink says whether NewLink would work. Ask first for a part of an experiment, whose skip would void the rest.
func CanLink(t *lab.T) bool { return attempt.Env(t).LacksLinks() == "" }

// NewLink opens a link, which works on any target without TLS. It needs lab.Needs.Link.
func NewLink(t *lab.T) *Link {
	r := attempt.Env(t)
	if lack := r.LacksLinks(); lack != "" {
		t.Skip("%v", lack)
	}
	l := &Link{name: r.Label("link"), connection: r.Connection()}
	var err error
	l.proxy, l.connection.Bootstrap, err = proxy.Divert(l.connection.Bootstrap, (*attempt.Attempt)(t).Break)
	t.Must(err)
	t.Cleanup(func(context.Context) error { l.proxy.Close(); return nil })
	return l
}

// Through returns a T whose producers and workers use the link.
func (l *Link) Through(t *lab.T) *lab.T {
	return (*lab.T)((*attempt.Attempt)(t).With(attempt.Env(t).Through(l.connection)))
}
