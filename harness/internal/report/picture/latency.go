package picture

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/report/chart"
	"kafkalab/harness/latency"
)

// mostIntervals is how many points of a series are held before they are thinned: some 8 hours' worth.
const mostIntervals = 100 * chart.MostPoints

// histogram is one .hlog file.
type histogram struct {
	name  string
	total *latency.Histogram
	// medians and maxima have a point for each interval, up to mostIntervals.
	medians, maxima []chart.Point
}

func (p *painter) loadHistograms(dir string) []histogram {
	files, _ := os.ReadDir(dir) // load has said so if the folder is gone.
	var histograms []histogram
	for _, file := range files {
		name, isHistogram := strings.CutSuffix(file.Name(), ".hlog")
		if !isHistogram {
			continue
		}
		h, path := histogram{name: name, total: latency.New()}, filepath.Join(dir, file.Name())
		if err := h.read(path); err != nil {
			p.gap("%s is damaged (%s), and is left out.", file.Name(), withoutFolder(err, path))
		} else if h.total.Count() == 0 {
			p.gap("%s holds no latencies.", file.Name())
		} else {
			histograms = append(histograms, h)
		}
	}
	return firstOf(p, histograms, chart.Looks, "histograms")
}

func (h *histogram) read(path string) error {
	log, err := os.Open(path)
	if err != nil {
		return err
	}
	defer log.Close()
	return latency.ReadIntervals(log, h.add)
}

func (h *histogram) add(interval latency.Interval) {
	h.total.Merge(interval.Histogram)
	if len(h.maxima) == mostIntervals {
		h.medians, h.maxima = chart.Peaks(h.medians), chart.Peaks(h.maxima)
	}
	middle := float64((interval.From + interval.To).Milliseconds()) / 2000
	h.medians = append(h.medians, chart.At(middle, millis(interval.Histogram.Percentile(50))))
	h.maxima = append(h.maxima, chart.At(middle, millis(interval.Histogram.Max())))
}

// millis is never zero, which a log axis cannot show.
func millis(d time.Duration) float64 { return float64(max(d.Microseconds(), 1)) / 1000 }

var latencyAxis = chart.Axis{Title: "ms, log scale", Scale: chart.Log}

func percentileChart(title, caption string) chart.Chart {
	return chart.Chart{Title: title, Caption: caption, X: chart.Axis{Title: "percentile", Scale: chart.Nines}, Y: latencyAxis}
}

// curve ends at the slowest sample: 500 samples say nothing about 99.9%.
func curve(h *latency.Histogram) []chart.Point {
	const step = 0.05
	if h.Count() < 2 {
		return nil
	}
	var points []chart.Point
	last := math.Log10(float64(h.Count()))
	for i := 1.0; i*step < last; i++ {
		points = append(points, chart.At(i*step, millis(h.Percentile(100-100/math.Pow(10, i*step)))))
	}
	return append(points, chart.At(last, millis(h.Max())))
}

func (p *painter) percentiles(histograms []histogram) {
	c := percentileChart("Latency by percentile", "Each line ends at its slowest record.")
	for i, h := range histograms {
		c.Add(h.name, chart.Line, chart.Nth(i), curve(h.total))
	}
	p.show(c)
}

// latencyOverTime shows each send where the history has it. Bulk load records
// ranges, which have no latency of their own, so that is drawn from the histograms.
func (p *painter) latencyOverTime(histograms []histogram) {
	c := chart.Chart{Title: "Latency over time", X: timeAxis(0, p.end), Y: latencyAxis, Bands: p.faults()}
	single := p.all.Where(func(e history.Event) bool { return e.Records() == 1 })
	acked := single.Where(func(e history.Event) bool { return e.Status == history.Acked })
	failed := single.Where(func(e history.Event) bool { return e.Status != history.Acked })
	sends, singles := check.Sends(p.all), check.Sends(acked).Acked

	switch {
	case len(histograms) > 0 && singles <= sends.Acked/2:
		c.Caption = "For each second in which records ended."
		for i, h := range histograms {
			if len(histograms) <= chart.Looks/2 {
				c.Add(h.name+", median", chart.Trend, chart.Nth(len(histograms)+i), chart.Peaks(h.medians))
			}
			c.Add(h.name+", slowest", chart.Trend, chart.Nth(i), chart.Peaks(h.maxima))
			c.X.Range[1] = max(c.X.Range[1], h.maxima[len(h.maxima)-1][0])
		}
	case len(histograms) > 0, sends.Failed() > 0, p.faultAmongSends():
		c.Caption = "Each send, at the time when it was due."
		cases := firstOf(p, subjects(acked, func(e history.Event) string { return e.Case }, history.Send), chart.Looks-1, "cases")
		// In the order of the histograms, so that a case looks the same in both charts.
		slices.SortFunc(cases, func(a, b subject[string]) int { return strings.Compare(a.key, b.key) })
		for i, variant := range cases {
			c.Add(cmp.Or(variant.key, "acknowledged"), chart.Dots, chart.Nth(i), sendTimes(acked.Case(variant.key)))
		}
		if singles > chart.MostPoints {
			c.Caption += " Of sends that lie close together, the slowest is shown."
		}
	}
	c.Add("not acknowledged", chart.Dots, chart.Bad, sendTimes(failed))
	if sends.Failed() > 0 {
		c.Caption += fmt.Sprintf(" Not acknowledged: %d of %d.", sends.Failed(), sends.Total())
	}
	p.show(c)
}

// faultAmongSends says whether a fault could have delayed a send. One on a consumer cannot.
func (p *painter) faultAmongSends() bool {
	// By time and not by order: a network fault is recorded after the sends that it slowed.
	firstFault, lastSend, consumers := check.Forever, time.Duration(0), map[string]bool{}
	for e := range p.all.Events(history.Assign, history.Fault, history.Send) {
		switch {
		case e.Type == history.Assign:
			consumers[e.Actor] = true
		case e.Type == history.Send:
			lastSend = max(lastSend, e.T)
		case !consumers[e.Actor]:
			firstFault = min(firstFault, e.Start)
		}
	}
	return lastSend > firstFault
}

func sendTimes(e *check.Evidence) []chart.Point {
	var points []chart.Point
	for send := range e.Events(history.Send) {
		points = append(points, chart.At(send.Start.Seconds(), millis(send.Took())))
	}
	return chart.Peaks(points)
}
