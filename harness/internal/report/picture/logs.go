package picture

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/report/chart"
)

// mostInSmallLog is how many records can each be drawn with their key.
const mostInSmallLog = 48

var offsetAxis = chart.Axis{Title: "offset", Scale: chart.Whole}

func (p *painter) logs() {
	topics := firstOf(p, subjects(p.all, byTopic, history.Read), mostSubjects, "topics")
	for _, topic := range topics {
		e := ofTopic(p.all, topic.key)
		var passes []string
		for _, pass := range subjects(e, func(e history.Event) string { return e.Name }, history.Read, history.ReadEnd) {
			passes = append(passes, pass.key)
		}
		// Ranges have no keys, and check.Log would unfold them.
		keyed := e.Where(func(e history.Event) bool { return e.Type != history.Read || e.Key != nil && e.Records() == 1 })
		last := check.Log(keyed, passes[len(passes)-1])
		charts := []chart.Chart{smallLog(last.Records)}
		if len(passes) > 1 {
			charts = []chart.Chart{p.logAtEachReading(e, passes), p.survivors(check.Log(keyed, passes[0]), last)}
		}
		for _, c := range charts {
			c.Title = titled(c.Title, topic, topics, topic.key)
			p.show(c)
		}
	}
}

// smallLog draws a log record by record, if it has few enough.
func smallLog(records []history.Event) chart.Chart {
	if len(records) > mostInSmallLog {
		return chart.Chart{}
	}
	partitions := distinct(records, func(r history.Event) int32 { return r.Partition })
	spans := map[string][]chart.Point{}
	// With one key, only the records' numbers show their order.
	oneKey := !slices.ContainsFunc(records, func(r history.Event) bool { return *r.Key != *records[0].Key })
	for _, r := range records {
		name := *r.Key
		if oneKey && r.ID >= 0 {
			name = fmt.Sprint("record ", r.ID)
		}
		spans[name] = append(spans[name], chart.Span(slices.Index(partitions, r.Partition), float64(r.Offset), float64(r.Offset+1)))
	}
	c := chart.Chart{Title: "The log", Caption: "Each record with its key or, where all have the same, its number, as it was read back.", X: offsetAxis, Y: chart.Axis{Labels: labelled("partition %d", partitions)}}
	for i, key := range slices.Sorted(maps.Keys(spans)) {
		c.Add(keyLabel(key), chart.Spans, chart.Nth(i), spans[key])
	}
	return c
}

// logAtEachReading has a row for each time that a partition was read.
func (p *painter) logAtEachReading(topic *check.Evidence, passes []string) chart.Chart {
	type row struct {
		pass      string
		partition int32
	}
	rows := subjects(topic, func(e history.Event) row { return row{e.Name, e.Partition} }, history.Read, history.ReadEnd)
	c := chart.Chart{Title: "The log at each reading", X: offsetAxis}
	places := map[row]int{}
	for i, l := range firstOf(p, rows, mostRows, "readings of a partition") {
		label := l.key.pass
		if len(rows) > len(passes) {
			label = fmt.Sprintf("%d: %s", l.key.partition, l.key.pass)
		}
		places[l.key], c.Y.Labels = i, append(c.Y.Labels, label)
	}
	var records []chart.Point
	counts := map[string]int64{}
	for r := range topic.Events(history.Read) {
		counts[r.Name] += r.Records()
		place, drawn := places[row{r.Name, r.Partition}]
		if drawn {
			records = append(records, chart.Span(place, float64(r.Offset), float64(r.Offset+r.Records())))
		}
	}
	var found []string
	for _, pass := range passes[:min(len(passes), mostRows)] {
		found = append(found, fmt.Sprintf("%d in “%s”", counts[pass], pass))
	}
	c.Caption = "Records found: " + strings.Join(found, ", ") + "."
	c.Add("records", chart.Spans, chart.Good, chart.Join(records))
	return c
}

// survivors shows, key by key, what was removed between two readings.
func (p *painter) survivors(before, after *check.Contents) chart.Chart {
	type position struct {
		partition int32
		offset    int64
	}
	remains := map[position]bool{}
	for _, r := range after.Records {
		remains[position{r.Partition, r.Offset}] = true
	}
	gone := slices.DeleteFunc(slices.Clone(before.Records), func(r history.Event) bool { return remains[position{r.Partition, r.Offset}] })
	// After a partial reading, a missing record proves nothing.
	if len(gone) == 0 || !after.Complete {
		return chart.Chart{}
	}
	keys := firstOf(p, distinct(slices.Concat(gone, after.Records), func(r history.Event) string { return *r.Key }), mostRows/2, "keys")
	dots := func(records []history.Event, keep func(history.Event) bool) []chart.Point {
		rows := make([][]chart.Point, len(keys))
		for _, r := range records {
			if row := slices.Index(keys, *r.Key); row >= 0 && keep(r) {
				rows[row] = append(rows[row], chart.At(float64(r.Offset), float64(row)))
			}
		}
		for i := range rows {
			rows[i] = chart.Peaks(rows[i])
		}
		return slices.Concat(rows...)
	}
	c := chart.Chart{Title: "What remains of each key", Caption: "Between the first reading and the last.", X: offsetAxis}
	for _, key := range keys {
		c.Y.Labels = append(c.Y.Labels, keyLabel(key))
	}
	c.Add("removed", chart.Dots, chart.Faint, dots(gone, func(history.Event) bool { return true }))
	c.Add("remains", chart.Dots, chart.Good, dots(after.Records, func(r history.Event) bool { return !r.Tombstone }))
	c.Add("tombstone", chart.Dots, chart.Bad, dots(after.Records, func(r history.Event) bool { return r.Tombstone }))
	return c
}

func keyLabel(key string) string {
	if key == "" {
		return "(empty)"
	}
	return fmt.Sprintf("%.40s", key)
}
