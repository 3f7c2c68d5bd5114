package picture

import (
	"fmt"
	"slices"
	"strings"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/evidence/historyfile"
	"kafkalab/harness/internal/report/chart"
)

// scenario draws what became of the records. It reads the file again, as a long run has too many to hold.
func (p *painter) scenario(path string) {
	tally := fates.Count(check.NewEvidence(historyfile.Read(path), nil))
	if tally.Began == 0 {
		return
	}
	p.origin = tally.Began
	p.show(p.fateTimeline(tally))
	if rows := tally.LatencyTable(); rows != nil {
		p.Tables = append(p.Tables, Table{"Latency around each fault", rows})
	}
	examples := Table{"Examples", [][]string{{"Count", "Records"}}}
	for _, count := range fates.Counts {
		if n := tally.Counts[count]; n > 0 {
			examples.Rows = append(examples.Rows, []string{fmt.Sprint(n, " ", tally.Word(count)), tally.Describe(count)})
		}
	}
	causes := Table{"Why", [][]string{{"Cause", "The app's log at that moment"}}}
	for _, cause := range tally.Causes {
		causes.Rows = append(causes.Rows, []string{tally.Sentence(cause), strings.ReplaceAll(cause.Text, "\n", " ⏎ ")})
	}
	for _, table := range []Table{examples, causes} {
		if len(table.Rows) > 1 {
			p.Tables = append(p.Tables, table)
		}
	}
}

// fateTimeline has the same axis as the latency over time, which is drawn below it.
func (p *painter) fateTimeline(tally *fates.Tally) chart.Chart {
	c := chart.Chart{
		Title: "What became of the records", Caption: "Each at the time when it was due.",
		X: timeAxis(0, p.end), Bands: p.faults(),
	}
	for row, fate := range []struct {
		name string
		look chart.Look
	}{
		{fates.Arrived, chart.Good}, {fates.Lost, chart.Bad}, {fates.Duplicated, chart.Warning}, {fates.Reordered, chart.Warning},
		{fates.Failed, chart.Faint}, {fates.Unknown, chart.Faint},
	} {
		var spans []chart.Point
		for from, to := range tally.Records[fate.name].Ranges() {
			spans = append(spans, chart.Span(row, tally.Due(int64(from)).Seconds(), tally.Due(int64(to)).Seconds()))
			if len(spans) == 10*chart.MostPoints {
				spans = slices.Clone(chart.Join(spans))
			}
		}
		c.Y.Labels = append(c.Y.Labels, tally.Word(fate.name))
		c.Add(fmt.Sprint(tally.Counts[fate.name], " ", tally.Word(fate.name)), chart.Spans, fate.look, chart.Join(spans))
	}
	return c
}

// countFromOrigin moves the zero of every time axis, and of the steps, to the start of the load.
func (p *painter) countFromOrigin() {
	origin := chart.Number(p.origin.Seconds())
	for i := range p.Setup {
		p.Setup[i].T -= p.origin
	}
	for i := range p.Charts {
		c := &p.Charts[i]
		if origin == 0 || c.X.Title != secondsTitle {
			continue
		}
		c.X.Title, c.X.Range = "seconds into the load", []chart.Number{0, c.X.Range[1] - origin}
		for j := range c.Bands {
			c.Bands[j].From, c.Bands[j].To = c.Bands[j].From-origin, c.Bands[j].To-origin
		}
		for _, series := range c.Series {
			for _, point := range series.Points {
				if point[0] -= origin; series.Shape == chart.Spans {
					point[2] -= origin
				}
			}
		}
	}
}
