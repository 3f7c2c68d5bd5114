package attempt

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/internal/kafka/driver"
)

// EndingOf says whose an error is. What the target lacks is a skip; its defect, or
// a client that gives up on it, is a fail; anything else is the lab's own error.
func (a *Attempt) EndingOf(err error) Ending {
	if ending, ok := errors.AsType[Ending](err); ok {
		return ending
	}
	if _, ok := errors.AsType[driver.Lack](err); ok {
		return Ending{history.Skipped, err.Error()}
	}
	if defect, ok := errors.AsType[admin.Defect](err); ok {
		a.noteDefect(defect)
		return Ending{history.Contradicted, defect.Error()}
	}
	fatal, ok := errors.AsType[driver.Fatal](err)
	if !ok {
		return Ending{history.Broken, err.Error()}
	}
	if denied := a.env.Denial(kerr.ErrorForCode(fatal.Code)); denied != nil {
		return Ending{history.Broken, denied.Error()}
	}
	if fatal.Unsupported {
		return Ending{history.Skipped, "the client asks for something that the target does not offer: " + err.Error()}
	}
	return a.Stuck("", "the client gave up: "+err.Error())
}

// Stuck records what will make no more progress, and who is to blame if that is known. The ending is a fail.
func (a *Attempt) Stuck(blame check.Party, what string) Ending {
	a.Record(history.Event{Type: history.Stuck, Name: string(blame), Text: what})
	return Ending{history.Contradicted, what}
}

// noteDefect records the first defect of each request, which a wait may meet at every look.
func (a *Attempt) noteDefect(defect admin.Defect) {
	if _, noted := a.run.defects.LoadOrStore(defect.Request, true); !noted {
		a.Record(history.Event{Type: history.Defect, Name: defect.Request.Name(), Error: defect.Error()})
	}
}

// Reporting gives a connection whose client's retries go into the history, and whose driver's crash ends the attempt.
func (a *Attempt) Reporting(connection driver.Connection, actor string) driver.Connection {
	connection.OnBreak = a.Break
	return connection.Reporting(func(text string, count int64) {
		if a.run.ctx.Err() == nil {
			a.Record(history.Event{Type: history.Retry, Actor: actor, Error: text, Count: count})
		}
	})
}
