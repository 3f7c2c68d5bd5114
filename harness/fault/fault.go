// Package fault has the steps that kill, stop and pause brokers and workers.
// Each returns once it has taken effect, and goes into the history as an interval.
package fault

import (
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/lab"
)

// Victim is a Broker, a worker.Worker, or a producer of load.NewProcess.
type Victim interface {
	// Name is the victim's name in the history.
	Name() string
	// Undergo performs an action, and ends the attempt if it missed.
	Undergo(t *lab.T, action string)
}

// Kill sends SIGKILL.
func Kill(t *lab.T, victim Victim) { env.Inflict(t, victim, cluster.Kill) }

// Stop shuts the victim down cleanly: a broker hands over its partitions, and a worker leaves its group.
func Stop(t *lab.T, victim Victim) { env.Inflict(t, victim, cluster.Stop) }

// Start starts a broker again. It has not rejoined yet when this returns.
func Start(t *lab.T, broker Broker) { env.Inflict(t, broker, cluster.Start) }

// Pause sends SIGSTOP.
func Pause(t *lab.T, victim Victim) { env.Inflict(t, victim, cluster.Pause) }

// Resume sends SIGCONT.
func Resume(t *lab.T, victim Victim) { env.Inflict(t, victim, cluster.Resume) }
