package run

import (
	"fmt"
	"slices"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/base/text"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/lab"
)

// watchNodes puts into the history what happens to nodes beside the attempt's own steps.
func watchNodes(t *lab.T, needs lab.Needs) {
	e := attempt.Env(t)
	if slices.ContainsFunc(e.Faults, cluster.Action.Alters) || e.Target.Attached {
		t.Go(func() error { watchExits(t); return nil })
	}
	// A check of the protocol gets no requests beside its own.
	if slices.Contains(e.Faults, cluster.Upgrade) || e.Target.Attached && !needs.NoClient {
		watchVersions(t)
	}
}

func watchExits(t *lab.T) {
	const interval = 50 * time.Millisecond
	e, exited, how := attempt.Env(t), map[int32]bool{}, "exited by itself"
	if e.Target.Attached {
		how = "stopped answering, though the lab had not taken it down"
	}
	for await.Sleep(t.Context(), interval) {
		nodes, _ := e.Cluster.Nodes(t.Context()) // The watch for crashes tells of a cluster that is gone.
		for _, n := range nodes {
			if n.State == cluster.Exited && !exited[n.ID] {
				t.Record(history.Event{Type: history.Exit, Actor: fmt.Sprint("broker-", n.ID), Text: how})
			}
			exited[n.ID] = n.State == cluster.Exited
		}
	}
}

func watchVersions(t *lab.T) {
	e := attempt.Env(t)
	look := func() {
		for _, event := range e.ChangedVersions(t.Context(), env.VersionInterval) {
			if t.Record(event); event.Text != "" && e.Target.Attached {
				e.Note(text.Plain(fmt.Sprintf("%s has changed during the run, from %s to %s", event.Actor, event.Text, event.Name)))
			}
		}
	}
	for _, event := range e.KnownVersions() {
		t.Record(event)
	}
	look()
	t.Go(func() error {
		for await.Sleep(t.Context(), env.VersionInterval/4) {
			look()
		}
		return nil
	})
}
