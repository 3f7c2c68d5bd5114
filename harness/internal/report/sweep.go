package report

import (
	"maps"

	"kafkalab/harness/internal/report/chart"
)

// SweepCharts plot latency against throughput, for an experiment whose cells measure both.
// Cells that differ only in the rate that they offer make one line.
func (e *experiment) SweepCharts() (charts []chart.Chart) {
	if len(e.Cells) < 2 {
		return nil
	}
	for _, latency := range []struct{ title, metric string }{{"Publish", "publish_p99"}, {"End-to-end", "e2e_p99"}} {
		c := chart.Chart{
			Title: latency.title + " latency against throughput", Caption: "Each cell's p99. With repetitions, the medians.",
			X: chart.Axis{Title: "records/s achieved"}, Y: chart.Axis{Title: "ms, log scale", Scale: chart.Log},
		}
		var names []string
		lines := map[string][]chart.Point{}
		for _, one := range e.Cells {
			medians := map[string]float64{}
			for _, s := range one.Spreads() {
				medians[s.Name] = s.Median.Value
			}
			if medians[latency.metric] <= 0 {
				continue
			}
			params := maps.Clone(one.Results[0].Params)
			delete(params, "rate")
			name := cellName(one.Client, spellParams(params, e.shared))
			if lines[name] == nil {
				names = append(names, name)
			}
			lines[name] = append(lines[name], chart.At(medians["rate"], medians[latency.metric]))
		}
		for i, name := range names {
			c.Add(name, chart.Trend, chart.Nth(i), chart.Peaks(lines[name]))
		}
		if len(c.Series) > 0 {
			charts = append(charts, c)
		}
	}
	return charts
}
