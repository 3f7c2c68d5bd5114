package chaos

import (
	"slices"

	"kafkalab/harness/internal/faults"
	"kafkalab/harness/internal/faults/schedule"
)

// runTimeline sends the load beside the scenario's faults, and returns once all of them are undone.
func (r *trial) runTimeline() {
	const load = "the lab's producer"
	w := schedule.Workload{
		Began: r.tracker.began, Duration: r.Duration, Load: r.feed.sendLoad, Begun: r.tracker.faultBegun, Over: r.tracker.faultOver,
		Topics: slices.Clone(r.inputs), Partition: r.tracker.loadedPartition(), Grown: func() { r.feed.stale.Store(true) }, Group: r.group,
		Clients: map[faults.Role][]faults.Victim{faults.Load: {{Name: load, Link: r.links[string(faults.Load)]}}},
	}
	if r.output != nil {
		w.Topics = append(w.Topics, r.output)
	}
	if r.Load.Direct() {
		slices.Reverse(w.Topics) // The roles are then those of the output.
	}
	if r.watch != nil {
		w.States = r.watch.States
	}
	for _, i := range r.instances {
		w.Clients[faults.App] = append(w.Clients[faults.App], faults.Victim{Name: i.Name(), Process: i, Link: r.links[i.Name()]})
	}
	schedule.Play(r.t, r.Faults, w)
}
