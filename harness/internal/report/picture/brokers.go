package picture

import (
	"kafkalab/harness/history"
	"kafkalab/harness/internal/report/chart"
)

// brokerUse draws what a benchmark saw of the brokers, on the latency's time axis.
func (p *painter) brokerUse() {
	for _, figure := range []struct {
		measure, title, unit string
		scale                float64
	}{
		{"broker_cpu_cores", "The brokers' CPU", "cores", 1}, {"broker_gc_share", "The brokers' GC pauses", "ms in each second", 1000},
		{"broker_memory_bytes", "The brokers' memory", "MB resident", 1e-6}, {"broker_disk_write_rate", "The brokers' writes to disk", "MB/s", 1e-6},
	} {
		c := chart.Chart{Title: figure.title, X: timeAxis(0, p.end), Y: chart.Axis{Title: figure.unit}}
		samples := p.all.Where(func(e history.Event) bool { return e.Name == figure.measure })
		for i, broker := range subjects(samples, func(e history.Event) string { return e.Actor }, history.Measure) {
			var points []chart.Point
			for e := range samples.Actor(broker.key).Events(history.Measure) {
				points = append(points, chart.At(e.T.Seconds(), e.Value*figure.scale))
			}
			c.Add(broker.key, chart.Trend, chart.Nth(i), chart.Peaks(points))
		}
		p.show(c)
	}
}
