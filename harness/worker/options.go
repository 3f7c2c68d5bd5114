package worker

import (
	"fmt"

	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/run/workerproc"
	"kafkalab/harness/lab"
)

// Option changes one worker.
type Option struct{ apply func(*workerproc.Job) }

// HoldAfter stops the worker as soon as it has processed n records: it neither
// commits nor polls again. That makes the position of a crash exact.
func HoldAfter(n int) Option { return Option{func(job *workerproc.Job) { job.HoldAfter = n }} }

// Arg gives the handler a value, as text, in lab.Call's Args.
func Arg(name string, value any) Option {
	return Option{func(job *workerproc.Job) { job.Args[name] = fmt.Sprint(value) }}
}

// Static sets group.instance.id. Such a member does not leave its group when it stops.
func Static(id string) Option {
	return Option{func(job *workerproc.Job) { job.Membership.Instance = id }}
}

// Rack sets client.rack.
func Rack(rack string) Option {
	return Option{func(job *workerproc.Job) { job.Membership.Rack = rack }}
}

// Members runs that many members in the one process, called NAME/1 and so on.
func Members(n int) Option { return Option{func(job *workerproc.Job) { job.Members = n }} }

// Via connects the worker as that T's clients are, such as through a network.Link.
func Via(t *lab.T) Option {
	return Option{func(job *workerproc.Job) { job.Connection = attempt.Env(t).Route() }}
}
