package protocol

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
)

// patience is how long a target may take over what Kafka does in the background.
const patience = 30 * time.Second

// script is a check being played. All that it learns comes through send and note, so it takes the same path both times.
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

// lacks ends a judge whose history does not fit the script, as inconclusive.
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
			done = over() // Each turn takes the next recorded answers.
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
