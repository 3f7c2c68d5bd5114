package fates

import (
	"fmt"
	"strings"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
)

// The causes of missing records and wrong totals, as a history.Cause names them.
const (
	CommittedEarly = "committed early"
	AnsweredEarly  = "answered early"
	Truncated      = "truncated"
	LostByBrokers  = "lost by brokers"
	Aborted        = "aborted"
	NeverSent      = "never sent"
	Skipped        = "skipped"
	Elsewhere      = "elsewhere"
	NoFaultNear    = "no fault near"
	StateLost      = "state lost"
)

// causes has each one's sentence, and after it perhaps a remedy.
var causes = map[string]struct {
	sentence string
	blame    check.Party
}{
	CommittedEarly: {"{instance} committed {count} before their output was written", check.BlameApp},
	AnsweredEarly:  {"{instance} answered for {count} before their output was written", check.BlameApp},
	Truncated:      {"{instance} sent the output of {count} with acks={key}, and took it as written; the log no longer has it, as after a truncation. Use acks=all", check.BlameSettings},
	LostByBrokers:  {"Kafka confirmed the output of {count} to {instance}, with acks=all, and no longer has it", check.BlameUnknown},
	Aborted:        {"{instance} wrote the output of {count} in a transaction that was aborted, and did not write it again", check.BlameApp},
	NeverSent:      {"{instance} was done with {count}, and their output was never sent", check.BlameApp},
	Skipped:        {"{instance} skipped {count}: its group had no commit, so it began at the end of the topic. Use auto.offset.reset=earliest", check.BlameApp},
	Elsewhere:      {"{instance} wrote {count} to {key}. If that is where they belong, as with dead letters, list it in app.outputs", check.BlameUnknown},
	NoFaultNear: {"{count} went missing with no fault anywhere near, which looks like a filter or an aggregate. " +
		"Describe a filter with app.drops, and an aggregate with app.state or app.check", check.BlameUnknown},
	StateLost: {"{count} of them fell back after {instance} had ended, so the app lost its state: {key}", check.BlameApp},
}

// CausesOf lists the causes of Lost or of WrongTotals.
func (y *Tally) CausesOf(count string) (list []history.Event) {
	for _, e := range y.Causes {
		if count == Lost && e.Name != StateLost || count == WrongTotals && e.Name == StateLost {
			list = append(list, e)
		}
	}
	return list
}

// Sentence spells a cause, with the fault that came nearest, and without a full stop.
func (y *Tally) Sentence(e history.Event) string {
	var detail string
	if e.Key != nil {
		detail = *e.Key
	}
	what, remedy, _ := strings.Cut(causes[e.Name].sentence, ". ")
	spell := func(format string) string {
		return strings.NewReplacer("{instance}", e.Actor, "{count}", fmt.Sprint(e.Count), "{key}", detail).Replace(format)
	}
	if e.Name == NoFaultNear {
		return spell(what) + ". " + remedy
	}
	when := fmt.Sprintf("%.1f s into the load", (e.Start - y.Began).Seconds())
	if f, near := y.faultNear(e); near {
		when += fmt.Sprintf("; the fault was %s, on %s, at %.1f s", f.Planned, f.Victim, (f.From - y.Began).Seconds())
	}
	return strings.TrimSuffix(fmt.Sprintf("%s (%s). %s", spell(what), when, remedy), ". ")
}

// faultNear prefers a fault on the cause's own instance or, where the brokers lost the output, on anyone else.
func (y *Tally) faultNear(e history.Event) (nearest Fault, found bool) {
	distance := func(f Fault) time.Duration { return max(f.From-e.Start, e.Start-f.To, 0) }
	rank := func(f Fault) time.Duration {
		if (f.Victim == e.Actor) != (e.Name == Truncated || e.Name == LostByBrokers) {
			return distance(f)
		}
		return distance(f) + Margin
	}
	for _, f := range y.Faults {
		if f.Victim != Nobody && distance(f) <= Margin && (!found || rank(f) < rank(nearest)) {
			nearest, found = f, true
		}
	}
	return nearest, found
}

// Blame is the party that every cause of a count points to, if they explain all of it.
func (y *Tally) Blame(count string) (party check.Party, explained bool) {
	var records int64
	for _, e := range y.CausesOf(count) {
		if e.Name == NoFaultNear {
			continue // It is a guess.
		}
		if records += e.Count; party != "" && party != causes[e.Name].blame {
			return check.BlameUnknown, true
		}
		party = causes[e.Name].blame
	}
	return party, party != "" && (party == check.BlameUnknown || records >= int64(y.Counts[count]))
}
