package worker

import (
	"fmt"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/lab"
)

// Undergo makes the worker a fault.Victim. Use the steps of package fault, which also record it.
func (w *Worker) Undergo(t *lab.T, action string) {
	if w.process.Ending.Load() {
		t.Must(fmt.Errorf("cannot %s worker %s: it has ended; start another", action, w.name))
	}
	switch cluster.Action(action) {
	case cluster.Kill:
		w.process.Kill()
	case cluster.Stop:
		w.process.AskToLeave()
		t.Reach(w.name+" has left", w.process.Gone)
	case cluster.Pause:
		t.Must(w.process.Pause(t.Context()))
	case cluster.Resume:
		t.Must(w.process.Resume(t.Context()))
	default:
		t.Must(fmt.Errorf("cannot %s a worker", action))
	}
}
