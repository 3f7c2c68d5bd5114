package picture

import (
	"fmt"
	"slices"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/report/chart"
)

const mostCommitsInRow = 25

// recordFates shows what became of each record, if a consumer suffered a fault or any
// record was not processed exactly once.
func (p *painter) recordFates(r reading, delivery *check.Deliveries) chart.Chart {
	lost, repeated, processed := delivery.Lost(), delivery.Duplicated(), delivery.Processed()
	acked := r.Where(func(e history.Event) bool {
		return e.Type != history.Send || e.Status == history.Acked && e.Offset >= 0
	})
	hit := r.faultsOnMembers()
	if len(processed) == 0 || len(hit)+len(lost)+len(repeated) == 0 {
		return chart.Chart{}
	}
	seen := subjects(acked, func(e history.Event) int32 { return e.Partition }, history.Send, history.Process)
	partitions := firstOf(p, distinct(seen, func(s subject[int32]) int32 { return s.key }), mostRows, "partitions")

	var once, twice, never, commits []chart.Point
	for e := range acked.Events(history.Send, history.Process, history.Commit, history.Committed) {
		row := slices.Index(partitions, e.Partition)
		if row < 0 || e.Offset < 0 || e.Error != "" {
			continue
		}
		if e.Type == history.Commit || e.Type == history.Committed {
			commits = append(commits, chart.At(float64(e.Offset), float64(row)))
			continue
		}
		for i := range e.Records() {
			fate := &once
			if _, is := slices.BinarySearch(lost, e.ID+i); is {
				fate = &never
			} else if _, is := slices.BinarySearch(repeated, e.ID+i); is {
				fate = &twice
			}
			*fate = append(*fate, chart.Span(row, float64(e.Offset+i), float64(e.Offset+i+1)))
		}
	}

	c := chart.Chart{
		Title:   "What became of each record",
		Caption: fmt.Sprintf("Processed once: %d. Twice or more: %d. Never: %d.", len(processed)-len(repeated), len(repeated), len(lost)),
		X:       offsetAxis,
		Y:       chart.Axis{Labels: labelled("partition %d", partitions)},
	}
	if max(len(lost), len(repeated)) > chart.MostPoints {
		c.Caption += " Repeated or lost records that lie close together may hide those between them."
	}
	if !p.completed {
		c.Caption += " The attempt was cut short, so “never” may mean not yet."
	}
	// The rarer fates come later, so that they are never painted over.
	c.Add("once", chart.Spans, chart.Good, chart.Join(once))
	c.Add("twice or more", chart.Spans, chart.Warning, chart.Join(twice))
	c.Add("never", chart.Spans, chart.Bad, chart.Join(never))
	if len(partitions) == 1 {
		addWorkers(&c, r, delivery.Workers())
	}
	if len(commits) > min(mostCommitsInRow*len(partitions), chart.MostPoints) {
		c.Caption += " There are too many commits to mark."
	} else if len(commits) > 0 {
		if len(partitions) == 1 { // There is room for a row of their own, where they hide nothing.
			for _, commit := range commits {
				commit[1] = chart.Number(len(c.Y.Labels))
			}
			c.Y.Labels = append(c.Y.Labels, "commits")
		}
		c.Add("commit", chart.Dots, chart.Pointer, commits)
	}
	markFaults(&c, partitions, firstOf(p, hit, mostFaults, "faults"))
	return c
}

// addWorkers adds a row for each consumer of a single partition, with the offsets that it processed.
func addWorkers(c *chart.Chart, r reading, workers []string) {
	if len(workers) > chart.Looks {
		return
	}
	var spans []chart.Point
	for e := range r.Events(history.Process) {
		spans = append(spans, chart.Span(len(c.Y.Labels)+slices.Index(workers, e.Actor), float64(e.Offset), float64(e.Offset+e.Records())))
	}
	c.Y.Labels = append(c.Y.Labels, workers...)
	c.Add("processed", chart.Spans, chart.Nth(0), chart.Join(spans))
}

// memberFault is a fault on a consumer, and the offset that it had reached in each partition that it held.
type memberFault struct {
	label   string
	reached map[int32]int64
}

func (r reading) faultsOnMembers() []memberFault {
	reached := map[string]map[int32]int64{}
	var faults []memberFault
	for e := range r.Events(history.Process, history.Revoke, history.Lose, history.Fault) {
		if !r.members[e.Actor] {
			continue
		}
		if reached[e.Actor] == nil {
			reached[e.Actor] = map[int32]int64{}
		}
		switch {
		case e.Type == history.Process:
			reached[e.Actor][e.Partition] = e.Offset + e.Records()
		case e.Type != history.Fault:
			for _, partition := range e.Partitions {
				delete(reached[e.Actor], partition)
			}
		case !cluster.Action(e.Name).Restores():
			faults = append(faults, memberFault{e.Name + " " + e.Actor, reached[e.Actor]})
			delete(reached, e.Actor)
		}
	}
	return faults
}

// markFaults draws a line where there is one row. With more, each has its own offsets, and gets its own mark.
func markFaults(c *chart.Chart, partitions []int32, faults []memberFault) {
	var marks []chart.Point
	name := "a consumer's fault"
	for _, fault := range faults {
		if len(faults) == 1 {
			name = fault.label
		}
		for row, partition := range partitions {
			if offset, held := fault.reached[partition]; held && len(partitions) == 1 {
				c.Bands = append(c.Bands, chart.Band{Label: fault.label, From: chart.Number(offset), To: chart.Number(offset)})
			} else if held {
				marks = append(marks, chart.At(float64(offset), float64(row)))
			}
		}
	}
	c.Add(name, chart.Dots, chart.Bad, marks)
}
