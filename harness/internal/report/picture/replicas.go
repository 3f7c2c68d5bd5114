package picture

import (
	"slices"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/report/chart"
)

func (p *painter) replicas() {
	topics := firstOf(p, subjects(p.all, byTopic, history.Replicas), mostSubjects, "watched topics")
	for _, topic := range topics {
		watched := p.all.Where(func(e history.Event) bool { return e.Topic == topic.key && e.Partition == topic.first.Partition })
		roles, watermark := p.roles(check.Replication(watched)), p.watermark(watched)
		for _, c := range []chart.Chart{roles, watermark} {
			c.Title, c.X, c.Bands = titled(c.Title, topic, topics, topic.key), timeAxis(0, p.end), p.faults()
			p.show(c)
		}
	}
}

func (p *painter) roles(states check.ReplicaStates) chart.Chart {
	var brokers []int32
	for _, state := range states {
		brokers = append(brokers, state.ISR...)
		if state.Leader >= 0 {
			brokers = append(brokers, state.Leader)
		}
	}
	brokers = firstOf(p, slices.Compact(slices.Sorted(slices.Values(brokers))), mostRows, "brokers")

	var leading, inSync, out []chart.Point
	for i, state := range states {
		until := p.end
		if i+1 < len(states) {
			until = states[i+1].T
		}
		for row, broker := range brokers {
			span := chart.Span(row, state.T.Seconds(), until.Seconds())
			switch {
			case broker == state.Leader:
				leading = append(leading, span)
			case slices.Contains(state.ISR, broker):
				inSync = append(inSync, span)
			default:
				out = append(out, span)
			}
		}
	}
	c := chart.Chart{
		Title: "Leader and in-sync replicas", Caption: "As the cluster last reported them: a dead broker stays in the ISR until it is removed.",
		Y: chart.Axis{Labels: labelled("broker-%d", brokers)},
	}
	c.Add("leader", chart.Spans, chart.Nth(0), chart.Join(leading))
	c.Add("in sync", chart.Spans, chart.Nth(2), chart.Join(inSync))
	c.Add("out of the ISR", chart.Spans, chart.Bad, chart.Join(out))
	return c
}

func (p *painter) watermark(watched *check.Evidence) chart.Chart {
	var marks, acked []chart.Point
	for e := range watched.Events(history.Replicas, history.Send) {
		switch {
		case e.Offset < 0:
		case e.Type == history.Replicas:
			marks = append(marks, chart.At(e.T.Seconds(), float64(e.Offset)))
		case e.Status == history.Acked:
			acked = append(acked, chart.At(e.T.Seconds(), float64(e.Offset+e.Records())))
		}
	}
	c := chart.Chart{
		Title: "High watermark", Caption: "Consumers can read up to the line. A record acknowledged above it is not yet readable.",
		Y: offsetAxis,
	}
	if len(marks) > 0 {
		marks = chart.Levels(marks)
		c.Add("high watermark", chart.Steps, chart.Nth(0), append(marks, chart.At(p.end.Seconds(), float64(marks[len(marks)-1][1]))))
		c.Add("acknowledged", chart.Dots, chart.Nth(1), chart.Peaks(acked))
	}
	return c
}
