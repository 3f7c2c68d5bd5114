package chaos

import (
	"kafkalab/harness/internal/faults"
	"kafkalab/harness/internal/faults/schedule"
	"kafkalab/harness/topic"
)

// runTimeline sends the load beside the scenario's faults, and returns once all of them are undone.
func (r *trial) runTimeline() {
	const load = "the lab's producer"
	w := schedule.Workload{
		Began: r.tracker.began, Duration: r.Duration, Load: r.feed.sendLoad, Over: r.tracker.faultOver,
		Topics: []*topic.Topic{r.input}, Partition: r.tracker.loaded, Grown: func() { r.feed.stale.Store(true) }, Group: r.group,
		Clients: map[faults.Role][]faults.Victim{faults.Load: {{Name: load, Link: r.links[string(faults.Load)]}}},
	}
	if r.output != nil {
		w.Topics = append(w.Topics, r.output)
	}
	for _, i := range r.instances {
		w.Clients[faults.App] = append(w.Clients[faults.App], faults.Victim{Name: i.Name(), Process: i, Link: r.links[i.Name()]})
	}
	schedule.Play(r.t, r.Faults, w)
}
