package hunt

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/hunt/judge"
)

// story is the few operations that a round's findings are about, with the faults around them.
type story struct {
	lines []string
	// moment is when the first of those operations began, on the history's clock.
	moment time.Duration
}

// What a finding's sentence names.
var (
	namedRecord = regexp.MustCompile(`\brecord (\d+)`)
	namedTxn    = regexp.MustCompile(`\btransaction (app-\S+/\d+)`)
	namedCommit = regexp.MustCompile(`commit of offset (\d+) for partition (\d+) in (\S+) `)
)

func (h *Hunt) evidenceOf(p played) *check.Evidence {
	e, err := h.folder.Evidence(p.Result)
	if err != nil {
		h.broke = err
		return check.NewEvidence(func(func(history.Event, error) bool) {}, nil)
	}
	return e
}

func (h *Hunt) storyOf(p played) story { return tell(h.evidenceOf(p), p.Result.Findings) }

// mostContext bounds the faults and elections in a story.
const mostContext = 8

func tell(e *check.Evidence, findings []check.Finding) (s story) {
	began, _ := e.First(history.Mark, judge.Began)
	operations, partitions := operationsOf(e, findings)
	if len(operations) == 0 {
		return story{moment: began.T}
	}
	s.moment = startOf(slices.MinFunc(operations, func(a, b history.Event) int { return cmp.Compare(startOf(a), startOf(b)) }))
	context := slices.Collect(e.Where(func(event history.Event) bool {
		return event.T > began.T && event.Name != "disconnect" && (event.Type != history.Replicas || partitions[event.Partition])
	}).Events(history.Fault, history.Exit, history.Replicas))
	// What began after the last operation is no cause of it.
	last := slices.MaxFunc(operations, func(a, b history.Event) int { return cmp.Compare(a.T, b.T) })
	context = slices.DeleteFunc(context, func(event history.Event) bool { return startOf(event) > last.T })
	distance := func(event history.Event) time.Duration { return max(s.moment-event.T, startOf(event)-s.moment, 0) }
	slices.SortStableFunc(context, func(a, b history.Event) int { return cmp.Compare(distance(a), distance(b)) })

	all := slices.Concat(operations, context[:min(len(context), mostContext)])
	slices.SortStableFunc(all, func(a, b history.Event) int { return cmp.Compare(a.T, b.T) })
	for _, event := range all {
		s.lines = append(s.lines, fmt.Sprintf("%8.3f s  %s", (event.T-began.T).Seconds(), describe(event, began.T)))
	}
	return s
}

func startOf(e history.Event) time.Duration { return cmp.Or(e.Start, e.T) }

// operationsOf is the sends of the records that the findings name, their first reads, the
// transactions that either belongs to, the commits that are named, and whatever is stuck.
func operationsOf(e *check.Evidence, findings []check.Finding) (operations []history.Event, partitions map[int32]bool) {
	records, commits, txns, partitions := map[int64]bool{}, map[string]bool{}, map[string]bool{}, map[int32]bool{}
	for _, f := range findings {
		for _, named := range namedRecord.FindAllStringSubmatch(f.Text, -1) {
			id, _ := strconv.ParseInt(named[1], 10, 64)
			records[id] = true
		}
		if named := namedTxn.FindStringSubmatch(f.Text); named != nil {
			txns[named[1]] = true
		}
		if named := namedCommit.FindStringSubmatch(f.Text); named != nil {
			commits[strings.Join(named[1:], " ")] = true
		}
	}
	// Elsewhere, it is of no interest how a reader's own transaction ended.
	readsMatter := slices.ContainsFunc(findings, func(f check.Finding) bool { return strings.Contains(f.Text, "processed") })
	// Each copy of a record is counted apart: the reads of one must not crowd out those of its duplicate.
	const mostReads = 2
	reads := map[[3]int64]int{}
	for event := range e.Events(history.Send, history.Process, history.Commit, history.Stuck) {
		switch event.Type {
		case history.Commit:
			key := fmt.Sprint(event.Offset, " ", event.Partition, " ", event.Group)
			if !commits[key] || event.Status != history.Acked {
				continue
			}
			delete(commits, key)
		case history.Process:
			stored := [3]int64{event.ID, int64(event.Partition), event.Offset}
			if !records[event.ID] || reads[stored] == mostReads {
				continue
			}
			reads[stored]++
		case history.Send:
			if !records[event.ID] {
				continue
			}
		}
		operations, partitions[event.Partition] = append(operations, event), true
		txns[event.Txn] = txns[event.Txn] || event.Type != history.Process || readsMatter
	}
	ends := map[string]history.Event{} // The last event of each, which is that of its asking if it never ended.
	for event := range e.Events(history.Transaction) {
		if txns[event.Txn] {
			ends[event.Txn] = event
		}
	}
	return slices.AppendSeq(operations, maps.Values(ends)), partitions
}

var done = map[string]string{
	"hold": "delayed, with its connection closed, and has arrived by now", "drop-response": "acted on, and its response dropped",
	"refuse": "refused by the proxy", "drop-request": "dropped",
}

func describe(e history.Event, origin time.Duration) string {
	outcome, in := string(e.Status), ""
	if e.Error != "" {
		outcome += fmt.Sprintf(" (%.120s)", e.Error)
	}
	if e.Txn != "" {
		in = " in transaction " + strings.TrimPrefix(e.Txn, strings.Split(e.Actor, "/")[0]+"/")
	}
	since := fmt.Sprintf("%.3f s", (e.Start - origin).Seconds())
	switch e.Type {
	case history.Send:
		if e.Offset >= 0 {
			outcome += fmt.Sprintf(" at offset %d of partition %d", e.Offset, e.Partition)
		}
		return fmt.Sprintf("%s: record %d, sent at %s%s: %s", e.Actor, e.ID, since, in, outcome)
	case history.Process:
		return fmt.Sprintf("%s: reads record %d at offset %d of partition %d%s", e.Actor, e.ID, e.Offset, e.Partition, in)
	case history.Transaction:
		return fmt.Sprintf("%s: %s, asked at %s%s: %s", e.Actor, e.Name, since, in, outcome)
	case history.Commit:
		return fmt.Sprintf("%s: commit of offset %d for partition %d, asked at %s%s: %s", e.Actor, e.Offset, e.Partition, since, in, outcome)
	case history.Replicas:
		return fmt.Sprintf("partition %d has the leader %d and the ISR %v", e.Partition, e.Leader, e.ISR)
	case history.Fault:
		who := strings.ReplaceAll(e.Actor, "link-", "app-") // Each instance has the link with its number.
		if sender, request, isRequest := strings.Cut(who, ", "); isRequest && done[e.Name] != "" {
			words := fmt.Sprintf("FAULT: %s of %s, sent at %s, is %s", strings.Fields(request)[0], sender, since, done[e.Name])
			if e.Code != 0 {
				words += "; the answer is " + kerr.TypedErrorForCode(e.Code).Message
			}
			return words
		}
		return strings.TrimSpace(fmt.Sprintf("FAULT: %s %s, from %s %s", e.Name, who, since, e.Text))
	default:
		return strings.TrimSpace(e.Actor + " " + e.Text)
	}
}
