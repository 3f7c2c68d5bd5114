// Package worker runs consumers as real processes, so that real signals can kill them.
package worker

import (
	"cmp"
	"context"
	"slices"

	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/cluster/cleanup"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/run/workerproc"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
)

// Group is a consumer group. Its methods are for the goroutine
// that runs the experiment.
type Group struct {
	t   *lab.T
	env *env.Env
	// name is the group's on the cluster, and label its name in the history.
	name, label string
	topics      []*topic.Topic
	job         workerproc.Job
	options     []Option
	workers     []*Worker
	// ends is the high watermarks of each topic's partitions, when CaughtUp last asked.
	ends map[*topic.Topic][]int64
}

// NewGroup prepares a group with no members. It records the group's timers as
// "session.timeout.ms", "heartbeat.interval.ms" and "max.poll.interval.ms". In
// an experiment with both clients, the members use franz-go.
func NewGroup(t *lab.T, from *topic.Topic, spec Spec) *Group {
	r := attempt.Env(t)
	if lack := r.LacksProtocol(spec.Consumer); lack != "" {
		t.Skip("%v", lack)
	}
	(*attempt.Attempt)(t).EndIfRehearsal()
	g := claimGroup(t, cmp.Or(spec.Name, r.Label("group")), append([]*topic.Topic{from}, spec.Also...))
	g.job, g.options = g.jobFor(spec), spec.Options
	if spec.Consumer.Assignor == client.Share {
		t.Must(r.Admin.SetGroupSetting(t.Context(), g.name, "share.auto.offset.reset", driver.ResetPolicy(spec.Consumer)))
	}

	if timers := g.job.Membership; g.job.Connection.Given == nil {
		t.Record(history.Event{Type: history.Timer, Group: g.label, Name: "session.timeout.ms", Duration: timers.SessionTimeout})
		t.Record(history.Event{Type: history.Timer, Group: g.label, Name: "heartbeat.interval.ms", Duration: timers.Heartbeat})
		t.Record(history.Event{Type: history.Timer, Group: g.label, Name: "max.poll.interval.ms", Duration: timers.MaxPollInterval})
	}
	t.Cleanup(func(context.Context) error { g.Kill(); return nil })
	return g
}

// claimGroup gives a group its name on the cluster, under which the run deletes it afterwards.
func claimGroup(t *lab.T, label string, topics []*topic.Topic) *Group {
	r := attempt.Env(t)
	name, err := r.Name(cleanup.Group, label)
	t.Must(err)
	return &Group{t: t, env: r, name: name, label: label, topics: topics, ends: map[*topic.Topic][]int64{}}
}

func (g *Group) jobFor(spec Spec) workerproc.Job {
	consumer := g.env.Decided(spec.Consumer)
	job := workerproc.NewJob(g.t)
	job.Membership = driver.Membership{Group: g.name, Consumer: consumer, LibraryCommits: spec.Commit.batch == 0}
	job.Work, job.Handler, job.Queue, job.Pause = spec.Work, spec.Handler, spec.Handoff != "", spec.Handoff == Paused
	job.Batch, job.CommitFirst = spec.Commit.batch, spec.Commit.first
	for _, from := range g.topics {
		job.Membership.Topics = append(job.Membership.Topics, from.Name())
		job.Labels[from.Name()] = from.Label()
	}
	if spec.Output != nil {
		job.Output, job.Labels[spec.Output.Name()] = spec.Output.Name(), spec.Output.Label()
		job.Connection.Partitions = spec.Output.Partitions()
	}
	if spec.Transactional {
		job.TransactionalID = g.env.TransactionalID(g.label)
	}
	return job
}

// Consumer is the members' settings, with the timers that are in force.
func (g *Group) Consumer() client.Consumer { return g.job.Membership.Consumer }

func (g *Group) live() []*Worker {
	return slices.DeleteFunc(slices.Clone(g.workers), func(w *Worker) bool { return w.process.Ending.Load() })
}

// Stop lets every worker finish the records in its hands and leave. Afterwards
// the history has all that they did.
func (g *Group) Stop() {
	live := g.live()
	for _, w := range live {
		w.process.AskToLeave()
	}
	for _, w := range live {
		g.t.Reach(w.name+" has left", w.process.Gone)
	}
}

// Kill ends every worker at once, when the experiment has seen enough of the group. It is not a fault in the history.
func (g *Group) Kill() {
	for _, w := range g.workers {
		w.process.Kill()
	}
}
