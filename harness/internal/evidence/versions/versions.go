// Package versions works out from a history which Kafka each node ran, and what changed with that.
package versions

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
)

// Span is a node on one version, from a time until its next span.
type Span struct {
	Node, Version string
	From          time.Duration
}

// Change is a default, a feature or an API that became something else.
type Change struct {
	// What is such as "default linger.ms", and How "0 → 5".
	What, How string
	First     time.Duration
	Nodes     []string
}

// Timeline is empty if no node's version, defaults, features or APIs changed.
type Timeline struct {
	Spans   []Span
	Changes []Change
}

// Of goes through a history once.
func Of(e *check.Evidence) Timeline {
	var line Timeline
	running, changed := map[string]string{}, false
	for event := range e.Events(history.Version) {
		if last, seen := running[event.Actor]; last != event.Name {
			line.Spans = append(line.Spans, Span{event.Actor, event.Name, event.T})
			running[event.Actor], changed = event.Name, changed || seen
		}
		for _, what := range slices.Sorted(maps.Keys(event.Settings)) {
			i := slices.IndexFunc(line.Changes, func(c Change) bool { return c.What == what && c.How == event.Settings[what] })
			if i < 0 {
				i, line.Changes = len(line.Changes), append(line.Changes, Change{What: what, How: event.Settings[what], First: event.T})
			}
			if !slices.Contains(line.Changes[i].Nodes, event.Actor) {
				line.Changes[i].Nodes = append(line.Changes[i].Nodes, event.Actor)
			}
		}
	}
	if !changed && line.Changes == nil {
		return Timeline{}
	}
	return line
}

// Nodes has a heading, and a row for each node. Times count from origin.
func (line Timeline) Nodes(origin time.Duration) [][]string {
	rows := [][]string{{"Node", "Version"}}
	for _, s := range line.Spans {
		if i := slices.IndexFunc(rows, func(row []string) bool { return row[0] == s.Node }); i > 0 {
			rows[i][1] += fmt.Sprintf(", then %s from %.1f s", s.Version, (s.From - origin).Seconds())
		} else {
			rows = append(rows, []string{s.Node, s.Version})
		}
	}
	return rows
}

// Changed has a heading, and a row for each change of a kind: "default", "feature" or "API".
func (line Timeline) Changed(kind string, origin time.Duration) [][]string {
	rows := [][]string{{"Changed " + kind, "First seen", "On", "How"}}
	for _, c := range line.Changes {
		if name, is := strings.CutPrefix(c.What, kind+" "); is {
			rows = append(rows, []string{name, fmt.Sprintf("%.1f s", (c.First - origin).Seconds()), strings.Join(slices.Sorted(slices.Values(c.Nodes)), ", "), strings.ReplaceAll(c.How, ",", ", ")})
		}
	}
	return rows
}
