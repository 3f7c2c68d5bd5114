package faults

import (
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/lab"
)

// The faults that are signals. Each backend returns only once a signal has taken effect.
var (
	Kill  = byAction(cluster.Kill, cluster.Start, "SIGKILL")
	Stop  = byAction(cluster.Stop, cluster.Start, "SIGTERM, a controlled shutdown")
	Pause = byAction(cluster.Pause, cluster.Resume, "SIGSTOP")

	RollingRestart = &Kind{
		Name: "rolling-restart", Does: "restart each broker", Optional: []string{"who", "for"}, Roles: []Role{Brokers, App}, InTurn: true,
		Action: Stop.Action, Undo: Stop.Undo, Lacks: Stop.Lacks, Inject: Stop.Inject,
	}
)

func byAction(action, undo cluster.Action, help string) *Kind {
	return &Kind{
		Name: string(action), Does: string(action) + " a broker", Help: help,
		Required: []string{"who"}, Optional: []string{"for", "victim"}, Roles: anyVictim,
		Action: action, Undo: undo,
		Lacks: func(target cluster.Target) string { return target.LacksAction(action) },
		Inject: func(t *lab.T, victim Victim, _ Fault) func() {
			env.Inflict(t, victim.Process, action)
			return func() { env.Inflict(t, victim.Process, undo) }
		},
	}
}
