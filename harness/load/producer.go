// Package load has the steps that send records. Every record carries its number,
// and every send ends in the history as acknowledged, rejected or unknown.
package load

import (
	"errors"
	"sync/atomic"
	"time"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/run/sender"
	"kafkalab/harness/lab"
	"kafkalab/harness/topic"
)

// Producer sends to one topic.
type Producer struct {
	sender *sender.Sender
	topic  *topic.Topic
	// txn names the open transaction, if there is one, and begun counts them.
	txn     string
	begun   int
	inDoubt atomic.Bool
	// disturbed means that faults may strike it.
	disturbed bool
	// process is nil if it runs inside the lab.
	process driver.Process
	killed  atomic.Bool
}

// Send sends through a new producer with safe settings: acks=all, idempotence,
// murmur2 and a linger of 5 ms.
func Send(t *lab.T, to *topic.Topic, spec Spec) {
	NewProducer(t, to, client.Producer{Linger: 5 * time.Millisecond, DeliveryTimeout: time.Minute + spec.Age}).Send(t, spec)
}

// NewProducer connects a producer of the library under test.
func NewProducer(t *lab.T, to *topic.Topic, settings client.Producer) *Producer {
	return connect(t, attempt.Env(t).Library, to, settings)
}

// NewProducerOf connects a producer of "franz-go" or "librdkafka", for an
// experiment that needs both clients.
func NewProducerOf(t *lab.T, library string, to *topic.Topic, settings client.Producer) *Producer {
	return connect(t, attempt.Env(t).Libraries[library], to, settings)
}

func connect(t *lab.T, library driver.Library, to *topic.Topic, settings client.Producer) *Producer {
	if library == nil {
		t.Must(errors.New(`with Needs.BothClients, use load.NewProducerOf and name "franz-go" or "librdkafka"`))
	}
	p := &Producer{sender: sender.Connect(t, library, to.Name(), to.Partitions(), settings), topic: to, disturbed: attempt.Env(t).Disturbed()}
	p.process, _ = p.sender.Producer.(driver.Process)
	(*attempt.Attempt)(t).EndIfRehearsal()
	return p
}

// endIfFatal ends the attempt once the producer can never work. Under faults, giving up may be what the experiment shows.
func (p *Producer) endIfFatal(t *lab.T, err error) {
	_, lacking := errors.AsType[driver.Lack](err)
	if fatal, ok := errors.AsType[driver.Fatal](err); lacking || ok && (fatal.Unsupported || !p.disturbed) {
		(*attempt.Attempt)(t).Break(err)
	}
}

// Send returns once every send has ended, whichever way.
func (p *Producer) Send(t *lab.T, spec Spec) { p.start(t, spec, false).Stop() }

// Offer is Send without the wait: the stream's Stop does that.
func (p *Producer) Offer(t *lab.T, spec Spec) *Stream { return p.start(t, spec, false) }

// Start sends in the background, at the pace of Spec.Every, until Stop is
// called and at least Spec.Count records have been sent.
func (p *Producer) Start(t *lab.T, spec Spec) *Stream {
	if spec.Every <= 0 {
		t.Must(errors.New("load.Producer.Start needs Spec.Every, or it would flood the cluster"))
	}
	return p.start(t, spec, true)
}
