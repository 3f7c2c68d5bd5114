package compare

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/runfolder"
)

// Values counts how many repetitions gave each outcome, or each value of a fact.
// A fact's value is in JSON, so that 5 and "5" stay apart.
type Values map[string]int

const (
	// absent is the value of a fact that a passing result does not have.
	absent = "absent"
	// missing is the outcome of a cell that a run does not have.
	missing = "missing"
)

// aspect reads one thing from a result, unless the result says nothing of it.
type aspect func(runfolder.Result) (value string, says bool)

func valuesOf(results []runfolder.Result, read aspect) Values {
	values := Values{}
	for _, r := range results {
		if value, says := read(r); says {
			values[value]++
		}
	}
	return values
}

func outcomeOf(r runfolder.Result) (string, bool) { return string(r.Outcome), true }

// verdictOf tells one failure from another by the checks that did not hold, or
// else by what it waited for. The whole reason cannot serve: it quotes times and record numbers.
func verdictOf(r runfolder.Result) (string, bool) {
	var unmet []string
	for _, c := range r.Checks {
		if !c.Held {
			unmet = append(unmet, c.Name)
		}
	}
	if r.Outcome == check.Fail && len(unmet) == 0 {
		awaited, _, _ := strings.Cut(r.Reason, ": ") // What follows is the last thing seen.
		unmet = append(unmet, duration.ReplaceAllString(awaited, ""))
	}
	slices.Sort(unmet)
	return fmt.Sprintf("%s %q", r.Outcome, unmet), true
}

// duration matches the length of a wait, which follows from the target's timers.
var duration = regexp.MustCompile(`\b([\d.]+(h|ms|m|s))+\b`)

func factOf(name string) aspect {
	return func(r runfolder.Result) (string, bool) {
		if value, there := r.Facts[name]; there {
			return asJSON(value), true
		}
		// A failure that was cut short has no facts.
		return absent, r.Outcome == check.Pass
	}
}

func allFactsOf(r runfolder.Result) (string, bool) { return asJSON(r.Facts), true }

func asJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSpace(text.String())
}

func (v Values) include(others Values) bool {
	for value := range others {
		if v[value] == 0 {
			return false
		}
	}
	return true
}

func (v Values) allAbsent() bool { return len(v) == 1 && v[absent] > 0 }

// String gives counts only where repetitions disagree: "0 (9×), 3 (1×)".
func (v Values) String() string {
	const mostShown = 5
	values := slices.Sorted(maps.Keys(v))
	switch len(values) {
	case 0:
		return missing
	case 1:
		return values[0]
	}
	slices.SortStableFunc(values, func(a, b string) int { return v[b] - v[a] })
	var shown []string
	for _, value := range values[:min(len(values), mostShown)] {
		shown = append(shown, fmt.Sprintf("%s (%d×)", value, v[value]))
	}
	if len(values) > mostShown {
		shown = append(shown, fmt.Sprintf("and %d more", len(values)-mostShown))
	}
	return strings.Join(shown, ", ")
}

// onlyAdd says whether v has the value, and otherwise only what the base has.
func (v Values) onlyAdd(value string, base Values) bool {
	for own := range v {
		if own != value && base[own] == 0 {
			return false
		}
	}
	return v[value] > 0
}
