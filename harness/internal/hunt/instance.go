package hunt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/faults"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/run/workerproc"
	"kafkalab/harness/internal/run/workerproc/randomclient"
	"kafkalab/harness/lab"
	"kafkalab/harness/network"
)

// instance is one random client, through all its restarts. It is a fault.Victim.
type instance struct {
	*round
	name string
	// link is nil unless a fault needs one.
	link *network.Link
	job  workerproc.Job

	mu      sync.Mutex
	process *workerproc.Process
}

func (r *round) startClients() {
	names := r.Instances()
	for n, name := range names {
		i, t := &instance{round: r, name: name}, r.t
		if slices.ContainsFunc(r.Faults, faults.Fault.Linked) {
			i.link = network.NewLink(t)
			t = i.link.Through(t)
		}
		i.job = workerproc.NewJob(t)
		i.job.Name, i.job.Labels[r.topic.Name()] = name, r.topic.Label()
		i.job.Membership = driver.Membership{Group: r.group, Topics: []string{r.topic.Name()}, Consumer: r.consumer}
		ownFirst := slices.Concat(names[n:], names[:n])
		i.job.Script = &randomclient.Script{
			Seed: *r.Seed, Partitions: r.topic.Partitions(), Producer: r.producer,
			ProducerIDs: r.transactionalIDs("producer", ownFirst), RelayIDs: r.transactionalIDs("relay", ownFirst),
		}
		r.instances = append(r.instances, i)
		i.start()
		t.Cleanup(func(context.Context) error { i.current().Kill(); return nil })
	}
}

func (r *round) transactionalIDs(role string, instances []string) (ids []string) {
	for _, name := range instances {
		if r.transactional() {
			ids = append(ids, r.env.TransactionalID(name+"-"+role))
		}
	}
	return ids
}

func (i *instance) start() {
	i.mu.Lock()
	defer i.mu.Unlock()
	started := new(workerproc.Process)
	i.job.Script.Life = i.progress.newLife(i.name)
	i.t.Must(started.Start(i.job, i.env.Workers, i.hear, i.died))
	i.process = started
}

func (i *instance) current() *workerproc.Process {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.process
}

func (i *instance) hear(e history.Event) {
	i.states.note(e)
	defer i.progress.note(i.name, e) // Last, so that the history has all that a wait has seen.
	if e.Type == history.SendStart { // Its Send follows, whatever happens.
		if err := i.env.Spend(int64(len(randomclient.Key(e.ID)) + len(randomclient.Value(e.ID)))); err != nil {
			(*attempt.Attempt)(i.t).Break(err)
		}
		return
	}
	i.t.Record(e)
	if lack, is := workerproc.FatalIn(e); is {
		(*attempt.Attempt)(i.t).Break(driver.Lack(lack.Error()))
	}
}

// died makes a finding of a crash under the faults. Before them, the client could not start.
func (i *instance) died(err error) {
	if died, crashed := errors.AsType[workerproc.Died](err); crashed && i.progress.begun(i.Instances())(i.t.Context()) == nil {
		i.stuck("", fmt.Sprintf("%s crashed (%s): %.600s", i.name, died.Status, died.Log))
	} else {
		(*attempt.Attempt)(i.t).Break(err)
	}
}

// Name is the instance's name in the history.
func (i *instance) Name() string { return i.name }

// Running is false after a crash too.
func (i *instance) Running() bool { return !i.current().Exited() }

// leavesWithin is what an orchestrator would allow before it kills. A client may need a broker that another fault has taken.
const leavesWithin = 3 * time.Second

// Undergo performs a fault's action.
func (i *instance) Undergo(t *lab.T, action string) {
	process := i.current()
	var err error
	switch cluster.Action(action) {
	case cluster.Stop:
		process.AskToLeave()
		_ = await.Until(t.Context(), leavesWithin, process.Gone)
		process.Kill()
	case cluster.Kill:
		process.Kill()
	case cluster.Start:
		i.start()
	case cluster.Pause:
		err = process.Pause(t.Context())
	case cluster.Resume:
		err = process.Resume(t.Context())
	}
	if !process.Exited() { // Its crash is a finding.
		t.Must(err)
	}
}
