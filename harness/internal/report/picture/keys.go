package picture

import (
	"fmt"
	"maps"
	"slices"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/report/chart"
)

const mostBars = 64

// placing is the keyed sends of one case, while the topic had one size.
type placing struct {
	variant    string
	partitions int64
}

func (p *painter) keys() {
	keyed := p.all.Where(func(e history.Event) bool { return e.Type != history.Send || e.Key != nil && e.Status == history.Acked })
	topics := firstOf(p, subjects(keyed, byTopic, history.Send), mostSubjects, "topics")
	for _, topic := range topics {
		c := p.placement(ofTopic(keyed, topic.key))
		c.Title = titled("Keys by partition", topic, topics, topic.key)
		p.show(c)
	}
}

func (p *painter) placement(topic *check.Evidence) chart.Chart {
	var order []placing
	keys := map[placing]map[string]bool{}
	var size int64
	mostKeys, consumed := 0, false
	for e := range topic.Events(history.Topic, history.Send, history.Process) {
		switch e.Type {
		case history.Topic:
			size = e.Count
		case history.Process:
			consumed = true
		default:
			at := placing{e.Case, size}
			if keys[at] == nil {
				order, keys[at] = append(order, at), map[string]bool{}
			}
			keys[at][*e.Key] = true
			mostKeys = max(mostKeys, len(keys[at]))
		}
	}
	// A case with a handful of keys beside thousands would have no visible bar.
	order = slices.DeleteFunc(order, func(at placing) bool { return len(keys[at])*100 < mostKeys })
	// Where consumers are the subject, keys only spread the load.
	if size < 2 || consumed && len(order) == 1 {
		return chart.Chart{}
	}
	if size > mostBars {
		p.gap("Only the first %d of %d partitions are drawn.", mostBars, size)
	}

	c := chart.Chart{X: chart.Axis{Title: "partition"}, Y: chart.Axis{Title: "keys", Scale: chart.Whole}, Caption: "From the brokers' acknowledgements."}
	for partition := range min(size, mostBars) {
		c.X.Labels = append(c.X.Labels, fmt.Sprint(partition))
	}
	var first *check.Placements
	for i, at := range firstOf(p, order, chart.Looks, "cases") {
		placement := check.Placement(at.within(topic))
		c.Add(at.name(size), chart.Bars, chart.Nth(i), keysPerPartition(placement, keys[at], len(c.X.Labels)))
		if i == 0 {
			first = placement
			continue
		}
		shared := slices.DeleteFunc(slices.Collect(maps.Keys(keys[at])), func(key string) bool { return !keys[order[0]][key] })
		if len(shared) > 0 {
			c.Caption += fmt.Sprintf(" From “%s” to “%s”, %d of %d keys change partition.", order[0].name(size), at.name(size), first.Mismatches(placement), len(shared))
		}
	}
	return c
}

// within narrows a topic's evidence to the placing.
func (at placing) within(topic *check.Evidence) *check.Evidence {
	var size int64
	return topic.Where(func(e history.Event) bool {
		if e.Type == history.Topic {
			size = e.Count
		}
		return at == placing{e.Case, size}
	})
}

func (at placing) name(finalSize int64) string {
	switch {
	case at.variant == "":
		return fmt.Sprint(at.partitions, " partitions")
	case at.partitions != finalSize:
		return fmt.Sprintf("%s, %d partitions", at.variant, at.partitions)
	default:
		return at.variant
	}
}

func keysPerPartition(placement *check.Placements, keys map[string]bool, partitions int) []chart.Point {
	counts := map[int32]float64{}
	for key := range keys {
		for _, partition := range placement.Of(key) {
			counts[partition]++
		}
	}
	var bars []chart.Point
	for partition := range int32(partitions) {
		if counts[partition] > 0 {
			bars = append(bars, chart.At(float64(partition), counts[partition]))
		}
	}
	return bars
}
