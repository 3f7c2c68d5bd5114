package audit

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"kafkalab/harness/check"
	"kafkalab/harness/client"
	"kafkalab/harness/history"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
	"kafkalab/harness/load"
	"kafkalab/harness/topic"
)

// sending is a producer with the user's settings. If those have a transactional id, all that it sends is one transaction.
type sending struct {
	t             *lab.T
	producer      *load.Producer
	to            *topic.Topic
	transactional bool
	streams       []*load.Stream
}

// newSending gives the producer a process, so that a library that aborts on odd settings does not take the run with it.
func (tr trial) newSending(t *lab.T, to *topic.Topic) *sending {
	s, settings := &sending{t: t, to: to, transactional: tr.given["transactional.id"] != ""}, client.Producer{}
	settings.DeliveryTimeout = tr.effective.Millis("delivery.timeout.ms") // So that the lab waits that long for an answer.
	if s.transactional {
		settings.TransactionalID = "audit"
	}
	s.producer = load.NewProcess(tr.client(t), to, settings)
	if s.transactional {
		s.producer.Begin(t)
	}
	return s
}

// ofOneKey is records whose order Kafka promises to keep.
func ofOneKey(count int) load.Spec { return load.Spec{Count: count, Key: load.Cycle("account")} }

func (s *sending) offer(count int) *load.Stream {
	stream := s.producer.Offer(s.t, ofOneKey(count))
	s.streams = append(s.streams, stream)
	return stream
}

// warmUp has a record written and replicated, so that the producer and the broker know of each other.
func (s *sending) warmUp() {
	s.offer(1).Stop()
	s.t.Reach("the first record is in the log", s.to.Stored(1))
	topic.Read(s.t, s.to, "before")
}

// finish waits for every answer, and reads the log back.
func (s *sending) finish() {
	s.t.Step("wait for every answer, and read back")
	for _, stream := range s.streams {
		stream.Stop()
	}
	if s.transactional {
		s.producer.Commit(s.t)
	}
	topic.ReadCommitted(s.t, s.to, "final")
}

// judgeLog states that the log has each acknowledged record once, in order. Settings that promise that are not to blame if it has not.
func judgeLog(e *check.Evidence, v *check.Verdict, promised bool) {
	log, sends, blame := check.Log(e, "final"), check.Sends(e), check.BlameSettings
	if promised {
		blame = check.BlameUnknown
	}
	lost, failed := log.Lost(), sends.Failed()
	if commit, transactional := e.First(history.Transaction, "commit"); transactional && commit.Status != history.Acked {
		lost, failed = nil, sends.Total() // The application was told.
	}
	v.GivenAtLeast("records sent", sends.Total(), 2)
	v.ExpectThat("lost", len(lost) == 0, "none", lost)
	v.ExpectThat("duplicated", len(log.Duplicated()) == 0, "none", log.Duplicated())
	v.ExpectThat("reordered", len(log.Reordered()) == 0, "none", len(log.Reordered()))
	v.Count("sent", sends.Total())
	v.Count("failed", failed)
	for send := range e.Events(history.Send) {
		if send.Status != history.Acked {
			v.Reason = fmt.Sprintf("Record %d failed after %.0f s: %.200s", send.ID, send.Took().Seconds(), send.Error)
			break
		}
	}
	if log.Complete {
		v.Found(check.Lost, len(lost), blame, "The log lacks %s that the producer reported as sent: %v.", english.Plural(len(lost), "record", ""), lost)
	}
	v.Found(check.Duplicate, len(log.Duplicated()), blame, "The log has %s twice: %v.", english.Plural(len(log.Duplicated()), "record", ""), log.Duplicated())
	if reordered := log.Reordered(); len(reordered) > 0 {
		_, example, _ := strings.Cut(reordered[0], ": ")
		v.Found(check.KeyReordered, len(reordered), blame, "The log has %s out of order: %s.", english.Plural(len(reordered), "record", ""), example)
	}
}

func isIdempotent(s driver.Settings) bool { return s["enable.idempotence"] == "true" }
