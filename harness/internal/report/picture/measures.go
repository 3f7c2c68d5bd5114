package picture

import (
	"strings"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/report/chart"
)

// rates draws the measures that a benchmark takes each second.
func (p *painter) rates() {
	const suffix = "_per_second"
	c := chart.Chart{Title: "Records over time", X: timeAxis(0, p.end), Y: chart.Axis{Title: "records/s"}, Bands: p.faults()}
	perSecond := p.all.Where(func(e history.Event) bool { return strings.HasSuffix(e.Name, suffix) })
	addMeasures(&c, perSecond, func(e history.Event) string { return strings.TrimSuffix(e.Name, suffix) }, 1)
	p.show(c)
}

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
		addMeasures(&c, samples, func(e history.Event) string { return e.Actor }, figure.scale)
		p.show(c)
	}
}

// addMeasures adds a line for each name that the measures have.
func addMeasures(c *chart.Chart, measures *check.Evidence, nameOf func(history.Event) string, scale float64) {
	for i, line := range subjects(measures, nameOf, history.Measure) {
		var points []chart.Point
		for e := range measures.Events(history.Measure) {
			if nameOf(e) == line.key {
				points = append(points, chart.At(e.T.Seconds(), e.Value*scale))
			}
		}
		c.Add(line.key, chart.Trend, chart.Nth(i), chart.Peaks(points))
	}
}

// trials draws the steps of a search for the highest rate.
func (p *painter) trials() {
	c := chart.Chart{
		Title: "Latency against throughput", Caption: "Each trial's p99: the higher of publish and end to end.",
		X: chart.Axis{Title: "records/s achieved"}, Y: latencyAxis,
	}
	points := map[bool][]chart.Point{}
	judged := p.all.Where(func(e history.Event) bool { return e.Name == "trial_held" })
	for held := range judged.Events(history.Measure) {
		trial := p.all.Case(held.Case)
		p99 := time.Duration(trial.Measure("trial_p99_seconds") * float64(time.Second))
		points[held.Value == 1] = append(points[held.Value == 1], chart.At(trial.Measure("trial_rate"), millis(p99)))
	}
	c.Add("held", chart.Dots, chart.Good, points[true])
	c.Add("did not hold", chart.Dots, chart.Bad, points[false])
	p.show(c)
}
