// Package picture chooses and builds the charts that explain one result. It
// goes by the events in the history and never by the experiment's name, so a
// new experiment gets its pictures for free.
package picture

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/evidence/fates"
	"kafkalab/harness/internal/evidence/historyfile"
	"kafkalab/harness/internal/evidence/runfolder"
	"kafkalab/harness/internal/report/chart"
)

const (
	// mostRecords bounds what is held in memory. At this many, that is about 600 MB.
	mostRecords = 500_000
	mostRows    = 32
	// mostSubjects is how many topics or groups get a picture of one kind.
	mostSubjects = 6
)

// Story is what the report shows of a result's evidence.
type Story struct {
	Charts []chart.Chart
	Tables []Table
	// Setup is the history's steps, settings and timers.
	Setup []history.Event
	// Gaps say what is not drawn, and why.
	Gaps []string
}

// Table is rows of text, the first of which is the heading.
type Table struct {
	Title string
	Rows  [][]string
}

// painter holds a history in memory, because each picture makes several passes.
type painter struct {
	Story
	events []history.Event
	all    *check.Evidence
	// end is when the last thing was observed.
	end time.Duration
	// completed means that the history is whole, and that every step ran.
	completed bool
	// origin is when a scenario's load began. Its pictures count from there, as its text does. It is zero for anything else.
	origin time.Duration
}

// Tell draws what can be read of a result's evidence. It does not fail.
func Tell(folder *runfolder.Folder, r runfolder.Result) Story {
	p := &painter{}
	if r.History == "" {
		return p.Story
	}
	p.load(folder.Path(r.History))
	p.all = inMemory(p.events)
	histograms := p.loadHistograms(filepath.Dir(folder.Path(r.History)))
	if p.origin > 0 {
		p.scenario(folder.Path(r.History))
	}
	p.versions(p.all)
	p.latencyOverTime(histograms)
	p.rates()
	p.brokerUse()
	p.percentiles(histograms)
	p.trials()
	p.replicas()
	p.groups()
	p.keys()
	p.logs()
	p.countFromOrigin()
	return p.Story
}

// Tables is those of Tell, at less cost: it reads only a scenario's history, and holds none of it.
func Tables(folder *runfolder.Folder, r runfolder.Result) []Table {
	p := &painter{all: inMemory(nil)}
	_, followsIDs := r.Counts[fates.Arrived]
	_, isScenario := r.Counts[fates.Unmatched]
	if (followsIDs || isScenario) && r.History != "" {
		p.scenario(folder.Path(r.History))
		p.versions(check.NewEvidence(historyfile.Read(folder.Path(r.History)), nil))
	}
	return p.Tables
}

func (p *painter) gap(format string, args ...any) {
	if gap := fmt.Sprintf(format, args...); !slices.Contains(p.Gaps, gap) {
		p.Gaps = append(p.Gaps, gap)
	}
}

func (p *painter) show(c chart.Chart) {
	if len(c.Series) > 0 {
		p.Charts = append(p.Charts, c)
	}
}

// firstOf bounds a list, and tells the reader if that leaves anything out.
func firstOf[T any](p *painter, list []T, most int, what string) []T {
	if len(list) > most {
		p.gap("Only the first %d of %d %s are drawn.", most, len(list), what)
		return list[:most]
	}
	return list
}

// subject is the part of a history that shares a key, such as one topic's.
type subject[K comparable] struct {
	key K
	// first is the first event with that key.
	first history.Event
}

// subjects lists the distinct keys of events, in the order in which they appear.
func subjects[K comparable](e *check.Evidence, key func(history.Event) K, types ...history.Type) []subject[K] {
	var found []subject[K]
	seen := map[K]bool{}
	for event := range e.Events(types...) {
		if k := key(event); !seen[k] {
			seen[k] = true
			found = append(found, subject[K]{k, event})
		}
	}
	return found
}

func byTopic(e history.Event) string { return e.Topic }

func ofTopic(e *check.Evidence, topic string) *check.Evidence {
	return e.Where(func(event history.Event) bool { return event.Topic == topic })
}

// titled tells apart the pictures of one kind, where there are several.
func titled[K comparable](title string, s subject[K], among []subject[K], name string) string {
	variant := s.first.Case
	switch {
	case len(among) == 1:
		return title
	case variant == "":
		return title + ": " + name
	case slices.ContainsFunc(among, func(other subject[K]) bool { return other.key != s.key && other.first.Case == variant }):
		return title + ": " + variant + ", " + name
	default:
		return title + ": " + variant
	}
}

const secondsTitle = "seconds"

func timeAxis(from, to time.Duration) chart.Axis {
	// The margin keeps the last event off the edge.
	to += max((to-from)/50, time.Millisecond)
	return chart.Axis{Title: secondsTitle, Range: []chart.Number{chart.Number(from.Seconds()), chart.Number(to.Seconds())}}
}

func labelled[T any](format string, items []T) []string {
	labels := make([]string, len(items))
	for i, item := range items {
		labels[i] = fmt.Sprintf(format, item)
	}
	return labels
}

// distinct is the items' keys, sorted and without repeats.
func distinct[T any, K cmp.Ordered](items []T, key func(T) K) []K {
	keys := make([]K, len(items))
	for i, item := range items {
		keys[i] = key(item)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
