package picture

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/report/chart"
)

// reading is one group's reading of one topic.
type reading struct {
	*check.Evidence
	// from and to bound the group's activity.
	from, to time.Duration
	members  map[string]bool
	// live means that records were still being sent after the first was processed.
	live bool
	// bulk means that some event stands for a range, and so its records have no times of their own.
	bulk    bool
	records int64
}

func (p *painter) groups() {
	type key struct{ group, topic string }
	groups := subjects(p.all, func(e history.Event) key { return key{e.Group, e.Topic} }, history.Assign, history.Process)
	groups = firstOf(p, groups, mostSubjects, "groups")
	groupOf := map[string]string{} // A fault names only its victim.
	for e := range p.all.Events() {
		if e.Group != "" && e.Actor != "" {
			groupOf[e.Actor] = e.Group
		}
	}
	// Every time axis gets one length, so that the groups can be compared by eye.
	var longest time.Duration
	readings := make([]reading, len(groups))
	for i, group := range groups {
		readings[i] = newReading(p.all.Group(group.key.group).Where(func(e history.Event) bool {
			if e.Type == history.Fault || e.Type == history.Mark {
				return cmp.Or(groupOf[e.Actor], group.key.group) == group.key.group && (e.Case == "" || group.first.Case == "" || e.Case == group.first.Case)
			}
			return e.Topic == "" || e.Topic == group.key.topic
		}))
		longest = max(longest, readings[i].to-readings[i].from)
	}
	for i, group := range groups {
		name := group.key.group
		if slices.ContainsFunc(groups, func(other subject[key]) bool { return other.key.group == name && other.key != group.key }) {
			name += " on " + group.key.topic
		}
		for _, c := range p.group(readings[i], longest) {
			c.Title = titled(c.Title, group, groups, name)
			p.show(c)
		}
	}
}

func (p *painter) group(r reading, length time.Duration) []chart.Chart {
	ownership, lag := p.ownership(r), r.lag()
	for _, c := range []*chart.Chart{&ownership, &lag} {
		c.X, c.Bands = timeAxis(r.from, r.from+length), p.faultsIn(r.Evidence, r.from, r.to)
	}
	if r.records > mostRecords {
		p.gap("There are too many records to draw what became of each.")
		return []chart.Chart{ownership, lag}
	}
	r.Evidence = r.meantForIt()
	delivery := check.Delivery(r.Evidence)
	eachRecord := p.recordFates(r, delivery)
	if len(ownership.Y.Labels) == 1 { // With one partition, there is little to say about owners.
		return []chart.Chart{eachRecord, ownership, lag, r.waits(delivery)}
	}
	return []chart.Chart{ownership, lag, eachRecord, r.waits(delivery)}
}

func newReading(e *check.Evidence) reading {
	r := reading{Evidence: e, from: check.Forever, members: map[string]bool{}}
	firstProcessed, lastDue := check.Forever, time.Duration(0)
	for event := range e.Events(history.Assign, history.Revoke, history.Lose, history.Process, history.Send) {
		r.from, r.to = min(r.from, event.T), max(r.to, event.T)
		r.records += min(event.Records(), mostRecords+1)
		r.bulk = r.bulk || event.Records() > 1
		switch event.Type {
		case history.Send:
			lastDue = max(lastDue, event.Start)
			if event.Records() > 1 {
				lastDue = max(lastDue, event.T)
			}
			continue
		case history.Process:
			firstProcessed = min(firstProcessed, event.T)
		}
		r.members[event.Actor] = true
	}
	r.live = lastDue > firstProcessed
	return r
}

// meantForIt leaves out what no judge counts: all after the mark "end", and the sends that the group was never to process, which would be drawn
// as lost. Those are the case "filler", those after it had stopped for good and, under read_committed, those of transactions that did not commit.
func (r reading) meantForIt() *check.Evidence {
	if end, marked := r.First(history.Mark, "end"); marked {
		r.Evidence = r.Between(0, end.T)
	}
	committedOnly, lastActive := false, time.Duration(0)
	committed := map[string]bool{}
	for e := range r.Events(history.Assign, history.Revoke, history.Lose, history.Process, history.Stumble, history.Transaction) {
		if e.Type == history.Transaction {
			committed[e.Txn] = e.Name == "commit" && e.Status == history.Acked
			continue
		}
		committedOnly, lastActive = committedOnly || e.ReadCommitted, max(lastActive, e.T)
	}
	return r.Where(func(e history.Event) bool {
		return e.Type != history.Send || e.Case != "filler" && e.Start <= lastActive && (!committedOnly || e.Txn == "" || committed[e.Txn])
	})
}

func (p *painter) ownership(r reading) chart.Chart {
	tenures := check.Ownership(r.Evidence)
	partitions := firstOf(p, distinct(tenures, func(t check.Tenure) int32 { return t.Partition }), mostRows, "partitions")
	spans := map[string][]chart.Point{}
	for _, t := range tenures {
		if row := slices.Index(partitions, t.Partition); row >= 0 {
			spans[t.Actor] = append(spans[t.Actor], chart.Span(row, t.From.Seconds(), min(t.To, r.to).Seconds()))
		}
	}
	c := chart.Chart{
		Title: "Who owned which partition", Caption: "As each consumer believed. A gap had no owner.",
		Y: chart.Axis{Labels: labelled("partition %d", partitions)},
	}
	for i, actor := range firstOf(p, slices.Sorted(maps.Keys(spans)), chart.MostPoints, "consumers") {
		c.Add(actor, chart.Spans, chart.Nth(i), chart.Join(spans[actor]))
	}
	return c
}

// lag counts from the furthest record processed, not from the committed offset,
// so that it shows the work that is waiting whatever the commit policy.
func (r reading) lag() chart.Chart {
	c := chart.Chart{Title: "Lag", Caption: "Records acknowledged and not yet reached, in all partitions.", Y: chart.Axis{Title: "records", Scale: chart.Whole}}
	if r.bulk && r.live {
		return c
	}
	written, processed := map[int32]int64{}, map[int32]int64{}
	type advance struct {
		at        time.Duration
		of        map[int32]int64
		partition int32
		to        int64
	}
	var advances []advance
	for e := range r.Events(history.Send, history.Process) {
		if e.Type == history.Process {
			advances = append(advances, advance{e.T, processed, e.Partition, e.Offset + e.Records()})
		} else if e.Status == history.Acked && e.Offset >= 0 {
			advances = append(advances, advance{e.T, written, e.Partition, e.Offset + e.Records()})
		}
	}
	slices.SortStableFunc(advances, func(a, b advance) int { return cmp.Compare(a.at, b.at) })

	behind := func(partition int32) int64 { return max(written[partition]-processed[partition], 0) }
	var points []chart.Point
	var total int64
	for _, a := range advances {
		total -= behind(a.partition)
		a.of[a.partition] = max(a.of[a.partition], a.to)
		total += behind(a.partition)
		points = append(points, chart.At(a.at.Seconds(), float64(total)))
	}
	if len(written) > 0 {
		c.Add("lag", chart.Steps, chart.Nth(0), append(chart.Levels(points), chart.At(r.to.Seconds(), float64(total))))
	}
	return c
}

// waits is drawn only for a steady load. Behind a backlog, a wait is just a place in the queue.
func (r reading) waits(delivery *check.Deliveries) chart.Chart {
	c := percentileChart("Wait by percentile", "From when a record was due to be sent until it was first processed.")
	if r.live && !r.bulk {
		c.Add("wait", chart.Line, chart.Nth(0), curve(delivery.Waits()))
	}
	return c
}
