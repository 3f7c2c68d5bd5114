package bench

import (
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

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
