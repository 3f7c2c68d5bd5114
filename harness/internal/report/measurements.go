package report

import (
	"bytes"
	"encoding/json"
	"fmt"

	"kafkalab/harness/internal/evidence/runfolder"
)

// measurement is a metric, count or fact.
type measurement struct{ Kind, Name, Value string }

// measurementsOf leaves out the facts that a check shows already, and the figures of its parts.
func measurementsOf(r runfolder.Result) []measurement {
	facts := map[string]any{}
	for name, value := range r.Facts {
		// As JSON, a fact prints the same before and after it has been through run.json.
		text, _ := json.Marshal(value)
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		var plain any
		_ = decoder.Decode(&plain)
		facts[name] = plain
	}
	for _, c := range r.Checks {
		if fact, ok := facts[c.Name]; ok && fmt.Sprint(fact) == c.Observed {
			delete(facts, c.Name)
		}
	}
	var all []measurement
	for _, group := range []struct {
		kind  string
		pairs []pair
	}{{"metric", pairsOf(r.Metrics)}, {"count", pairsOf(r.Counts)}, {"fact", pairsOf(facts)}} {
		for _, p := range group.pairs {
			if !runfolder.OfPart(p.Name) {
				all = append(all, measurement{group.kind, p.Name, p.Value})
			}
		}
	}
	return all
}
