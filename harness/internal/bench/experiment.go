package bench

import (
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/kafka/traffic"
	"kafkalab/harness/internal/run"
	"kafkalab/harness/lab"
)

const method = "Brokers that the lab has just booted are first warmed until they are steady. Producers send numbered records on a schedule that no stall holds up, and latency counts from when each was due. " +
	"The warm-up is left out of every rate and latency. Consumers, if any, read each partition to its end, and account for every record."

var (
	offer = lab.Experiment{
		Name:   "bench/load",
		Claim:  "Under this load no send fails, and no acknowledged record is lost.",
		Method: method,
		Needs:  lab.Needs{Quiet: true},
		Judge:  judge,
	}
	findMax = lab.Experiment{
		Name:  "bench/find-max",
		Claim: "There is a rate at which the backlog does not grow and any latency goals hold, with nothing failed or lost.",
		Method: "Trials raise the rate fourfold until one does not hold, and then close in to within a tenth. The highest that held is " +
			"confirmed by a longer run, which gives the figures. " + method,
		Needs: lab.Needs{Quiet: true},
		Judge: judge,
	}
)

// Judged are the experiments as verify needs them: with a judge, and no workload.
func Judged() []*lab.Experiment { return []*lab.Experiment{&offer, &findMax} }

// Jobs plans the cells. The runner takes every cell's first repetition before any second one.
// Warming is the longest to warm a cluster that the lab has booted.
func Jobs(cells []Cell, repeat int, engines map[string]traffic.Engine, warming time.Duration, view *Watch) []run.Job {
	return plan(cells, repeat, warming, func(w Workload) trialRunner { return inProcess(engines[w.Client], view) })
}

func plan(cells []Cell, repeat int, warming time.Duration, runnerFor func(Workload) trialRunner) (jobs []run.Job) {
	brokers := &warmer{atMost: warming}
	for _, cell := range cells {
		w, e := cell.Workload, offer
		if w.FindMax {
			e = findMax
		}
		e.Writes, e.Needs.Groups, e.Needs.Transactions = w.writes(), w.Group != "", w.Transaction > 0
		e.Run = func(t *lab.T) { runCell(t, w, runnerFor(w), brokers) }
		for repetition := 1; repetition <= repeat; repetition++ {
			jobs = append(jobs, run.Job{Experiment: &e, Client: w.Client, Repetition: repetition, Cell: cell.Params, Variant: cell.Variant})
		}
	}
	return jobs
}

// limitPrefix starts the name of the timer that holds a metric's goal.
const limitPrefix = "slo."

func runCell(t *lab.T, w Workload, runTrial trialRunner, brokers *warmer) {
	w.Producer.NoIdempotence = w.Producer.NoIdempotence || attempt.Env(t).LacksAPIs(kmsg.InitProducerID) != ""
	limits := w.limits()
	for _, metric := range slices.Sorted(maps.Keys(limits)) {
		t.Record(history.Event{Type: history.Timer, Name: limitPrefix + metric, Duration: limits[metric]})
	}
	if lack := attempt.Env(t).LacksProtocol(client.Consumer{Assignor: client.Uniform}); lack != "" && w.Group == traffic.Consumer {
		t.Must(lack)
	}
	switch {
	case !brokers.warm(t, w, runTrial):
	case w.FindMax:
		search(t, w, runTrial)
	default:
		runTrial(t, w)
	}
}
