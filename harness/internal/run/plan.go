package run

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/attempt/env"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/faults"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
)

// Job is one result to be had.
type Job struct {
	Experiment *lab.Experiment
	// Client is a library's name, driver.Both or driver.None.
	Client     string
	Repetition int
	// Set has the parameters that the user changed.
	Set map[string]int
	// Cell has the settings of an experiment that was built for this job, as a benchmark is. Variant
	// spells those that tell it from the run's other cells. Such a job is never tried again.
	Cell    map[string]string
	Variant string
	// Subject is runfolder.Result's. AppLogs are the names of files beside the history.
	Subject string
	AppLogs []string
	// OwnerRestarts means that its verdict stays true if an attached cluster's owner restarts brokers.
	OwnerRestarts bool
	// Then, unless nil, is told this job's result. A job that it returns is added to the run, and runs next.
	Then func(runfolder.Result) *Job
	// Round makes it one of a search's many jobs. Of those that pass, the run keeps only the last.
	// KeepsCluster lets the next have its cluster, even an altered one, unless something there is stuck.
	Round, KeepsCluster bool

	// retries counts the inconclusive attempts so far.
	retries int
}

// IfFailed is a Then that adds a job after a fail, as an audit tries a cure.
func IfFailed(next *Job) func(runfolder.Result) *Job {
	return func(result runfolder.Result) *Job {
		if result.Outcome != check.Fail {
			return nil
		}
		return next
	}
}

// Chain is a Then for steps that run one job after the other, each once they have the last result. Play is false if the run has ended.
func Chain(steps func(first runfolder.Result, play func(*Job) (runfolder.Result, bool))) func(runfolder.Result) *Job {
	var last runfolder.Result
	next, _ := iter.Pull(func(yield func(*Job) bool) { // If the run ends first, so does the program.
		steps(last, func(job *Job) (runfolder.Result, bool) {
			goOn := yield(job)
			return last, goOn
		})
	})
	var then func(runfolder.Result) *Job
	then = func(result runfolder.Result) *Job {
		last = result
		job, more := next()
		if more {
			job.Then = then
		}
		return job
	}
	return then
}

// Params is the value of each of the experiment's parameters.
func (j Job) Params() map[string]int {
	params := map[string]int{}
	for _, p := range j.Experiment.Params {
		params[p.Name] = p.Default
		if value, changed := j.Set[p.Name]; changed {
			params[p.Name] = value
		}
	}
	return params
}

// Writes is the most that one attempt writes. It is not known if the user changed a
// parameter and the experiment cannot say what follows; the defaults' figures then stand in.
func (j Job) Writes() (_ lab.Writes, known bool) {
	e, params := j.Experiment, j.Params()
	changed := slices.ContainsFunc(e.Params, func(p lab.Param) bool { return params[p.Name] != p.Default })
	if changed && e.WritesWith != nil {
		return e.WritesWith(params), true
	}
	return e.Writes, !changed
}

// Plan lists the jobs in the order of their results. An experiment that needs
// both libraries, or neither, has one job, whichever were chosen.
func Plan(experiments []*lab.Experiment, clients []string, repeat int, set map[string]int) []Job {
	var jobs []Job
	for _, e := range experiments {
		own := clients
		if e.Needs.BothClients {
			own = []string{driver.Both}
		} else if e.Needs.NoClient {
			own = []string{driver.None}
		}
		for _, client := range own {
			for repetition := 1; repetition <= repeat; repetition++ {
				jobs = append(jobs, Job{Experiment: e, Client: client, Repetition: repetition, Set: set})
			}
		}
	}
	return jobs
}

// Sharing is what may run beside a job.
type Sharing string

const (
	// Shared jobs run side by side on one cluster.
	Shared Sharing = "shares a cluster"
	// Quiet jobs have the machine to themselves.
	Quiet Sharing = "has the machine to itself"
	// InTurns jobs are quiet ones that overlap their waits.
	InTurns Sharing = "takes turns at having the machine"
	// Disruptive jobs have a cluster to themselves.
	Disruptive Sharing = "has a cluster to itself"
)

// SharingOf follows from what an experiment needs.
func SharingOf(needs lab.Needs) Sharing {
	switch {
	case needs.Quiet && needs.TakesTurns && len(needs.Faults) == 0 && needs.Topology == "":
		return InTurns
	case needs.Quiet:
		return Quiet
	case len(needs.Faults) > 0:
		return Disruptive
	default:
		return Shared
	}
}

// leavesColdBrokers says that a job restarts brokers, among jobs that measure speed.
func leavesColdBrokers(needs lab.Needs) bool { return needs.Quiet && len(needs.Faults) > 0 }

func (j Job) layout(target cluster.Target) cluster.Layout {
	needs := j.Experiment.Needs
	return cluster.Layout{
		Topology: cmp.Or(cluster.Topology(needs.Topology), target.DefaultTopology()),
		Proxied:  target.PeerProxy && slices.ContainsFunc(needs.Faults, func(name lab.Fault) bool { return faults.Named(name).OnTraffic }),
		Direct:   needs.Quiet && target.Proxied,
		Version:  needs.BootVersion, OwnerRestarts: j.OwnerRestarts && target.Attached,
	}.For(j.actions()...)
}

func (j Job) actions() (actions []cluster.Action) {
	for _, name := range j.Experiment.Needs.Faults {
		actions = append(actions, faults.Named(name).Action)
	}
	return actions
}

// Writes is the most that the jobs write, if none is retried.
func Writes(jobs []Job) lab.Writes {
	var total lab.Writes
	for _, job := range jobs {
		w, _ := job.Writes()
		total = lab.Writes{Topics: total.Topics + w.Topics, Partitions: total.Partitions + w.Partitions, Bytes: total.Bytes + w.Bytes}
	}
	return total
}

// MostAtOnce estimates the most bytes that are on the brokers' disks at one time. Each attempt deletes its topics, whose files stay
// for env.DeletionDelay. So of each experiment it counts the attempts that can end within that time, and it sums the largest experiments.
func MostAtOnce(jobs []Job, parallel int) (most int64) {
	const shortest = 10 * time.Second
	bytes, attempts := map[*lab.Experiment]int64{}, map[*lab.Experiment]int{}
	for _, job := range jobs {
		e, atOnce := job.Experiment, 1
		if SharingOf(e.Needs) != Quiet {
			atOnce = parallel
		}
		if attempts[e]++; attempts[e] <= atOnce*(1+int(env.DeletionDelay/max(e.Takes, shortest))) {
			writes, _ := job.Writes()
			bytes[e] += writes.Bytes
		}
	}
	largest := slices.Sorted(maps.Values(bytes))
	for _, n := range largest[max(0, len(largest)-2):] {
		most += n
	}
	return most
}
