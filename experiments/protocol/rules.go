package protocol

import (
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalab/harness/check"
)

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

// allows is mustHold, and also says in the pass where an allowed answer is not Kafka's own.
func (s *script) allows(what string, held bool, observed, kafka any) {
	s.mustHold(what, held, observed, kafka)
	s.usually(what, observed, kafka)
}

// refuses is the rule that a request fails, and that a client retries it only if it would on Kafka. Which error it gets may differ.
func (s *script) refuses(what string, observed code, kafka *kerr.Error) {
	s.allows(what, observed != none && observed.isRetriable() == kafka.Retriable, observed, is(kafka))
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

// quoted keeps a broker's text from being taken for the lab's.
func quoted(text *string) string {
	if text == nil {
		return "null"
	}
	return fmt.Sprintf("%.100q", *text)
}
