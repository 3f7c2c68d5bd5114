// Package runfolder reads and writes run folders. Reports and comparisons see a run
// only through it. docs/reference/run-folder.md describes the format.
package runfolder

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/driver"
)

// Format is the version of the run folder that this build writes. Adding a field
// or an event type keeps it; any other change raises it, and needs a migration in Open.
const Format = 1

// Run is run.json.
type Run struct {
	Format  int       `json:"format"`
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	State   State     `json:"state"`
	// Error is why a broken run stopped, or what any run could not clean up.
	Error string `json:"error,omitempty"`
	Seed  int64  `json:"seed"`
	// Versions has the lab, Go and each client library.
	Versions map[string]string `json:"versions"`
	Machine  Machine           `json:"machine"`
	Target   cluster.Target    `json:"target"`
	// Boots is how many seconds each cluster took to be ready.
	Boots []float64 `json:"boot_seconds,omitempty"`
	// HasFindings is false in a run of a release that looked for none.
	HasFindings bool `json:"has_findings,omitempty"`
	// Planned is how many results a finished run has.
	Planned int `json:"planned"`
	// Results holds final attempts, and Retried the inconclusive ones before them.
	Results []Result `json:"results"`
	Retried []Result `json:"retried,omitempty"`
}

// State is how far a run got.
type State string

const (
	// Running is also the state of a run whose lab was killed.
	Running State = "running"
	// Finished means that every planned result is there.
	Finished State = "finished"
	// Interrupted means that the user stopped it.
	Interrupted State = "interrupted"
	// Broken means that the lab could not go on.
	Broken State = "broken"
)

// Result is one attempt at one experiment with one client.
type Result struct {
	Experiment string `json:"experiment"`
	Client     string `json:"client"`
	// Params has the value of each of the experiment's parameters.
	Params map[string]string `json:"params"`
	// Variant spells those that a sweep varies.
	Variant string `json:"variant,omitempty"`
	// Subject is what is under test, if that is not the client: a scenario and its service.
	Subject    string   `json:"subject,omitempty"`
	Repetition int      `json:"repetition"`
	Attempt    int      `json:"attempt"`
	Claim      string   `json:"claim"`
	Method     string   `json:"method"`
	Cure       []Remedy `json:"cure,omitempty"`
	Seconds    float64  `json:"seconds"`
	// Steal is the share, from 0 to 1, of the CPU time that a virtual machine asked for meanwhile and its host gave to others.
	Steal float64 `json:"steal,omitempty"`
	// History is relative to the run folder. The histograms lie beside it.
	History string `json:"history"`
	// AppLogs are the logs of the user's program, relative to the run folder.
	AppLogs []string `json:"app_logs,omitempty"`
	// Logs is the folder with the logs of the cluster that it ran on.
	Logs  string `json:"logs,omitempty"`
	Wrote Writes `json:"wrote"`
	// Revision is that of the judge that gave the verdict.
	Revision int `json:"revision,omitempty"`
	check.Verdict
}

// Remedy is a lab.Remedy as it is stored. That package depends on this one.
type Remedy struct {
	What       string `json:"what"`
	Java       string `json:"java,omitempty"`
	Librdkafka string `json:"librdkafka,omitempty"`
	FranzGo    string `json:"franz_go,omitempty"`
}

// Writes is what an attempt made and sent. Bytes are keys and values, before replication.
type Writes struct {
	Topics     int64 `json:"topics"`
	Partitions int64 `json:"partitions"`
	Bytes      int64 `json:"bytes"`
}

var partFigure = regexp.MustCompile(`^(worker-|fault_)\d+\.`)

// OfPart says whether a count or a metric is of one part of a result: a benchmark's
// worker, or a scenario's fault. It is shown in that part's row of a table.
func OfPart(name string) bool { return partFigure.MatchString(name) }

// Cell is the client or the subject, with its variant in a sweep.
func (r Result) Cell() string {
	return strings.TrimSpace(cmp.Or(r.Subject, r.Client) + " " + r.Variant)
}

// HasClient is false for a check of the protocol, in which no library is under test.
func (r Result) HasClient() bool { return r.Client != driver.None }

// Title names a result for people: "group/kill (franz-go)".
func (r Result) Title() string {
	var details []string
	if r.HasClient() {
		details = append(details, r.Cell())
	}
	if r.Repetition > 1 {
		details = append(details, fmt.Sprint("repetition ", r.Repetition))
	}
	if details == nil {
		return r.Experiment
	}
	return fmt.Sprintf("%s (%s)", r.Experiment, strings.Join(details, ", "))
}

// Outcomes lists the outcomes from the gravest down.
var Outcomes = []check.Outcome{check.Fail, check.Error, check.Inconclusive, check.Skip, check.Pass}

// Count is how many results have an outcome.
func (r *Run) Count(outcome check.Outcome) int {
	n := 0
	for _, result := range r.Results {
		if result.Outcome == outcome {
			n++
		}
	}
	return n
}

// Complete says whether the run finished, and still has every planned result.
func (r *Run) Complete() bool { return r.State == Finished && len(r.Results) >= r.Planned }

// Outcome sums up the run. One that is not complete is never a pass, and nor is
// one that skipped everything.
func (r *Run) Outcome() check.Outcome {
	switch {
	case r.Count(check.Fail) > 0:
		return check.Fail
	case r.Count(check.Error) > 0, r.State == Broken, r.Count(check.Skip) == len(r.Results):
		return check.Error
	case r.Count(check.Inconclusive) > 0, !r.Complete():
		return check.Inconclusive
	default:
		return check.Pass
	}
}

// Tally is the outcomes in words: "31 passed, 2 failed".
func (r *Run) Tally() string {
	tally := fmt.Sprintf("%d passed, %d failed", r.Count(check.Pass), r.Count(check.Fail))
	for _, other := range []struct {
		n    int
		word string
	}{
		{r.Count(check.Skip), "skipped"},
		{r.Count(check.Inconclusive), "inconclusive"},
		{r.Count(check.Error), "in error"},
		{r.Planned - len(r.Results), "not run"},
	} {
		if other.n > 0 {
			tally += fmt.Sprintf(", %d %s", other.n, other.word)
		}
	}
	return tally
}

// Reported is a finding, with the result that has it.
type Reported struct {
	check.Finding
	Result *Result
}

// Findings lists those that need attention, and those that a control planned. What a scenario allows is among the former.
// Of repetitions, it has the first of each kind.
func (r *Run) Findings() (unplanned, planned []Reported) {
	first := map[string]int{}
	for i, result := range r.Results {
		for _, f := range result.Findings {
			key := fmt.Sprint(result.Experiment, result.Cell(), f.Kind, f.Planned)
			if first[key] = cmp.Or(first[key], result.Repetition); first[key] != result.Repetition {
				continue
			}
			if f.Planned && result.Subject == "" {
				planned = append(planned, Reported{f, &r.Results[i]})
			} else {
				unplanned = append(unplanned, Reported{f, &r.Results[i]})
			}
		}
	}
	return unplanned, planned
}
