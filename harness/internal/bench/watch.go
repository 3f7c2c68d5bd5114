package bench

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/bench/brokers"
	"kafkalab/harness/latency"
)

// Watch is what a run shows while it goes, and what it sees of the brokers. A nil one does neither.
type Watch struct {
	// BrokerMetrics are the brokers' Prometheus endpoints. Without any, the lab looks at the processes of a bundled cluster.
	BrokerMetrics []string

	// These are nil unless it serves.
	records            *prometheus.CounterVec
	latencies, backlog *prometheus.GaugeVec
}

// Serve offers the live figures to Prometheus, until stop.
func (w *Watch) Serve(address string) (stop func(), _ error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; give a free address, such as 127.0.0.1:9464", err)
	}
	w.records = prometheus.NewCounterVec(prometheus.CounterOpts{Name: "kafkalab_records_total", Help: "Records, by what became of them."}, []string{"fate"})
	w.latencies = prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "kafkalab_latency_seconds", Help: "Over the last second, from when a record was due."}, []string{"latency", "quantile"})
	w.backlog = prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "kafkalab_backlog_records", Help: "Records that have fallen due, and are not through."}, nil)
	registry := prometheus.NewRegistry()
	registry.MustRegister(w.records, w.latencies, w.backlog)
	server := &http.Server{Handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // It ends with Close.
	return func() { _ = server.Close() }, nil
}

// show takes a second that has passed.
func (w *Watch) show(r *recorder, sum totals) {
	if w == nil || w.records == nil {
		return
	}
	for fate, more := range map[string]int64{
		"offered": sum.Due - r.last.Due, "acked": sum.confirmed() - r.last.confirmed(), "read": sum.Distinct - r.last.Distinct,
		"failed": sum.Rejected - r.last.Rejected, "unknown": sum.Unknown - r.last.Unknown,
	} {
		w.records.WithLabelValues(fate).Add(float64(max(more, 0)))
	}
	w.backlog.WithLabelValues().Set(float64(r.backlog(sum)))
	for name, h := range map[string]*latency.Histogram{publish: r.published.interval, endToEnd: r.received.interval} {
		for quantile, percentile := range map[string]float64{"0.5": 50, "0.99": 99, "1": 100} {
			if h.Count() == 0 {
				w.latencies.DeleteLabelValues(name, quantile)
			} else {
				w.latencies.WithLabelValues(name, quantile).Set(h.Percentile(percentile).Seconds())
			}
		}
	}
}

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
