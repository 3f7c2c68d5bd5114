package run

import (
	"context"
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
func watchNodes(t *lab.T, needs lab.Needs, layout cluster.Layout) {
	e := attempt.Env(t)
	if slices.ContainsFunc(e.Faults, cluster.Action.Alters) || layout.OwnerRestarts {
		watchExits(t)
	}
	// A check of the protocol gets no requests beside its own.
	if slices.Contains(e.Faults, cluster.Upgrade) || e.Target.Attached && !needs.NoClient {
		watchVersions(t)
	}
}

func watchExits(t *lab.T) {
	const interval = 50 * time.Millisecond
	e, exits, how := attempt.Env(t), map[int32]int{}, "exited by itself"
	if e.Target.Attached {
		how = "stopped answering, though the lab had not taken it down"
	}
	look := func(ctx context.Context) {
		nodes, _ := e.Cluster.Nodes(ctx) // The watch for crashes tells of a cluster that is gone.
		for _, n := range nodes {
			before, known := exits[n.ID]
			for ; known && before < n.Exits; before++ {
				t.Record(history.Event{Type: history.Exit, Actor: cluster.Name(n.ID), Text: how})
			}
			exits[n.ID] = n.Exits
		}
	}
	look(t.Context())
	t.Go(func() error {
		for await.Sleep(t.Context(), interval) {
			look(t.Context())
		}
		look(context.WithoutCancel(t.Context()))
		return nil
	})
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
