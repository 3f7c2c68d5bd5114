package check

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// Outcome is the one-word result of an attempt.
type Outcome string

// The five outcomes.
const (
	// Pass means that preconditions and expectations held. A predicted anomaly is a pass.
	Pass Outcome = "pass"
	// Skip means that the target or the client lacks something needed.
	Skip Outcome = "skip"
	// Fail means that the evidence contradicts the claim.
	Fail Outcome = "fail"
	// Error means that the lab broke.
	Error Outcome = "error"
	// Inconclusive means that the situation under test did not come about.
	Inconclusive Outcome = "inconclusive"
)

// Kind says what it means when a check does not hold.
type Kind string

const (
	// Precondition makes the attempt inconclusive.
	Precondition Kind = "given"
	// Expectation fails an attempt that completed with its preconditions met.
	Expectation Kind = "expect"
	// Invariant fails the attempt whatever else went wrong.
	Invariant Kind = "never"
)

// Check is one comparison, in words that a report can show.
type Check struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	// Label is for people, where the name is not. Use Title, which also covers a check without one.
	Label    string `json:"label,omitempty"`
	Expected string `json:"expected"`
	Observed string `json:"observed"`
	Held     bool   `json:"held"`
}

func (c Check) String() string {
	return fmt.Sprintf("%s: expected %s, observed %s", c.Name, c.Expected, c.Observed)
}

// Metric is a noisy measurement, which only statistics can compare.
type Metric struct {
	Value float64 `json:"value"`
	Unit  string  `json:"unit"`
	// Better is "lower" or "higher".
	Better string `json:"better"`
}

// String keeps three digits, or all those before the point.
func (m Metric) String() string {
	if math.Abs(m.Value) >= 100 {
		return fmt.Sprintf("%.0f %s", m.Value, m.Unit)
	}
	return fmt.Sprintf("%.3g %s", m.Value, m.Unit)
}

// Verdict collects what a judge finds.
type Verdict struct {
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason"`
	Checks  []Check `json:"checks"`
	// Facts repeat exactly from run to run, and are compared exactly.
	Facts map[string]any `json:"facts"`
	// Counts vary between runs, and are only shown.
	Counts  map[string]int64  `json:"counts"`
	Metrics map[string]Metric `json:"metrics"`
	// Findings say what happened to records. They decide nothing.
	Findings []Finding `json:"findings,omitempty"`
	// Superseded and SupersededMetrics are what Formerly stated. They decide nothing, and are not stored.
	Superseded        []Check           `json:"-"`
	SupersededMetrics map[string]Metric `json:"-"`

	// overruns are the durations that ExpectBetween found too long.
	overruns []overrun
	// soFar names the counts that outlast a cut.
	soFar []string
}

// Formerly states checks and metrics as an earlier release had them, so that its stored runs still verify.
// Raising lab.Experiment's Revision does that without keeping the old judge.
func (v *Verdict) Formerly(state func(*Verdict)) {
	var former Verdict
	state(&former)
	v.Superseded = append(v.Superseded, former.Checks...)
	for name, m := range former.Metrics {
		put(&v.SupersededMetrics, name, m)
	}
}

func (v *Verdict) add(kind Kind, name, expected, observed string, held bool) {
	v.Checks = append(v.Checks, Check{Kind: kind, Name: name, Expected: expected, Observed: observed, Held: held})
}

// Given states a precondition. Values are compared as they print, so that an
// int equals an int64.
func (v *Verdict) Given(what string, observed, expected any) {
	got, want := fmt.Sprint(observed), fmt.Sprint(expected)
	v.add(Precondition, what, want, got, got == want)
}

// GivenAtLeast states that enough happened for the claim to be tested.
func (v *Verdict) GivenAtLeast(what string, observed, least int) {
	v.add(Precondition, what, fmt.Sprint("at least ", least), fmt.Sprint(observed), observed >= least)
}

// GivenThat states any other precondition.
func (v *Verdict) GivenThat(what string, held bool, expected string, observed any) {
	v.add(Precondition, what, expected, show(observed), held)
}

// Expect states an exact expectation, and keeps the observed value as a fact.
func (v *Verdict) Expect(name string, observed, expected any) {
	got, want := fmt.Sprint(observed), fmt.Sprint(expected)
	v.add(Expectation, name, want, got, got == want)
	v.Fact(name, observed)
}

// ExpectThat states any other expectation. It keeps no fact.
func (v *Verdict) ExpectThat(name string, held bool, expected string, observed any) {
	v.add(Expectation, name, expected, show(observed), held)
}

// ExpectAtLeast bounds a number that varies between runs, and keeps it as a count.
func (v *Verdict) ExpectAtLeast(name string, observed, least int) {
	v.ExpectThat(name, observed >= least, fmt.Sprint("at least ", least), observed)
	v.Count(name, observed)
}

func show(observed any) string {
	switch value := observed.(type) {
	case time.Duration:
		return round(value).String()
	case float64:
		return strings.TrimSpace(Metric{Value: value}.String())
	default:
		return fmt.Sprint(observed)
	}
}

// ExpectBetween bounds a duration, and keeps it as a metric. If it is too long by no more than
// the lab itself stalled, and no other expectation is unmet, the attempt is inconclusive.
func (v *Verdict) ExpectBetween(name string, observed, least, most time.Duration) {
	expected := fmt.Sprintf("%v to %v", round(least), round(most))
	if least <= 0 {
		expected = fmt.Sprint("at most ", round(most))
	}
	v.ExpectThat(name, least <= observed && observed <= most, expected, observed)
	v.Duration(name, observed)
	if observed > most {
		v.overruns = append(v.overruns, overrun{name: name, took: observed, by: observed - most})
	}
}

// Never states that there are no such anomalies, and keeps their number as a
// fact. Use it only for what a part of a history can prove: loss needs the whole.
func (v *Verdict) Never(name string, anomalies []string) {
	observed := fmt.Sprint(len(anomalies))
	if len(anomalies) > 0 {
		observed += ", such as: " + anomalies[0]
	}
	v.add(Invariant, name, "0", observed, len(anomalies) == 0)
	v.Fact(name, len(anomalies))
}

// Fact keeps a value that every run repeats exactly.
func (v *Verdict) Fact(name string, value any) { put(&v.Facts, name, value) }

// Count keeps a number that varies between runs.
func (v *Verdict) Count(name string, n int) { put(&v.Counts, name, int64(n)) }

// CountSoFar is Count for a number that is worth having even if the attempt is cut short.
func (v *Verdict) CountSoFar(name string, n int) {
	v.Count(name, n)
	v.soFar = append(v.soFar, name)
}

// Duration keeps a metric for which lower is better.
func (v *Verdict) Duration(name string, d time.Duration) {
	put(&v.Metrics, name, Metric{Value: float64(d.Microseconds()) / 1000, Unit: "ms", Better: "lower"})
}

// Rate keeps a metric in records a second.
func (v *Verdict) Rate(name string, perSecond float64) {
	put(&v.Metrics, name, Metric{Value: perSecond, Unit: "records/s", Better: "higher"})
}

// Metric keeps any other noisy measurement.
func (v *Verdict) Metric(name string, m Metric) { put(&v.Metrics, name, m) }

func put[V any](m *map[string]V, name string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[name] = value
}

// round keeps three digits.
func round(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d.Abs()/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}
