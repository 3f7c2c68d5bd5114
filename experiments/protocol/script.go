package protocol

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
)

// patience is how long a target may take over what Kafka does in the background.
const patience = 30 * time.Second

// script is a check being played. All that it learns comes through receive and note, so it takes the same path both times.
type script struct {
	// t is nil while judging, when recorded has the events that are still to come.
	t        *lab.T
	recorded []history.Event
	// verdict is thrown away while running.
	verdict *check.Verdict

	anyBroker route
	chosen    map[kmsg.Key]int16
	// allowed has the requests that have succeeded, so that a later refusal is not for want of rights.
	allowed []kmsg.Key
	// last is the latest answer, which is the one that rules are about, and code is its first error.
	last history.Event
	code code
}

// stop is the panic that ends a script early.
type stop struct{}

func (s *script) perform(play func(*script)) {
	defer func() {
		if p := recover(); p != nil && p != (stop{}) {
			panic(p)
		}
	}()
	play(s)
}

// next is the recorded event that is due.
func (s *script) next(kind history.Type, name string) history.Event {
	if len(s.recorded) == 0 || s.recorded[0].Type != kind || !strings.HasPrefix(s.recorded[0].Name, name) {
		s.lacks(fmt.Sprint(kind, " ", name))
	}
	event := s.recorded[0]
	s.recorded = s.recorded[1:]
	return event
}

func (s *script) lacks(what string) {
	s.verdict.Given("the history has the "+strings.TrimSpace(what), false, true)
	panic(stop{})
}

// note is a value that only a running attempt can get, such as a name or the time. It is kept for the judge.
func note[T any](s *script, name string, get func(*lab.T) T) (value T) {
	name += " = "
	if s.t == nil {
		if json.Unmarshal([]byte(s.next(history.Mark, name).Name[len(name):]), &value) != nil {
			s.lacks("value of " + name)
		}
		return value
	}
	value = get(s.t)
	text, err := json.Marshal(value)
	s.t.Must(err)
	s.t.Mark(name + string(text))
	return value
}

// skip is for what a target may lack, and does not tell beforehand.
func (s *script) skip(reason string) {
	if s.t != nil {
		s.t.Skip("%s: %s is answered with %s", reason, s.last.Name, s.last.Exchange.Answer)
	}
	s.lacks("end of a skipped attempt")
}

// must states a rule that clients depend on. Values are compared as they print. The first broken rule ends the check.
func (s *script) must(what string, observed, kafka any) {
	s.mustHold(what, fmt.Sprint(observed) == fmt.Sprint(kafka), observed, kafka)
}

// mustHold is must for a rule that allows more than Kafka's own answer.
func (s *script) mustHold(what string, held bool, observed, kafka any) {
	if !held {
		s.fail(what, observed, kafka)
	}
	s.verdict.ExpectThat(what, true, fmt.Sprint(kafka), observed)
}

// fail states an invariant, which counts even if the request went on to bring the broker down.
func (s *script) fail(what string, observed, kafka any) {
	broken := check.Check{Kind: check.Invariant, Name: s.last.Name + ", " + what, Expected: fmt.Sprint(kafka), Observed: fmt.Sprintf("%.300s", fmt.Sprint(observed))}
	s.verdict.Checks = append(s.verdict.Checks, broken)
	s.verdict.Findings = append(s.verdict.Findings, check.Finding{
		Kind: check.Protocol, Count: 1, Blame: check.BlameBroker,
		Text: fmt.Sprintf("%s: the target gives %s, where Kafka gives %s.", broken.Name, broken.Observed, broken.Expected),
		Exchange: &check.Exchange{
			Request: s.last.Name + " " + s.last.Exchange.Request,
			Answer:  strings.Trim(s.last.Error+": "+s.last.Exchange.Answer, ": "),
			Kafka:   what + ": " + broken.Expected,
		},
	})
	panic(stop{})
}

// usually states what Kafka does, where clients work either way. It keeps a fact, and a difference is said in the pass.
func (s *script) usually(what string, observed, kafka any) {
	got, want := fmt.Sprint(observed), fmt.Sprint(kafka)
	s.verdict.Fact(strings.ReplaceAll(what, " ", "_"), got)
	if got == want {
		return
	}
	if s.verdict.Reason == "" {
		s.verdict.Reason = "differs from Kafka"
	}
	s.verdict.Reason += fmt.Sprintf("; %s: %s, where Kafka gives %s", what, got, want)
}

// refuses is the rule that a request fails, and that a client retries it only if it would on Kafka. Which error it gets may differ.
func (s *script) refuses(what string, observed code, kafka *kerr.Error) {
	s.mustHold(what, observed != none && observed.isRetriable() == kafka.Retriable, observed, is(kafka))
	s.usually(what, observed, is(kafka))
}

// succeeded is the rule for a request that only sets the scene. It is listed only if it is broken.
func (s *script) succeeded() {
	if s.code != none {
		s.fail("error of an ordinary request", s.code, none)
	}
}

// one is the entry for the one topic, partition or group that a request named. An answer with an error needs none.
func one[T any](s *script, entries []T) (entry T) {
	if len(entries) == 1 {
		return entries[0]
	}
	if s.code == none {
		s.fail("entries for the one that was asked about", len(entries), 1)
	}
	return entry
}

// await asks until a condition holds or patience runs out, which the rule that follows then finds.
// The time is that of the answers, so that the judge gives up at the same one.
func (s *script) await(what string, holds func() bool) {
	var since time.Duration
	over := func() bool {
		held := holds()
		if since == 0 {
			since = s.last.T
		}
		return held || s.last.T-since > patience
	}
	if s.t == nil {
		for done := false; !done; {
			done = over()
		}
		return
	}
	s.t.Reach(what, func(context.Context) error {
		if over() {
			return nil
		}
		return errors.New(s.last.Exchange.Answer)
	})
}
