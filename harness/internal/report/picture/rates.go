package picture

import (
	"strings"
	"time"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/report/chart"
)

// rates draws the measures that a benchmark takes each second.
func (p *painter) rates() {
	const suffix = "_per_second"
	c := chart.Chart{Title: "Records over time", X: timeAxis(0, p.end), Y: chart.Axis{Title: "records/s"}, Bands: p.faults()}
	perSecond := p.all.Where(func(e history.Event) bool { return strings.HasSuffix(e.Name, suffix) })
	for i, measure := range subjects(perSecond, func(e history.Event) string { return e.Name }, history.Measure) {
		var points []chart.Point
		for e := range perSecond.Events(history.Measure) {
			if e.Name == measure.key {
				points = append(points, chart.At(e.T.Seconds(), e.Value))
			}
		}
		c.Add(strings.TrimSuffix(measure.key, suffix), chart.Trend, chart.Nth(i), chart.Peaks(points))
	}
	p.show(c)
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
