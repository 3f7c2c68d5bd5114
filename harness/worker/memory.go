package worker

import (
	"context"

	"kafkalab/harness/history"
)

// Over returns a worker whose resident size is above a limit, or nil. It records
// each new peak of a worker's as the measure "resident_bytes".
func (g *Group) Over(ctx context.Context, limit uint64) (*Worker, error) {
	for _, w := range g.live() {
		resident, err := w.resident(ctx)
		if err != nil {
			return nil, err
		}
		if resident > w.peak {
			w.peak = resident
			g.t.Record(history.Event{Type: history.Measure, Name: "resident_bytes", Actor: w.name, Group: g.label, Value: float64(w.peak)})
		}
		if resident > limit {
			return w, nil
		}
	}
	return nil, nil
}

// resident is the size of the process that has the library. If that is a driver, the worker's own process is left out: it holds only copies.
func (w *Worker) resident(ctx context.Context) (bytes uint64, _ error) {
	for _, p := range w.process.Processes() {
		if w.group.job.Program != nil && int(p.Pid) == w.process.PID() {
			continue
		}
		memory, err := p.MemoryInfoWithContext(ctx)
		if err != nil {
			return 0, err
		}
		bytes += memory.RSS
	}
	return bytes, nil
}
