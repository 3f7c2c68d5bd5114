package bench

import (
	"context"
	"fmt"
	"sync"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/bench/brokers"
)

// brokerCores is the measure of the cores that all brokers used together, after the warm-up.
const brokerCores = "broker_cores"

// brokerWatch samples the brokers beside one trial, on a goroutine of its own, as an endpoint may be slow.
type brokerWatch struct {
	*trialBase
	stop func()
	// cores has the sum over the brokers, for each interval.
	cores []coresUsed
}

type coresUsed struct {
	at    time.Duration
	cores float64
}

// sampleBrokers is nil if there is nothing to sample.
func (w *Watch) sampleBrokers(s *trialBase) *brokerWatch {
	if w == nil {
		return nil
	}
	sources := brokers.Endpoints(w.BrokerMetrics)
	if r := attempt.Env(s.t); sources == nil && !r.Target.Attached && !r.Target.InProcess {
		nodes, _ := r.Cluster.Nodes(s.t.Context()) // Then there are none to look at.
		sources = brokers.Processes(nodes)
	}
	if sources == nil {
		return nil
	}
	ctx, cancel := context.WithCancel(s.t.Context())
	var running sync.WaitGroup
	b := &brokerWatch{trialBase: s, stop: func() { cancel(); running.Wait() }}
	running.Go(func() { b.run(ctx, sources) })
	s.t.Cleanup(func(context.Context) error { b.stop(); return nil })
	return b
}

func (b *brokerWatch) run(ctx context.Context, sources []*brokers.Source) {
	const mostSamples = 600
	interval, complained := max(time.Second, (b.WarmUp+b.Duration)/mostSamples), map[string]bool{}
	for more := true; more; more = await.Sleep(ctx, interval) {
		used, told := coresUsed{at: b.clock.Now()}, 0
		for _, source := range sources {
			figures, err := source.Sample(ctx)
			if err != nil && ctx.Err() == nil && !complained[source.Name] {
				complained[source.Name] = true
				noteCaveat(b.t, fmt.Sprintf("The figures of %s have a gap: %v.", source.Name, err))
			}
			for name, value := range figures {
				b.t.Record(history.Event{Type: history.Measure, Actor: source.Name, Name: name, Value: value})
			}
			if cores, known := figures[brokers.CPU]; known {
				used.cores, told = used.cores+cores, told+1
			}
		}
		if told == len(sources) {
			b.cores = append(b.cores, used)
		}
	}
}

// conclude takes the samples whose intervals lie mostly between two times.
func (b *brokerWatch) conclude(from, to time.Duration) {
	if b == nil {
		return
	}
	b.stop()
	var sum, samples float64
	for _, used := range b.cores {
		if middle := used.at - time.Second/2; from <= middle && middle <= to {
			sum, samples = sum+used.cores, samples+1
		}
	}
	if samples > 0 {
		b.t.Measure(brokerCores, sum/samples)
	}
}
