package picture

import (
	"slices"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/versions"
	"kafkalab/harness/internal/report/chart"
)

// versions shows which Kafka each node ran, if that changed.
func (p *painter) versions(e *check.Evidence) {
	line := versions.Of(e)
	if line.Spans == nil {
		return
	}
	c := chart.Chart{Title: "Each node's version", X: timeAxis(0, p.end), Bands: p.faults()}
	var names []string
	spans := map[string][]chart.Point{}
	for i, s := range line.Spans {
		if !slices.Contains(c.Y.Labels, s.Node) {
			c.Y.Labels = append(c.Y.Labels, s.Node)
		}
		if spans[s.Version] == nil {
			names = append(names, s.Version)
		}
		to := p.end
		if next := slices.IndexFunc(line.Spans[i+1:], func(later versions.Span) bool { return later.Node == s.Node }); next >= 0 {
			to = line.Spans[i+1+next].From
		}
		spans[s.Version] = append(spans[s.Version], chart.Span(slices.Index(c.Y.Labels, s.Node), s.From.Seconds(), to.Seconds()))
	}
	for i, name := range names {
		c.Add(name, chart.Spans, chart.Nth(i), spans[name])
	}
	p.show(c)
	p.Tables = append(p.Tables, Table{"Versions", line.Nodes(p.origin)})
	for _, kind := range []string{"default", "feature", "API"} {
		if rows := line.Changed(kind, p.origin); len(rows) > 1 {
			p.Tables = append(p.Tables, Table{"Each " + kind + " that changed", rows})
		}
	}
}
