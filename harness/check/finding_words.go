package check

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kafkalab/harness/history"
)

// happened completes "N …" for each kind, as it is said of one and of several.
var happened = map[Anomaly][2]string{
	Lost:              {"acknowledged record is not in the log", "acknowledged records are not in the log"},
	Unseen:            {"acknowledged record was never seen, as nobody read that far", "acknowledged records were never seen, as nobody read that far"},
	Duplicate:         {"record is in the log twice", "records are in the log twice"},
	ConflictingOffset: {"offset has another record than was acknowledged or read there", "offsets have other records than were acknowledged or read there"},
	RejectedRead:      {"record was read though its send was rejected", "records were read though their sends were rejected"},
	AbortedRead:       {"aborted record was read under read_committed", "aborted records were read under read_committed"},
	ReadBeforeCommit:  {"record was read under read_committed with no commit asked for", "records were read under read_committed with no commit asked for"},
	SendBackwards:     {"send was acknowledged at an earlier offset than the one before it", "sends were acknowledged at earlier offsets than those before them"},
	PollBackwards:     {"poll went back, with no rebalance or seek", "polls went back, with no rebalance or seek"},
	PollSkip:          {"poll passed over records that are in the log", "polls passed over records that are in the log"},
	KeyReordered:      {"record stands behind a later one with its key", "records stand behind later ones with their keys"},
	TornTransaction:   {"transaction took effect only in part", "transactions took effect only in part"},
	WriteCycle:        {"cycle of committed transactions each come before the other", "cycles of committed transactions each come before the other"},
	TwoOwners:         {"partition had two owners in one group at once", "partitions had two owners in one group at once"},
}

// Sentence says in plain words what happened, to how many, and after which faults. It is empty if nothing did.
func (f *Findings) Sentence(kind Anomaly) string {
	n := f.Count(kind)
	if n == 0 {
		return ""
	}
	return sentence(fmt.Sprintf("%s%d %s; for example, %s", f.after, n, happened[kind][min(n, 2)-1], f.Examples(kind)[0]))
}

// requestFaults words each fault that strikes one request, given its API.
var requestFaults = map[string]string{"refuse": "a refused %s", "hold": "a delayed %s", "drop-request": "a lost %s", "drop-response": "a lost response to %s"}

// afterFaults begins a sentence: "after kill of broker-2, ". It is empty if there was none.
func afterFaults(faults []history.Event) string {
	const mostNamed = 3
	var named []string
	for _, fault := range faults {
		words := strings.TrimSuffix(fmt.Sprintf("%s (%s)", fault.Name, fault.Actor), " ()")
		// A trapped request's actor is such as "link-1, Produce 1".
		if _, request, trapped := strings.Cut(fault.Actor, ", "); trapped && requestFaults[fault.Name] != "" {
			api, _, _ := strings.Cut(request, " ")
			words = fmt.Sprintf(requestFaults[fault.Name], api)
		}
		if !slices.Contains([]string{"start", "resume", "heal"}, fault.Name) && !slices.Contains(named, words) {
			named = append(named, words)
		}
	}
	switch {
	case len(named) == 0:
		return ""
	case len(named) > mostNamed:
		return fmt.Sprintf("after %s and %d more faults, ", strings.Join(named[:mostNamed], ", "), len(named)-mostNamed)
	default:
		return "after " + strings.Join(named, " and ") + ", "
	}
}

// addAnomalies gives a finding for each kind, unless the judge has put all of that kind in its own words.
func (v *Verdict) addAnomalies(f *Findings, planned []Anomaly) {
	for _, kind := range f.Kinds() {
		said := 0
		for _, finding := range v.Findings {
			if finding.Kind == kind {
				said += finding.Count
			}
		}
		if said < f.Count(kind) {
			v.Findings = append(v.Findings, Finding{Kind: kind, Count: f.Count(kind), Blame: BlameUnknown, Planned: slices.Contains(planned, kind), Text: f.Sentence(kind)})
		}
	}
}

// counting has the endings of the names under which judges count damage.
var counting = []struct {
	name *regexp.Regexp
	kind Anomaly
}{
	{regexp.MustCompile(`(^|_)(lost|skipped|unprocessed)$`), Lost},
	{regexp.MustCompile(`(^|_)(duplicated|repeated)$`), Duplicate},
	{regexp.MustCompile(`(^|_)(reordered|out_of_order)$`), KeyReordered},
	{regexp.MustCompile(`^two_owners$`), TwoOwners},
}

// addBrokenCounts gives a finding for damage beyond what a check allows, if none tells of it yet.
func (v *Verdict) addBrokenCounts(e *Evidence) {
	if v.Outcome != Fail {
		return
	}
	number := func(text string) (int, error) {
		return strconv.Atoi(strings.TrimRight(strings.SplitN(text, " ", 2)[0], ","))
	}
	for _, c := range v.Checks {
		observed, uncounted := number(c.Observed)
		expected, _ := number(c.Expected)
		for _, count := range counting {
			told := slices.ContainsFunc(v.Unplanned(), func(f Finding) bool { return f.Kind == count.kind })
			if !c.Held && uncounted == nil && observed > expected && count.name.MatchString(c.Name) && !told {
				after := afterFaults(slices.Collect(e.Events(history.Fault)))
				v.Found(count.kind, observed, BlameUnknown, "%s", sentence(fmt.Sprintf("%sthe count of %s is %d, where the claim allows %s", after, c.Title(), observed, cmp.Or(c.Expected, "0"))))
			}
		}
	}
}
